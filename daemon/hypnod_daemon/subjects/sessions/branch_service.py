"""BranchService."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from hypnod.v1 import branches_pb2 as pb
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import prepare
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.sessions import branches, rows, work

Reply = TypeVar("Reply", pb.UpdateBranchResponse, pb.PromoteSessionResponse, pb.MergeBranchResponse)


class BranchService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine, most: int) -> None:
        self._engine = engine
        self._most = most

    async def update_branch(self, request: pb.UpdateBranchRequest) -> pb.UpdateBranchResponse:
        require(request, "name")
        redactor = self._engine.intake.redactor()
        done = await prepare(request.ByteSize(), lambda: work.checked(request.work, redactor))
        given: Any = request
        changes = {
            name: redactor.text(getattr(given, name))
            for name in ("feature", "phase", "plan")
            if given.HasField(name)
        }
        if request.HasField("pending"):
            changes["pending"] = work.checked_tasks(request.pending, redactor)
        return await self._change(
            request,
            pb.UpdateBranchResponse,
            lambda tx: branches.update(tx, request.name, done.entries, self._most, **changes),
        )

    async def promote_session(self, request: pb.PromoteSessionRequest) -> pb.PromoteSessionResponse:
        return await self._change(
            request,
            pb.PromoteSessionResponse,
            lambda tx: branches.promote(tx, rows.require(tx, request.session), self._most),
        )

    async def merge_branch(self, request: pb.MergeBranchRequest) -> pb.MergeBranchResponse:
        return await self._change(
            request, pb.MergeBranchResponse, lambda tx: branches.archive(tx, request.name)
        )

    async def _change(
        self, request: Any, reply_type: type[Reply], change: Callable[[Transaction], None]
    ) -> Reply:
        def write(tx: Transaction) -> Reply:
            change(tx)
            return reply_type()

        def describe(view: View) -> pb.Branch:
            name = getattr(request, "name", None) or rows.require(view, request.session).branch
            return branches.present(view, branches.require(view, name))

        reply = await self._engine.receipts.write(request, write)
        reply.branch.CopyFrom(await self._engine.store.read(request.namespace, describe))
        return reply

    async def get_branch(self, request: pb.GetBranchRequest) -> pb.GetBranchResponse:
        def get(view: View) -> pb.GetBranchResponse:
            branch = branches.by_name(view, request.name)
            return pb.GetBranchResponse(branch=branches.present(view, branch) if branch else None)

        return await self._engine.store.read(request.namespace, get)

    async def list_branches(self, request: pb.ListBranchesRequest) -> pb.ListBranchesResponse:
        def list_page(view: View) -> pb.ListBranchesResponse:
            (last,) = paging.resume(request, ("",))
            entries = (
                ((each.name,), branches.present(view, each, with_work=False))
                for each in branches.after(view, last, archived=request.archived)
            )
            found, token = paging.page(request, entries)
            return pb.ListBranchesResponse(branches=found, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

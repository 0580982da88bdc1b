"""BranchService."""

from __future__ import annotations

from hypnod.v1 import branches_pb2 as pb
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import prepare
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.sessions import branches, rows, work


class BranchService(Service):
    """Answers the calls that update, merge and list branches."""

    proto = pb.DESCRIPTOR

    def __init__(self, most: int) -> None:
        self._most = most

    async def update_branch(
        self, call: Call, request: pb.UpdateBranchRequest
    ) -> pb.UpdateBranchResponse:
        done = await prepare(request.ByteSize(), lambda: work.checked(request.work))
        changes = {
            field.name: value
            for field, value in request.ListFields()
            if field.name in ("feature", "phase", "plan")
        }
        if request.HasField("pending"):
            changes["pending"] = work.checked_tasks(request.pending)

        def update(tx: Transaction) -> pb.UpdateBranchResponse:
            branches.update(tx, request.name, done.entries, self._most, **changes)
            return pb.UpdateBranchResponse(branch=_present(tx, request.name))

        return await call.write(update)

    async def promote_session(
        self, call: Call, request: pb.PromoteSessionRequest
    ) -> pb.PromoteSessionResponse:
        def promote(tx: Transaction) -> pb.PromoteSessionResponse:
            branches.promote(tx, session := rows.SESSIONS.require(tx, request.session), self._most)
            return pb.PromoteSessionResponse(branch=_present(tx, session.branch))

        return await call.write(promote)

    async def merge_branch(
        self, call: Call, request: pb.MergeBranchRequest
    ) -> pb.MergeBranchResponse:
        def merge(tx: Transaction) -> pb.MergeBranchResponse:
            branches.archive(tx, request.name)
            return pb.MergeBranchResponse(branch=_present(tx, request.name))

        return await call.write(merge)

    async def get_branch(self, call: Call, request: pb.GetBranchRequest) -> pb.GetBranchResponse:
        def get(view: View) -> pb.GetBranchResponse:
            branch = branches.BRANCHES.get(view, request.name)
            return pb.GetBranchResponse(branch=branches.present(view, branch) if branch else None)

        return await call.read(get)

    async def list_branches(
        self, call: Call, request: pb.ListBranchesRequest
    ) -> pb.ListBranchesResponse:
        return await call.page(
            pb.ListBranchesResponse,
            ("",),
            lambda view, last: (
                ((each.name,), branches.present(view, each, with_work=False))
                for each in branches.after(view, last, archived=request.archived)
            ),
        )


def _present(view: View, name: str) -> pb.Branch:
    return branches.present(view, branches.BRANCHES.require(view, name))

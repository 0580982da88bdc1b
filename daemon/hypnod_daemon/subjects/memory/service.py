"""MemoryService."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from google.protobuf.message import Message

from hypnod._contract.errors import InvalidArgument, NotFound
from hypnod._contract.limits import require_within
from hypnod.v1 import memory_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import each, optional, prepare, time_of
from hypnod_daemon.engine.store import erasures
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import listing, replies, rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.drafts import Draft
from hypnod_daemon.subjects.memory.filters import Filter
from hypnod_daemon.subjects.memory.kinds import require_kind
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.recall.recaller import Recaller
from hypnod_daemon.subjects.memory.replies import Presenter
from hypnod_daemon.subjects.memory.rows import MemoryRow
from hypnod_daemon.subjects.memory.writing import Writing

Reply = TypeVar("Reply", bound=Message)

# Even the longest texts then fit in one reply.
_STRONGEST, _MOST_STRONGEST = 10, 30


class MemoryService(Service):
    """Answers the calls that remember, recall, change and list memories."""

    proto = pb.DESCRIPTOR

    def __init__(
        self,
        engine: Engine,
        decay: Decay,
        writing: Writing,
        lifecycle: Lifecycle,
        recaller: Recaller,
        presenter: Presenter,
    ) -> None:
        self._model = engine.model
        self._backups = engine.paths.backups
        self._decay = decay
        self._writing = writing
        self._lifecycle = lifecycle
        self._recaller = recaller
        self._present = presenter.memory

    async def remember(self, call: Call, request: pb.RememberRequest) -> pb.RememberResponse:
        if request.vector:
            await self._model.settle()
        draft = await prepare(
            request.ByteSize(), lambda: Draft.from_request(request, call.redactions(), self._model)
        )
        return await self._write_one(
            call, pb.RememberResponse, lambda tx: self._writing.remember(tx, draft)
        )

    async def remember_many(
        self, call: Call, request: pb.RememberManyRequest
    ) -> pb.RememberManyResponse:
        if any(new.vector for new in request.memories):
            await self._model.settle()

        def draft(number: int) -> Draft:
            redactions = call.redactions(f"memories[{number}]")
            return Draft.from_request(request.memories[number], redactions, self._model)

        drafts = await prepare(
            request.ByteSize(), lambda: each(range(len(request.memories)), draft)
        )

        def remember_all(tx: Transaction) -> pb.RememberManyResponse:
            def remember(draft: Draft) -> pb.Memory:
                return self._present(self._writing.remember(tx, draft), tx.now, draft.redactions)

            return pb.RememberManyResponse(memories=each(drafts, remember))

        return await call.write(remember_all)

    async def revise(self, call: Call, request: pb.ReviseRequest) -> pb.ReviseResponse:
        draft = await prepare(
            request.ByteSize(),
            lambda: Draft.of(
                request.text,
                at=time_of(request, "at"),
                if_version=optional(request, "if_version"),
                force=request.force,
            ),
        )

        def revise(tx: Transaction) -> MemoryRow:
            return self._writing.revise(tx, rows.require(tx, request.id), draft)

        return await self._write_one(call, pb.ReviseResponse, revise)

    async def reinforce(self, call: Call, request: pb.ReinforceRequest) -> pb.ReinforceResponse:
        return await self._change(call, pb.ReinforceResponse, self._lifecycle.reinforce)

    async def cherish(self, call: Call, request: pb.CherishRequest) -> pb.CherishResponse:
        wanted = optional(request, "cherished", True)
        change = self._lifecycle.cherish if wanted else self._lifecycle.uncherish
        return await self._change(call, pb.CherishResponse, change)

    async def forget(self, call: Call, request: pb.ForgetRequest) -> pb.ForgetResponse:
        forget = partial(self._change, call, pb.ForgetResponse, self._lifecycle.forget)
        return await call.store.with_reserve(forget)

    async def restore(self, call: Call, request: pb.RestoreRequest) -> pb.RestoreResponse:
        return await self._change(call, pb.RestoreResponse, self._lifecycle.restore)

    async def erase_memory(
        self, call: Call, request: pb.EraseMemoryRequest
    ) -> pb.EraseMemoryResponse:
        def erase(tx: Transaction) -> pb.EraseMemoryResponse:
            try:
                self._lifecycle.erase(tx, request.id)
            except NotFound:
                if not listing.backups_holding(self._backups, request.id):
                    raise
                erasures.note(tx, "memory", request.id)
            return pb.EraseMemoryResponse()

        reply = await call.erase(erase)
        reply.backups.extend(
            await asyncio.to_thread(listing.backups_holding, self._backups, request.id)
        )
        return reply

    async def recall(self, call: Call, request: pb.RecallRequest) -> pb.RecallResponse:
        return await self._recaller.recall(request)

    async def build_context(
        self, call: Call, request: pb.BuildContextRequest
    ) -> pb.BuildContextResponse:
        return await self._recaller.context(request)

    async def get_memory(self, call: Call, request: pb.GetMemoryRequest) -> pb.GetMemoryResponse:
        if bool(request.id) == bool(request.key):
            raise InvalidArgument("Give either an id or a key.", "MISSING_FIELD")

        def get(view: View) -> pb.GetMemoryResponse:
            row = rows.by_id(view, request.id) if request.id else rows.by_key(view, request.key)
            if row is None or (request.key and row.hidden_at(view.now)):
                return pb.GetMemoryResponse()
            return pb.GetMemoryResponse(memory=self._present(row, view.now))

        await self._recaller.touches.settle(request.namespace)
        reply = call.peek(get)
        self._save_the_perishing(request, [reply.memory] if reply.memory.id else [])
        return reply

    async def list_memories(
        self, call: Call, request: pb.ListMemoriesRequest
    ) -> pb.ListMemoriesResponse:
        wanted, before = Filter.parse(request.filter), paging.resume(request, listing.START)

        def list_page(view: View) -> pb.ListMemoriesResponse:
            found = listing.latest_first(view, wanted, before, hidden=request.hidden)
            entries = (((row.at, row.document), self._present(row, view.now)) for row in found)
            return paging.reply(pb.ListMemoriesResponse, request, entries)

        await self._recaller.touches.settle(request.namespace)
        reply = await call.read(list_page)
        if wanted.kinds:
            self._save_the_perishing(request, reply.memories)
        return reply

    def _save_the_perishing(self, request: Any, read: Iterable[pb.Memory]) -> None:
        ids = [memory.id for memory in read if self._decay.is_perishing(memory)]
        if ids and optional(request, "touch", True):
            self._recaller.touches.note(request.namespace, ids)

    async def list_strongest(
        self, call: Call, request: pb.ListStrongestRequest
    ) -> pb.ListStrongestResponse:
        kind, limit = require_kind(request.kind), request.limit or _STRONGEST
        require_within("limit", limit, _MOST_STRONGEST, "memories")

        def read(view: View) -> pb.ListStrongestResponse:
            found = listing.strongest(view, self._decay, kind, limit)
            return pb.ListStrongestResponse(
                memories=[self._present(row, view.now) for row in found]
            )

        await self._recaller.touches.settle(request.namespace)
        return await call.read(read)

    async def list_history(
        self, call: Call, request: pb.ListHistoryRequest
    ) -> pb.ListHistoryResponse:
        return await call.page(
            pb.ListHistoryResponse,
            (-FOREVER, 0),
            lambda view, *after: (
                ((row.at, row.revision), replies.version(row))
                for row in rows.history(view, rows.require(view, request.id).seq, after)
            ),
        )

    async def _change(
        self,
        call: Call,
        reply_type: Callable[..., Reply],
        change: Callable[[Transaction, MemoryRow], MemoryRow],
    ) -> Reply:
        id = call.request.id
        return await self._write_one(call, reply_type, lambda tx: change(tx, rows.require(tx, id)))

    async def _write_one(
        self, call: Call, reply_type: Callable[..., Reply], work: Callable[[Transaction], MemoryRow]
    ) -> Reply:
        return await call.write(
            lambda tx: reply_type(memory=self._present(work(tx), tx.now, call.redactions()))
        )

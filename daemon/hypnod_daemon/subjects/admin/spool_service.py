"""SpoolService."""

from __future__ import annotations

from hypnod.v1 import spool_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require
from hypnod_daemon.engine.store.store import EVERYWHERE
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.engine.transfer import refusals


class SpoolService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def apply_spool(self, request: pb.ApplySpoolRequest) -> pb.ApplySpoolResponse:
        require(request, "file")
        spool, file = self._engine.spool, request.file
        if request.lines and request.offset <= spool.cursor(file)[0]:
            await spool.apply(file, request.offset, request.lines)
        offset, refused = spool.cursor(file)
        reason = (
            self._engine.store.peek(EVERYWHERE, lambda view: refusals.last_reason(view, file))
            if refused
            else ""
        )
        return pb.ApplySpoolResponse(offset=offset, refused=refused, reason=reason)

    async def list_refused_writes(
        self, request: pb.ListRefusedWritesRequest
    ) -> pb.ListRefusedWritesResponse:
        def list_page(view: View) -> pb.ListRefusedWritesResponse:
            (before,) = paging.resume(request, (FOREVER,))
            writes, token = paging.page(request, refusals.latest_first(view, before))
            return pb.ListRefusedWritesResponse(writes=writes, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

    async def clear_refused_writes(
        self, request: pb.ClearRefusedWritesRequest
    ) -> pb.ClearRefusedWritesResponse:
        def clear(tx: Transaction) -> pb.ClearRefusedWritesResponse:
            return pb.ClearRefusedWritesResponse(removed=refusals.clear(tx))

        return await self._engine.erasing.write(request, clear)

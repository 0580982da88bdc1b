"""SpoolService."""

from __future__ import annotations

from hypnod.v1 import spool_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.spool import refusals
from hypnod_daemon.engine.spool.draining import Spool
from hypnod_daemon.engine.store.transaction import Transaction


class SpoolService(Service):
    """Answers the calls that apply spooled writes, and list or clear refused ones."""

    proto = pb.DESCRIPTOR

    def __init__(self, spool: Spool) -> None:
        self._spool = spool

    async def apply_spool(self, call: Call, request: pb.ApplySpoolRequest) -> pb.ApplySpoolResponse:
        spool, file = self._spool, request.file
        if request.lines and request.offset <= spool.cursor(file)[0]:
            await spool.apply(file, request.offset, request.lines)
        offset, refused = spool.cursor(file)
        reason = call.peek(lambda view: refusals.last_reason(view, file)) if refused else ""
        return pb.ApplySpoolResponse(offset=offset, refused=refused, reason=reason)

    async def list_refused_writes(
        self, call: Call, request: pb.ListRefusedWritesRequest
    ) -> pb.ListRefusedWritesResponse:
        return await call.page(
            pb.ListRefusedWritesResponse,
            (FOREVER,),
            lambda view, before: refusals.latest_first(view, before),
        )

    async def clear_refused_writes(
        self, call: Call, request: pb.ClearRefusedWritesRequest
    ) -> pb.ClearRefusedWritesResponse:
        def clear(tx: Transaction) -> pb.ClearRefusedWritesResponse:
            return pb.ClearRefusedWritesResponse(removed=refusals.clear(tx))

        return await call.erase(clear)

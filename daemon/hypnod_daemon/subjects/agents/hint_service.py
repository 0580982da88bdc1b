"""HintService."""

from __future__ import annotations

from hypnod.v1 import hints_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER, MINUTE
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import time_of
from hypnod_daemon.subjects.agents import hints
from hypnod_daemon.subjects.agents.hints import HintSettings


class HintService(Service):
    """Answers the calls that post and list hints between agents."""

    proto = pb.DESCRIPTOR

    def __init__(self, settings: HintSettings) -> None:
        self._settings = settings

    async def post_hint(self, call: Call, request: pb.PostHintRequest) -> pb.PostHintResponse:
        ttl = time_of(request, "ttl") or int(self._settings.ttl_minutes * MINUTE)
        return await call.write(
            lambda tx: pb.PostHintResponse(
                hint=hints.post(tx, request.key, request.value_json, ttl, self._settings)
            )
        )

    async def list_hints(self, call: Call, request: pb.ListHintsRequest) -> pb.ListHintsResponse:
        return await call.page(
            pb.ListHintsResponse,
            (FOREVER,),
            lambda view, before: hints.newest_first(view, request.prefix, before),
        )

"""HintService."""

from __future__ import annotations

from hypnod.v1 import hints_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER, MINUTE
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import parse_json, time_of, to_json
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.agents import hints
from hypnod_daemon.subjects.agents.hints import HintSettings


class HintService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine, settings: HintSettings) -> None:
        self._engine = engine
        self._settings = settings

    async def post_hint(self, request: pb.PostHintRequest) -> pb.PostHintResponse:
        require(request, "key", "value_json")
        value = to_json(
            self._engine.intake.redactor().value(parse_json("value", request.value_json))
        )
        ttl = time_of(request, "ttl") or int(self._settings.ttl_minutes * MINUTE)
        reply = await self._engine.receipts.write(
            request,
            lambda tx: pb.PostHintResponse(
                hint=hints.post(tx, request.key, value, ttl, self._settings)
            ),
        )
        reply.hint.key, reply.hint.value_json = request.key, value  # A receipt has neither.
        return reply

    async def list_hints(self, request: pb.ListHintsRequest) -> pb.ListHintsResponse:
        def list_page(view: View) -> pb.ListHintsResponse:
            (before,) = paging.resume(request, (FOREVER,))
            found, token = paging.page(request, hints.newest_first(view, request.prefix, before))
            return pb.ListHintsResponse(hints=found, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

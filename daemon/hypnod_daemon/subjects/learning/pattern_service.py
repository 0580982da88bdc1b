"""PatternService."""

from __future__ import annotations

from typing import Any

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod.v1 import patterns_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import optional, prepare
from hypnod_daemon.engine.rpc.receipts import restore_content
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.learning import patterns
from hypnod_daemon.subjects.learning.patterns import Use
from hypnod_daemon.subjects.learning.settings import PatternSettings
from hypnod_daemon.subjects.memory.subject import Memory


class PatternService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine, memory: Memory, settings: PatternSettings) -> None:
        self._engine = engine
        self._memory = memory
        self._settings = settings

    async def add_pattern(self, request: pb.AddPatternRequest) -> pb.AddPatternResponse:
        use = Use(optional(request, "confidence", Use().confidence))
        if not patterns.LOWEST_CONFIDENCE <= use.confidence <= 1:
            raise InvalidArgument("confidence must be from 0.1 to 1.", "BAD_VALUE")
        described = request.domain, request.conditions, request.actions
        draft = await prepare(
            request.ByteSize(),
            lambda: patterns.draft_of(
                request.text, self._engine.intake.redactor(), *described, avoid=request.avoid
            ),
        )
        limits.require_within(
            "conditions with actions", len(draft.metadata.encode()), limits.JSON_BYTES
        )

        def add(tx: Transaction) -> pb.AddPatternResponse:
            row = self._memory.writing.remember(tx, draft)
            patterns.save(tx, row.id, patterns.use_of(tx, row.id) or use)
            return pb.AddPatternResponse(pattern=patterns.present(tx, row))

        return await self._engine.receipts.write(request, add, _refill)

    async def use_pattern(self, request: pb.UsePatternRequest) -> pb.UsePatternResponse:
        def use(tx: Transaction) -> pb.UsePatternResponse:
            row = patterns.record_use(
                tx, request.id, self._memory.lifecycle, self._settings, succeeded=request.succeeded
            )
            return pb.UsePatternResponse(pattern=patterns.present(tx, row))

        return await self._engine.receipts.write(request, use, _refill)

    async def get_pattern(self, request: pb.GetPatternRequest) -> pb.GetPatternResponse:
        found = await self._engine.store.read(
            request.namespace, lambda view: patterns.get(view, request.id)
        )
        return pb.GetPatternResponse(pattern=found)

    async def list_patterns(self, request: pb.ListPatternsRequest) -> pb.ListPatternsResponse:
        def list_page(view: View) -> pb.ListPatternsResponse:
            before = paging.resume(request, (FOREVER, 0))
            found, token = paging.page(request, patterns.best_first(view, request.domain, before))
            return pb.ListPatternsResponse(patterns=found, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)


def _refill(view: View, reply: Any) -> None:
    if now := patterns.get(view, reply.pattern.id):
        restore_content(reply.pattern, now)

"""PatternService."""

from __future__ import annotations

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod.v1 import patterns_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import optional, prepare
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.learning import patterns
from hypnod_daemon.subjects.learning.patterns import Use
from hypnod_daemon.subjects.learning.settings import PatternSettings
from hypnod_daemon.subjects.memory import Memory


class PatternService(Service):
    """Answers the calls that add, use and list patterns."""

    proto = pb.DESCRIPTOR

    def __init__(self, memory: Memory, settings: PatternSettings) -> None:
        self._memory = memory
        self._settings = settings

    async def add_pattern(self, call: Call, request: pb.AddPatternRequest) -> pb.AddPatternResponse:
        use = Use(optional(request, "confidence", Use().confidence))
        if not patterns.LOWEST_CONFIDENCE <= use.confidence <= 1:
            raise InvalidArgument("confidence must be from 0.1 to 1.", "BAD_VALUE")
        described = request.domain, request.conditions, request.actions
        draft = await prepare(
            request.ByteSize(),
            lambda: patterns.draft_of(request.text, *described, avoid=request.avoid),
        )
        limits.require_within(
            "conditions with actions", len(draft.metadata.encode()), limits.JSON_BYTES
        )

        def add(tx: Transaction) -> pb.AddPatternResponse:
            row = self._memory.writing.remember(tx, draft)
            patterns.save(tx, row.id, patterns.use_of(tx, row.id) or use)
            return pb.AddPatternResponse(pattern=patterns.present(tx, row))

        return await call.write(add)

    async def use_pattern(self, call: Call, request: pb.UsePatternRequest) -> pb.UsePatternResponse:
        def use(tx: Transaction) -> pb.UsePatternResponse:
            row = patterns.record_use(
                tx, request.id, self._memory.lifecycle, self._settings, succeeded=request.succeeded
            )
            return pb.UsePatternResponse(pattern=patterns.present(tx, row))

        return await call.write(use)

    async def get_pattern(self, call: Call, request: pb.GetPatternRequest) -> pb.GetPatternResponse:
        found = await call.read(lambda view: patterns.get(view, request.id))
        return pb.GetPatternResponse(pattern=found)

    async def list_patterns(
        self, call: Call, request: pb.ListPatternsRequest
    ) -> pb.ListPatternsResponse:
        return await call.page(
            pb.ListPatternsResponse,
            (FOREVER, 0),
            lambda view, *before: patterns.best_first(view, request.domain, before),
        )

"""`h.patterns`: ways of working, with a record of how they have gone."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import patterns_pb2 as pb


@dataclass(frozen=True, slots=True)
class Pattern:
    """patterns.proto explains each field."""

    id: str
    text: str
    domain: str
    conditions: list[str]
    actions: list[str]
    avoid: bool
    confidence: float
    uses: int
    successes: int
    success_rate: float
    quality: float
    long_term: bool
    evidence: list[str]
    namespace: str
    agent: str


class Patterns(Calls[Mode]):
    """A pattern is a memory, so `h.recall` finds it and `h.forget` hides it."""

    @call
    def add(
        self,
        text: str,
        *,
        domain: str | None = None,
        conditions: Iterable[str] | None = None,
        actions: Iterable[str] | None = None,
        avoid: bool = False,
        confidence: float | None = None,
        request_id: str | None = None,
    ) -> Steps[Pattern]:
        request = build(
            pb.AddPatternRequest,
            text=text,
            domain=domain,
            conditions=conditions,
            actions=actions,
            avoid=avoid,
            confidence=confidence,
            request_id=request_id,
        )
        return read(Pattern, (yield request).pattern)

    @call
    def use(
        self, id: str, succeeded: bool = True, *, request_id: str | None = None
    ) -> Steps[Pattern]:
        """Report how it went to follow a pattern."""
        request = build(pb.UsePatternRequest, id=id, succeeded=succeeded, request_id=request_id)
        return read(Pattern, (yield request).pattern)

    @call
    def get(self, id: str) -> Steps[Pattern | None]:
        reply = yield from send(build(pb.GetPatternRequest, id=id), pb.GetPatternResponse)
        return read(Pattern, reply.pattern) if reply.HasField("pattern") else None

    @listing
    def list(self, domain: str | None = None) -> Feed[Pattern]:
        """Highest quality first."""
        request = build(pb.ListPatternsRequest, domain=domain)
        return Feed(request, lambda page: (read(Pattern, each) for each in page.patterns))

"""`h.patterns`: ways of working, with a record of how they have gone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hypnod._runtime.calls import Calls, Mode
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import patterns_pb2 as pb


@dataclass(frozen=True, slots=True)
class Pattern:
    """A way of working, to follow or to `avoid`, with a record of how it has gone."""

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
    """`h.patterns`: ways of working. Each is a memory, which `h.forget` can hide."""

    @rpc(pb.AddPatternRequest, returns="pattern")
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
    ) -> Pattern:
        """Store a way of working, with the conditions in which it applies and its actions."""

    @rpc(pb.UsePatternRequest, returns="pattern")
    def use(self, id: str, succeeded: bool = True, *, request_id: str | None = None) -> Pattern:
        """Record whether following a pattern succeeded, and return the updated pattern."""

    @rpc(pb.GetPatternRequest, returns="pattern")
    def get(self, id: str) -> Pattern | None:
        """Return the pattern with this id, or None."""

    @rpc_listing(pb.ListPatternsRequest, returns="patterns")
    def list(self, domain: str | None = None) -> Iterator[Pattern]:
        """Iterate over all patterns, or those of one domain, highest quality first."""

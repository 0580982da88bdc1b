"""`h.facts` and `h.profile`: what sleep has learned from the memories."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Mode, Steps, call, send
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import facts_pb2 as pb


@dataclass(frozen=True, slots=True)
class Fact:
    """A statement that will matter later, with the memories that say it."""

    id: str
    text: str
    # When it was first said, and when last.
    at: datetime
    said_at: datetime
    # Memory ids, oldest first.
    sources: list[str]
    # The id of the fact that took its place, and why. Both are None while it stands.
    replaced_by: str | None
    reason: str | None
    # The ids of the facts whose place it took.
    replaces: list[str]
    speaker: str
    # "identity", "people", "taste", "rule", "plan", "detail" or "event".
    topic: str
    # "rules", "llm" or "added".
    origin: str
    corrected: bool
    rejected: bool


@dataclass(frozen=True, slots=True)
class Profile:
    """The standing facts that matter most, as text for a prompt."""

    text: str
    tokens: int
    # Of the facts in it.
    ids: list[str]
    # How many more there was no room for.
    omitted: int

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text)


class Facts(Calls[Mode]):
    """`h.facts`: the statements that sleep has drawn from the memories."""

    @rpc_listing(pb.ListFactsRequest, returns="facts")
    def list(
        self,
        history: bool = False,
        *,
        as_of: datetime | None = None,
        source: str | None = None,
        rejected: bool = False,
    ) -> Iterator[Fact]:
        """Iterate over the facts that stand, latest first.

        Args:
            history: Include those that were replaced.
            as_of: Give those that stood at this time.
            source: Only those drawn from the memory with this id.
            rejected: Give the rejected ones instead.
        """

    @call
    def get(self, id: str) -> Steps[Fact | None]:
        """Return the fact with this id, or None."""
        return _get(id)

    @rpc(pb.AddFactRequest, returns="fact")
    def add(
        self,
        text: str,
        sources: Iterable[str] = (),
        *,
        topic: str | None = None,
        request_id: str | None = None,
    ) -> Fact:
        """Add a fact that these memories say. Without any, the text is remembered as its source."""

    @rpc(pb.CorrectFactRequest, returns="fact")
    def correct(
        self, id: str, text: str, *, if_text: str | None = None, request_id: str | None = None
    ) -> Fact:
        """Give a fact other words, which sleep never changes back.

        With `if_text`, it raises Conflict unless those are still the fact's words.
        """

    @rpc(pb.RejectFactRequest, returns="fact")
    def reject(self, id: str, *, request_id: str | None = None) -> Fact:
        """Set a fact aside, also when it is said again. What it replaced stands again."""

    @rpc(pb.RestoreFactRequest, returns="fact")
    def restore(self, id: str, *, request_id: str | None = None) -> Fact:
        """Let a rejected or replaced fact stand."""


def _get(id: str) -> Steps[Fact | None]:
    reply = yield from send(build(pb.GetFactRequest, id=id), pb.GetFactResponse)
    return read(Fact, reply.fact) if reply.HasField("fact") else None


def get_profile(budget: int, speaker: str | None) -> Steps[Profile]:
    """The steps of `h.profile`."""
    if budget == 0:
        raise InvalidArgument("budget must be at least 1.", "BAD_VALUE")
    request = build(pb.GetProfileRequest, budget=budget, speaker=speaker)
    return read(Profile, (yield from send(request, pb.GetProfileResponse)))

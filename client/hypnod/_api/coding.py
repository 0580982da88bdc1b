"""`h.coding`: a coding agent's sessions, as `hypnoctl hook` reports and advises them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from hypnod._contract.wire import build
from hypnod._contract.zones import local_time_zone
from hypnod._runtime.calls import Calls, Mode, Steps, call, send
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import coding_pb2 as pb


@dataclass(frozen=True, slots=True)
class Injected:
    """A memory or other record that was put into a coding agent's context."""

    record: str
    id: str
    namespace: str
    score: float
    text: str
    explanation: dict[str, float]


@dataclass(frozen=True, slots=True)
class Injection:
    """The records that `advise` gave to a coding agent for one prompt or error."""

    at: datetime
    session: str
    step: str
    prompt: str
    hits: list[Injected]


class Coding(Calls[Mode]):
    """`h.coding`: record a coding agent's steps and advise it, as `hypnoctl hook` does."""

    @rpc(pb.RecordStepRequest)
    def record_step(
        self,
        session: str,
        step: str,
        text: str | None = None,
        *,
        command: str | None = None,
        error: str | None = None,
        description: str | None = None,
        files: Iterable[str] | None = None,
        branch: str | None = None,
        model: str | None = None,
        shell: str | None = None,
        folder: str | None = None,
        before: str | None = None,
        after: str | None = None,
        parent: str | None = None,
        request_id: str | None = None,
    ) -> None:
        """Record one step of a coding agent's session.

        `step` is "start", "compact", "prompt", "reply", "summary", "failure", "success",
        "launch", "edit" or "end". A command is best given as `shell`, with its `folder`.
        """

    @call
    def advise(
        self,
        session: str,
        query: str | None = None,
        *,
        error: str | None = None,
        shell: str | None = None,
    ) -> Steps[str]:
        """Return text for an agent's context: memories for `query`, or fixes for `error`.

        With neither, it returns a briefing for the start of the session.
        """
        request = build(
            pb.AdviseRequest,
            session=session,
            query=query,
            error=error,
            shell=shell,
            also=self._scope.project.also,
            time_zone=local_time_zone(),
        )
        return (yield from send(request, pb.AdviseResponse)).text

    @rpc_listing(pb.ListInjectionsRequest, returns="injections")
    def injections(self, session: str | None = None) -> Iterator[Injection]:
        """Iterate over what `advise` gave in the last week, latest first."""

"""`h.coding`: a coding agent's sessions, as `hypnoctl hook` reports and advises them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from hypnod._contract.wire import build, local_time_zone, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import coding_pb2 as pb


@dataclass(frozen=True, slots=True)
class Injected:
    """coding.proto explains each field of these records."""

    record: str
    id: str
    namespace: str
    score: float
    text: str


@dataclass(frozen=True, slots=True)
class Injection:
    at: datetime
    session: str
    step: str
    prompt: str
    hits: list[Injected]


class Coding(Calls[Mode]):
    @call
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
        request_id: str | None = None,
    ) -> Steps[None]:
        """A step is "start", "compact", "prompt", "reply", "failure", "success" or "end"."""
        yield build(
            pb.RecordStepRequest,
            session=session,
            step=step,
            text=text,
            command=command,
            error=error,
            description=description,
            files=files,
            branch=branch,
            model=model,
            request_id=request_id,
        )

    @call
    def advise(
        self, session: str, query: str | None = None, *, error: str | None = None
    ) -> Steps[str]:
        """Text for the agent's context: memories for a query, fixes for an error, or a briefing."""
        request = build(
            pb.AdviseRequest,
            session=session,
            query=query,
            error=error,
            also=self._scope.project.also,
            time_zone=local_time_zone() if query else None,
        )
        return (yield from send(request, pb.AdviseResponse)).text

    @listing
    def injections(self, session: str | None = None) -> Feed[Injection]:
        """What `advise` gave in the last week, latest first."""
        request = build(pb.ListInjectionsRequest, session=session)
        return Feed(request, lambda page: (read(Injection, each) for each in page.injections))

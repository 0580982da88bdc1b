"""`h.evolution`: what sessions teach. The findings are in `h.proposals`."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import evolution_pb2 as pb


@dataclass(frozen=True, slots=True)
class Evolved:
    """evolution.proto explains each field of these records."""

    sessions: int
    filed: int
    updated: int
    applied: int
    withdrawn: int
    omitted: int


@dataclass(frozen=True, slots=True)
class Rule:
    kind: str
    model: str
    topic: str
    text: str
    since: datetime


@dataclass(frozen=True, slots=True)
class Reports:
    insights: str
    paths: list[Path]


class Evolution(Calls[Mode]):
    @call
    def run(self, *, request_id: str | None = None) -> Steps[Evolved]:
        """Run the detectors now, as every fifth session's end does."""
        return read(Evolved, (yield build(pb.EvolveRequest, request_id=request_id)))

    @listing
    def rules(self) -> Feed[Rule]:
        """The bans and recommendations that are in force."""
        return Feed(pb.ListRulesRequest(), lambda page: (read(Rule, each) for each in page.rules))

    @call
    def propose_draft(
        self,
        category: str,
        title: str,
        text: str,
        *,
        confidence: float | None = None,
        request_id: str | None = None,
    ) -> Steps[str]:
        """Propose a rule, knowledge, skill or workflow file, and return the proposal's id."""
        request = build(
            pb.ProposeDraftRequest,
            category=category,
            title=title,
            text=text,
            confidence=confidence,
            request_id=request_id,
        )
        return (yield from send(request, pb.ProposeDraftResponse)).id

    @call
    def reports(self) -> Steps[Reports]:
        """Bring insights.md and state-dump.sql up to date."""
        reply = yield from send(pb.WriteReportsRequest(), pb.WriteReportsResponse)
        return Reports(reply.insights, [Path(each) for each in reply.paths])

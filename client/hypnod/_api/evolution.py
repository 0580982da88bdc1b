"""`h.evolution`: what sessions teach. The findings are in `h.proposals`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hypnod._runtime.calls import Calls, Mode, Steps, call, send
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import evolution_pb2 as pb


@dataclass(frozen=True, slots=True)
class Evolved:
    """How many sessions a run of the detectors read, and what it did to proposals."""

    sessions: int
    filed: int
    updated: int
    applied: int
    withdrawn: int
    omitted: int


@dataclass(frozen=True, slots=True)
class Rule:
    """A ban or a recommendation that was learned from sessions and is in force."""

    kind: str
    model: str
    topic: str
    text: str
    since: datetime


@dataclass(frozen=True, slots=True)
class Reports:
    """The text of insights.md, and the paths of the report files that were written."""

    insights: str
    paths: list[Path]


class Evolution(Calls[Mode]):
    """`h.evolution`: learn from finished sessions. The findings go to `h.proposals`."""

    @rpc(pb.EvolveRequest)
    def run(self, *, request_id: str | None = None) -> Evolved:
        """Look through the sessions for things to propose, as happens after every fifth one."""

    @rpc_listing(pb.ListRulesRequest, returns="rules")
    def rules(self) -> Iterator[Rule]:
        """Iterate over the bans and recommendations that are in force."""

    @rpc(pb.ProposeDraftRequest, returns="id")
    def propose_draft(
        self,
        category: str,
        title: str,
        text: str,
        *,
        confidence: float | None = None,
        request_id: str | None = None,
    ) -> str:
        """Propose a rule, knowledge, skill or workflow file, and return the proposal's id."""

    @call
    def reports(self) -> Steps[Reports]:
        """Bring insights.md and state-dump.sql up to date."""
        reply = yield from send(pb.WriteReportsRequest(), pb.WriteReportsResponse)
        return Reports(reply.insights, [Path(each) for each in reply.paths])

"""`h.workflows`: a feature's way through understand, plan, spec, build, verify and ship."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import workflows_pb2 as pb


@dataclass(frozen=True, slots=True)
class WorkflowPhase:
    name: str
    entered_at: datetime
    left_at: datetime | None
    notes: str


@dataclass(frozen=True, slots=True)
class Workflow:
    id: str
    feature: str
    status: str
    phase: str
    phases: list[WorkflowPhase]
    session: str
    agent: str
    namespace: str


class Workflows(Calls[Mode]):
    @call
    def start(
        self, feature: str, *, session: str | None = None, request_id: str | None = None
    ) -> Steps[Workflow]:
        request = build(
            pb.StartWorkflowRequest, feature=feature, session=session, request_id=request_id
        )
        return read(Workflow, (yield request).workflow)

    @call
    def advance(
        self, id: str, notes: str | None = None, *, request_id: str | None = None
    ) -> Steps[Workflow]:
        """Leave the current phase, with notes on it. Leaving "ship" completes the workflow."""
        request = build(pb.AdvanceWorkflowRequest, id=id, notes=notes, request_id=request_id)
        return read(Workflow, (yield request).workflow)

    @call
    def abandon(
        self, id: str, notes: str | None = None, *, request_id: str | None = None
    ) -> Steps[Workflow]:
        request = build(pb.AbandonWorkflowRequest, id=id, notes=notes, request_id=request_id)
        return read(Workflow, (yield request).workflow)

    @call
    def get(self, id: str) -> Steps[Workflow | None]:
        reply = yield from send(build(pb.GetWorkflowRequest, id=id), pb.GetWorkflowResponse)
        return read(Workflow, reply.workflow) if reply.HasField("workflow") else None

    @listing
    def list(self, *, status: str | None = None) -> Feed[Workflow]:
        """Last started first."""
        request = build(pb.ListWorkflowsRequest, status=status)
        return Feed(request, lambda page: (read(Workflow, each) for each in page.workflows))

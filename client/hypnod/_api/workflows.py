"""`h.workflows`: a feature's way through understand, plan, spec, build, verify and ship."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from hypnod._runtime.calls import Calls, Mode
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import workflows_pb2 as pb


@dataclass(frozen=True, slots=True)
class WorkflowPhase:
    """One phase of a workflow: when it was entered and left, and the notes on it."""

    name: str
    entered_at: datetime
    left_at: datetime | None
    notes: str


@dataclass(frozen=True, slots=True)
class Workflow:
    """A feature's progress through the phases from "understand" to "ship"."""

    id: str
    feature: str
    status: str
    phase: str
    phases: list[WorkflowPhase]
    session: str
    agent: str
    namespace: str


class Workflows(Calls[Mode]):
    """`h.workflows`: take a feature through understand, plan, spec, build, verify and ship."""

    @rpc(pb.StartWorkflowRequest, returns="workflow")
    def start(
        self, feature: str, *, session: str | None = None, request_id: str | None = None
    ) -> Workflow:
        """Start a workflow for a feature, in the phase "understand"."""

    @rpc(pb.AdvanceWorkflowRequest, returns="workflow")
    def advance(
        self, id: str, notes: str | None = None, *, request_id: str | None = None
    ) -> Workflow:
        """Move a workflow to its next phase, with notes on this one. After "ship" it is done."""

    @rpc(pb.AbandonWorkflowRequest, returns="workflow")
    def abandon(
        self, id: str, notes: str | None = None, *, request_id: str | None = None
    ) -> Workflow:
        """Give up a workflow before it is complete, with notes on why."""

    @rpc(pb.GetWorkflowRequest, returns="workflow")
    def get(self, id: str) -> Workflow | None:
        """Return the workflow with this id, or None."""

    @rpc_listing(pb.ListWorkflowsRequest, returns="workflows")
    def list(self, *, status: str | None = None) -> Iterator[Workflow]:
        """Iterate over all workflows, or those with one status, last started first."""

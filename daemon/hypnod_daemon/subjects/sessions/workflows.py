"""Workflows: a feature's way through its phases."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.json_text import to_json
from hypnod.v1 import workflows_pb2 as pb
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store import active_days, tallies
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View

PHASES = ("understand", "plan", "spec", "build", "verify", "ship")
ACTIVE, COMPLETED, ABANDONED = STATUSES = ("active", "completed", "abandoned")


class Workflow(NamedTuple):
    """A feature's progress through the phases, as it is stored."""

    seq: int
    namespace: str
    id: str
    feature: str
    session: str
    status: str
    phases: str
    updated_day: int
    agent: str

    def message(self) -> pb.Workflow:
        phases = [
            pb.WorkflowPhase(name=name, entered_at=stamp(entered), left_at=stamp(left), notes=notes)
            for name, (entered, left, notes) in zip(PHASES, json.loads(self.phases), strict=False)
        ]
        return pb.Workflow(
            id=self.id,
            namespace=self.namespace,
            feature=self.feature,
            session=self.session,
            status=self.status,
            phase=phases[-1].name,
            phases=phases,
            agent=self.agent,
        )


WORKFLOWS = Table("workflows", Workflow, "workflow")


def newest_first(view: View, status: str, before: int) -> Iterator[Workflow]:
    return WORKFLOWS.select(
        view,
        "seq < :before AND :status IN ('', status) ORDER BY seq DESC",
        before=before,
        status=status,
    )


def start(tx: Transaction, feature: str, session: str, most: int) -> Workflow:
    phases = to_json([[tx.now, None, ""]])
    new = Workflow(
        0,
        tx.namespace,
        new_id(tx.now),
        feature,
        session,
        ACTIVE,
        phases,
        active_days.start(tx),
        tx.agent,
    )
    tx.emit("workflow.started", new.id, parent=session)
    tx.insert("workflows", **new._asdict() | {"seq": None})
    tallies.require_within(tx, "workflows", most, "sessions.max_workflows")
    return new


def leave_phase(tx: Transaction, id: str, notes: str, *, abandon: bool) -> Workflow:
    workflow = WORKFLOWS.require(tx, id)
    if workflow.status != ACTIVE:
        raise FailedPrecondition(f"Workflow {id} is {workflow.status}.", "WRONG_STATUS")
    phases = json.loads(workflow.phases)
    phases[-1][1:] = tx.now, notes.strip()
    status = ABANDONED if abandon else COMPLETED if len(phases) == len(PHASES) else ACTIVE
    if status == ACTIVE:
        phases.append([tx.now, None, ""])
    tx.emit(f"workflow.{'advanced' if status == ACTIVE else status}", id)
    workflow = workflow._replace(status=status, phases=to_json(phases))
    tx.update(
        "workflows",
        workflow.seq,
        status=status,
        phases=workflow.phases,
        updated_day=active_days.start(tx),
    )
    return workflow

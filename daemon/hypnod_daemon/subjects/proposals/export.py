"""Proposals as records."""

from __future__ import annotations

import json

from hypnod.v1.proposals_pb2 import Proposal
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Children, Records, TableRecords
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.proposals import rows
from hypnod_daemon.subjects.proposals.queue import Detailed, Queue

_CONFIDENCE = f.Field(
    lambda value, redactor: round(f.SHARE.load(value, redactor) * rows.CERTAIN),
    dump=lambda stored: stored / rows.CERTAIN,
)
_DECIDED = (rows.APPROVED, rows.REJECTED, rows.REVERTED)


def proposals(queue: Queue) -> Records:
    def try_out(tx: Transaction, seq: int) -> None:
        (row,) = rows.PROPOSALS.select(tx, "seq = :seq", seq=seq)
        kind, plan = queue.kinds[row.kind], json.loads(row.plan)
        kind.still_holds(tx, plan)
        if isinstance(kind, Detailed):
            kind.add_details(plan, Proposal())

    return TableRecords(
        name="proposal",
        table="proposals",
        key=("id",),
        fields={
            "id": f.ID,
            "kind": f.choice(queue.kinds),
            "signature": f.ID,
            "status": f.choice(rows.STATUSES),
            "confidence": _CONFIDENCE,
            "summary": f.TEXT,
            "plan": f.VALUE.required,
            "undo": f.PAYLOAD,
            "created_at": f.TIME,
            "changed_at": f.TIME,
        },
        children={
            "evidence": Children("proposal_evidence", "proposal", {"subject": f.ID}),
            "decisions": Children(
                "proposal_decisions",
                "proposal",
                {"status": f.choice(_DECIDED), "agent": f.NAME, "at": f.TIME},
            ),
        },
        derive=lambda row: {
            "undo": row["undo"] or ("null" if row["status"] == rows.APPROVED else "")
        },
        finish=try_out,
    )

"""Files proposals and carries out the decisions on them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.json_text import to_json
from hypnod.v1.proposals_pb2 import Proposal
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.proposals import rows
from hypnod_daemon.subjects.proposals.rows import ProposalRow


@dataclass(frozen=True)
class ProposalSettings:
    """The settings under [proposals]."""

    max_pending: int = 200
    max_closed: int = 10_000


class ProposalKind(Protocol):
    """What a subject supplies for each kind of proposal. Plans and undos are JSON values."""

    # What approving one does, as a sentence.
    action: str

    def quote(self, view: View, subject: str) -> str:
        """What a piece of evidence says now, or ''."""

    def still_holds(self, view: View, plan: Any) -> bool: ...

    def apply(self, tx: Transaction, plan: Any) -> Any:
        """Return what `revert` needs."""

    def revert(self, tx: Transaction, undo: Any) -> bool:
        """Return False, with nothing changed, if that can no longer be done."""


@runtime_checkable
class Detailed(Protocol):
    """A kind whose proposals have more to show, such as a draft."""

    def add_details(self, plan: Any, proposal: Proposal) -> None: ...


@dataclass(frozen=True)
class Finding:
    """Something to propose, with its evidence and the plan for carrying it out."""

    kind: str
    signature: str
    confidence: float
    # From a sleep step, free of users' text, which the evidence supplies when it is shown.
    summary: str
    evidence: Sequence[str]
    plan: Any


class Queue:
    """Files proposals, and approves, rejects or reverts them."""

    def __init__(self, settings: ProposalSettings, kinds: Mapping[str, ProposalKind]) -> None:
        self.settings = settings
        self.kinds = kinds

    def file(self, tx: Transaction, finding: Finding, *, again: bool = False) -> Iterator[Change]:
        """File a finding as a proposal, and yield the changes. The step must undo with `undo`."""
        confidence, subject = _stored(finding.confidence), next(iter(finding.evidence), "")
        if not again and rows.is_known(tx, finding.signature):
            return
        if self.is_full(tx):
            last = rows.least_confident(tx)
            if last is None or last.confidence >= confidence:
                yield Change("left out", subject, "the queue of proposals is full")
                return
            yield self._withdraw(tx, last, "a more confident proposal took its place")
        id = new_id(tx.now)
        seq = tx.insert(
            "proposals",
            id=id,
            kind=finding.kind,
            signature=finding.signature,
            status=rows.PENDING,
            confidence=confidence,
            summary=finding.summary,
            plan=to_json(finding.plan),
            created_at=tx.now,
            changed_at=tx.now,
        )
        rows.cite(tx, seq, finding.evidence)
        tx.emit("proposal.filed", id)
        # A report names the evidence, since the proposal's own id would differ in a dry run.
        yield Change("proposed", subject, finding.summary, [rows.PENDING, id])

    def update(self, tx: Transaction, row: ProposalRow, finding: Finding) -> ProposalRow:
        """Bring a proposal up to date with what was found since."""
        changes: dict[str, Any] = {
            "confidence": _stored(finding.confidence),
            "summary": finding.summary,
            "plan": to_json(finding.plan),
        }
        if row._replace(**changes) != row:
            tx.update("proposals", row.seq, **changes)
            rows.cite(tx, row.seq, finding.evidence)
            tx.emit("proposal.updated", row.id)
        return row._replace(**changes)

    def is_full(self, view: View) -> bool:
        return rows.count_pending(view) >= self.settings.max_pending

    def is_open(self, view: View, row: ProposalRow) -> bool:
        return self.kinds[row.kind].still_holds(view, json.loads(row.plan))

    def pending(self, view: View) -> int:
        return sum(self.is_open(view, row) for row in rows.ranked(view, rows.PENDING))

    def approve(self, tx: Transaction, row: ProposalRow) -> ProposalRow:
        _require_status(row, "approved", rows.PENDING, rows.REJECTED, rows.REVERTED)
        if not self.is_open(tx, row):
            raise FailedPrecondition(
                f"What proposal {row.id} is about has changed since it was made.", "STALE"
            )
        undo = self.kinds[row.kind].apply(tx, json.loads(row.plan))
        return _decide(tx, row, rows.APPROVED, to_json(undo))

    def reject(self, tx: Transaction, row: ProposalRow) -> ProposalRow:
        _require_status(row, "rejected", rows.PENDING, rows.WITHDRAWN)
        return _decide(tx, row, rows.REJECTED)

    def revert(self, tx: Transaction, row: ProposalRow) -> ProposalRow:
        _require_status(row, "reverted", rows.APPROVED)
        if not self.kinds[row.kind].revert(tx, json.loads(row.undo)):
            raise FailedPrecondition(
                f"What proposal {row.id} changed has been edited or pruned since.", "STALE"
            )
        return _decide(tx, row, rows.REVERTED)

    async def withdraw_stale(self, cycle: Cycle) -> None:
        def withdraw(tx: Transaction, id: str) -> Iterator[Change]:
            row = rows.PROPOSALS.get(tx, id)
            if row and row.status == rows.PENDING and not self.is_open(tx, row):
                yield self._withdraw(tx, row, "what it was about has changed")

        def stale(view: View) -> list[str]:
            return [
                row.id for row in rows.ranked(view, rows.PENDING) if not self.is_open(view, row)
            ]

        await cycle.apply(await cycle.read(stale), withdraw)

    def undo(self, tx: Transaction, record: list[str]) -> bool:
        """Reverse a filing or a withdrawal, unless someone has decided on it since."""
        status, id = record
        row = rows.PROPOSALS.get(tx, id)
        if row is None or row.status != status:
            return False
        if status == rows.PENDING:
            rows.delete(tx, row)
        elif rows.is_known(tx, row.signature):
            return False
        else:
            rows.set_status(tx, row, rows.PENDING)
        return True

    def _withdraw(self, tx: Transaction, row: ProposalRow, reason: str) -> Change:
        rows.set_status(tx, row, rows.WITHDRAWN)
        return Change(
            "withdrawn", next(iter(rows.evidence(tx, row)), ""), reason, [rows.WITHDRAWN, row.id]
        )


def _stored(confidence: float) -> int:
    return round(min(confidence, 1) * rows.CERTAIN)


def _require_status(row: ProposalRow, verb: str, *allowed: str) -> None:
    if row.status not in allowed:
        raise FailedPrecondition(
            f"Proposal {row.id} is {row.status}; only one that is {' or '.join(allowed)} can be "
            f"{verb}.",
            "WRONG_STATUS",
        )


def _decide(tx: Transaction, row: ProposalRow, status: str, undo: str = "") -> ProposalRow:
    tx.insert("proposal_decisions", proposal=row.seq, status=status, agent=tx.agent, at=tx.now)
    return rows.set_status(tx, row, status, undo)

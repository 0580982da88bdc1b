"""The SQL of proposals."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View

PENDING, APPROVED, REJECTED, REVERTED, WITHDRAWN = STATUSES = (
    "pending",
    "approved",
    "rejected",
    "reverted",
    "withdrawn",
)
# A confidence of 1, as it is stored.
CERTAIN = 1_000_000

_ROWS_AT_ONCE = 100


class ProposalRow(NamedTuple):
    """A proposal, as it is stored."""

    seq: int
    namespace: str
    id: str
    kind: str
    signature: str
    status: str
    confidence: int
    summary: str
    plan: str
    undo: str
    created_at: int
    changed_at: int


PROPOSALS = Table("proposals", ProposalRow, "proposal")


def latest_for(view: View, signature: str) -> ProposalRow | None:
    return PROPOSALS.first(view, "signature = :signature ORDER BY seq DESC", signature=signature)


def is_known(view: View, signature: str) -> bool:
    condition = "signature = :signature AND status != 'withdrawn'"
    return PROPOSALS.first(view, condition, signature=signature) is not None


def ranked(
    view: View, status: str, before: tuple[int, int] = (CERTAIN + 1, 0)
) -> Iterator[ProposalRow]:
    return PROPOSALS.select(
        view,
        "status = :status AND (confidence, seq) < (:confidence, :seq) "
        "ORDER BY confidence DESC, seq DESC",
        status=status,
        confidence=before[0],
        seq=before[1],
    )


def count_pending(view: View) -> int:
    sql = "SELECT count(*) FROM proposals WHERE namespace = :namespace AND status = 'pending'"
    return int(view.value(sql))


def least_confident(view: View) -> ProposalRow | None:
    """The weakest pending proposal that has evidence. One without is a caller's, and stays."""
    inferred = "EXISTS (SELECT 1 FROM proposal_evidence WHERE proposal = seq)"
    return PROPOSALS.first(
        view, f"status = 'pending' AND {inferred} ORDER BY confidence, seq LIMIT 1"
    )


def evidence(view: View, row: ProposalRow) -> list[str]:
    sql = "SELECT subject FROM proposal_evidence WHERE proposal = :seq ORDER BY rowid"
    return view.column(sql, seq=row.seq)


def cite(tx: Transaction, seq: int, subjects: Iterable[str]) -> None:
    tx.execute("DELETE FROM proposal_evidence WHERE proposal = :seq", seq=seq)
    for subject in subjects:
        tx.insert("proposal_evidence", proposal=seq, subject=subject)


def latest_decisions(view: View, limit: int) -> list[tuple[str, str, str, str, str, int]]:
    """Newest first: the proposal's id, kind and summary, then the status, agent and time."""
    return view.rows(
        "SELECT p.id, p.kind, p.summary, d.status, d.agent, d.at FROM proposals p "
        "CROSS JOIN proposal_decisions d ON d.proposal = p.seq WHERE p.namespace = :namespace "
        "ORDER BY d.rowid DESC LIMIT :limit",
        limit=limit,
    )


def decisions(view: View, row: ProposalRow) -> list[tuple[str, str, int]]:
    sql = "SELECT status, agent, at FROM proposal_decisions WHERE proposal = :seq ORDER BY rowid"
    return view.rows(sql, seq=row.seq)


def set_status(tx: Transaction, row: ProposalRow, status: str, undo: str = "") -> ProposalRow:
    tx.update("proposals", row.seq, status=status, undo=undo, changed_at=tx.now)
    tx.emit(f"proposal.{status}", row.id)
    return row._replace(status=status, undo=undo)


def delete(tx: Transaction, row: ProposalRow) -> None:
    tx.execute("DELETE FROM proposals WHERE seq = :seq", seq=row.seq)
    tx.emit("proposal.removed", row.id)


def erase_citing(tx: Transaction, subject: str) -> bool:
    condition = "seq IN (SELECT proposal FROM proposal_evidence WHERE subject = :subject)"
    citing = list(PROPOSALS.select(tx, condition, subject=subject))
    for row in citing:
        delete(tx, row)
    return bool(citing)


def prune(tx: Transaction, withdrawn_before: int, most_closed: int) -> int:
    """Remove some that were withdrawn long ago, or are past a namespace's number of closed ones."""
    return tx.execute(
        "DELETE FROM proposals WHERE seq IN (SELECT seq FROM ("
        "  SELECT seq, status, changed_at, row_number() OVER ("
        "    PARTITION BY namespace ORDER BY status = 'withdrawn', changed_at DESC) AS place"
        "  FROM proposals WHERE status != 'pending'"
        ") WHERE place > :most OR (status = 'withdrawn' AND changed_at < :before) LIMIT :limit)",
        most=most_closed,
        before=withdrawn_before,
        limit=_ROWS_AT_ONCE,
    )

"""The SQL of proposals."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from hypnod.errors import NotFound
from hypnod_daemon.engine.store.transaction import Transaction, View, only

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


class Row(NamedTuple):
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


def select(view: View, condition: str, /, **values: Any) -> Iterator[Row]:
    sql = f"SELECT * FROM proposals WHERE namespace = :namespace AND {condition}"
    return map(Row._make, view.scan(sql, **values))


def by_id(view: View, id: str) -> Row | None:
    return only(select(view, "id = :id", id=id))


def require(view: View, id: str) -> Row:
    if row := by_id(view, id):
        return row
    raise NotFound(f"There is no proposal {id!r} in {view.namespace!r}.", "NO_PROPOSAL")


def is_known(view: View, signature: str) -> bool:
    condition = "signature = :signature AND status != 'withdrawn'"
    return bool(list(select(view, condition, signature=signature)))


def ranked(view: View, status: str, before: tuple[int, int] = (CERTAIN + 1, 0)) -> Iterator[Row]:
    return select(
        view,
        "status = :status AND (confidence, seq) < (:confidence, :seq) "
        "ORDER BY confidence DESC, seq DESC",
        status=status,
        confidence=before[0],
        seq=before[1],
    )


def last_place(view: View, places: int) -> Row | None:
    """The least confident pending proposal, if there are at least `places`."""
    condition = "status = 'pending' ORDER BY confidence DESC, seq DESC LIMIT 1 OFFSET :skip"
    return only(select(view, condition, skip=places - 1))


def evidence(view: View, row: Row) -> list[str]:
    sql = "SELECT subject FROM proposal_evidence WHERE proposal = :seq ORDER BY rowid"
    return view.column(sql, seq=row.seq)


def decisions(view: View, row: Row) -> list[tuple[str, str, int]]:
    sql = "SELECT status, agent, at FROM proposal_decisions WHERE proposal = :seq ORDER BY rowid"
    return view.rows(sql, seq=row.seq)


def set_status(tx: Transaction, row: Row, status: str, undo: str = "") -> Row:
    tx.update("proposals", row.seq, status=status, undo=undo, changed_at=tx.now)
    tx.emit(f"proposal.{status}", row.id)
    return row._replace(status=status, undo=undo)


def delete(tx: Transaction, row: Row) -> None:
    tx.execute("DELETE FROM proposals WHERE seq = :seq", seq=row.seq)
    tx.emit("proposal.removed", row.id)


def erase_citing(tx: Transaction, subject: str) -> bool:
    condition = "seq IN (SELECT proposal FROM proposal_evidence WHERE subject = :subject)"
    citing = list(select(tx, condition, subject=subject))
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

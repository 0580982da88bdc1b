"""Counts a namespace's active days: the UTC days on which a client remembered or recalled."""

from __future__ import annotations

from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.store.transaction import Transaction, View


def today(view: View) -> int:
    return view.value("SELECT active_days FROM activity WHERE namespace = :namespace") or 0


def start(tx: Transaction) -> int:
    """Note a write, and return today's number."""
    day: int = tx.value(
        "INSERT INTO activity VALUES (:namespace, 1, :now) ON CONFLICT DO UPDATE "
        f"SET active_days = active_days + (last_at / {DAY} != :now / {DAY}), last_at = :now "
        "RETURNING active_days"
    )
    return day


def ensure_started(tx: Transaction) -> int:
    """Today's number, for what comes from elsewhere and so makes no day active here."""
    return today(tx) or start(tx)


def note(tx: Transaction) -> None:
    """Note a recall. It leaves no trace of a namespace that has never had a memory."""
    if today(tx):
        start(tx)


def latest(view: View) -> dict[str, int]:
    """When a client was last active in each namespace."""
    return dict(view.rows("SELECT namespace, last_at FROM activity"))

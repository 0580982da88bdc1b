"""The SQL of sessions."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from hypnod._contract.errors import FailedPrecondition
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.style import Fingerprint

ENDED = "session.ended"
POSITIVE, NEUTRAL, NEGATIVE = FEEDBACK = ("positive", "neutral", "negative")


class Session(NamedTuple):
    """An agent's session of work, as it is stored."""

    seq: int
    namespace: str
    id: str
    agent: str
    branch: str
    model: str
    provider: str
    model_name: str
    parent: str
    domain: str
    nature: str
    complexity: str
    started_at: int
    ended_at: int | None
    last_at: int
    last_day: int
    pending: str
    input_tokens: int | None
    output_tokens: int | None
    tests_passing: bool | None
    compliance: float | None
    reverts: int | None
    reworks: int | None
    feedback: str
    tasks: int
    fingerprint: str
    exception: str
    promoted: bool
    title: str

    @property
    def has_outcome(self) -> bool:
        parts = (
            self.tests_passing,
            self.compliance,
            self.reverts,
            self.reworks,
            self.feedback or None,
        )
        return any(part is not None for part in parts)

    @property
    def succeeded(self) -> bool | None:
        return None if self.tests_passing is None else bool(self.tests_passing and not self.reverts)

    @property
    def efficiency(self) -> float | None:
        return (
            1000 * self.tasks / self.output_tokens if self.output_tokens and self.ended_at else None
        )

    @property
    def figures(self) -> Fingerprint | None:
        return Fingerprint(*json.loads(self.fingerprint)) if self.fingerprint else None


SESSIONS = Table("sessions", Session, "session")


def completed(view: View, limit: int) -> list[Session]:
    """The latest sessions that have ended, oldest first."""
    condition = "ended_at IS NOT NULL ORDER BY ended_at DESC, seq DESC LIMIT :limit"
    return list(SESSIONS.select(view, condition, limit=limit))[::-1]


def last_started_first(view: View, before: tuple[int, int]) -> Iterator[Session]:
    condition = "(started_at, seq) < (:at, :seq) ORDER BY started_at DESC, seq DESC"
    return SESSIONS.select(view, condition, at=before[0], seq=before[1])


def update(tx: Transaction, session: Session, **changes: Any) -> Session:
    """Change a session's columns, and note that it is active now, or at a given `last_at`."""
    changes = {"last_at": tx.now, "last_day": active_days.start(tx)} | changes
    tx.update("sessions", session.seq, **changes)
    return session._replace(**changes)


def in_use(tx: Transaction, id: str) -> Session:
    """Get a session for writing, and mark it active. Raises if it has ended."""
    session = SESSIONS.require(tx, id)
    if session.ended_at is not None:
        raise FailedPrecondition(
            f"Session {id} has ended. Start it again by its id to go on.", "SESSION_ENDED"
        )
    return update(tx, session)


def count_end(tx: Transaction) -> int:
    sql = (
        "INSERT INTO session_ends VALUES (:namespace, 1) ON CONFLICT DO UPDATE SET count = "
        "count + 1"
    )
    return int(tx.value(f"{sql} RETURNING count"))

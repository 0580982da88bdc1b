"""What follows a session's end: a checkpoint, and now and then some pruning."""

from __future__ import annotations

import json
from collections.abc import Sequence

from hypnod_daemon.engine.jobs.hooks import Hook
from hypnod_daemon.engine.store import active_days, namespaces
from hypnod_daemon.engine.store.event_log import EventRow
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.sessions import rows
from hypnod_daemon.subjects.sessions.settings import SessionSettings
from hypnod_daemon.subjects.style import Records

_NO_WORK = "pending IN ('', '[]') AND NOT EXISTS (SELECT 1 FROM work WHERE {} = {}.seq)"
# The event's prefix, the table, its id, and which rows are old and hold nothing that was told.
_OLD = (
    ("session", "sessions", "id", f"last_day < :day AND {_NO_WORK.format('session', 'sessions')}"),
    (
        "branch",
        "branches",
        "name",
        f"updated_day < :day AND archived AND {_NO_WORK.format('branch', 'branches')}",
    ),
    ("workflow", "workflows", "id", "updated_day < :day AND status != 'active'"),
)
_ROWS_AT_ONCE = 10


class Upkeep:
    """The hook that checkpoints the database after a session, and prunes now and then."""

    def __init__(self, store: Store, detections: Records, settings: SessionSettings) -> None:
        self._store = store
        self._detections = detections
        self._settings = settings

    def hook(self) -> Hook:
        return Hook("sessions", (rows.ENDED,), self._follow, self._rebuild)

    async def _follow(self, events: Sequence[EventRow]) -> None:
        every = self._settings.prune_every
        for namespace in {
            e.namespace for e in events if json.loads(e.payload)["number"] % every == 0
        }:
            await self._prune(namespace)
        await self._store.checkpoint()  # If a reader is in the way, the next end has its turn.

    async def _rebuild(self) -> None:
        for namespace in await self._store.read(
            EVERYWHERE, lambda view: list(namespaces.names(view))
        ):
            await self._prune(namespace)

    async def _prune(self, namespace: str) -> None:
        for prune in (self._detections.prune, self._prune_some):
            while await self._store.write(namespace, prune):
                pass

    def _prune_some(self, tx: Transaction) -> int:
        day, removed = active_days.today(tx) - self._settings.prune_after_days, 0
        for event, table, id, is_old in _OLD:
            sql = (
                f"SELECT seq, {id} FROM {table} WHERE namespace = :namespace AND {is_old} "
                "LIMIT :limit"
            )
            for seq, subject in tx.rows(sql, day=day, limit=_ROWS_AT_ONCE):
                tx.delete(table, seq)
                tx.emit(f"{event}.pruned", subject)
                removed += 1
        return removed

"""Decides when a namespace sleeps by itself."""

from __future__ import annotations

import asyncio
from functools import partial

from hypnod._contract.errors import NotFound
from hypnod_daemon.engine.clock import DAY, MINUTE
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.sleeper import SLEPT_AT, Sleeper, SleepSettings
from hypnod_daemon.engine.sleep.steps import UNFINISHED_AT
from hypnod_daemon.engine.store import active_days, namespaces
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction, View

# The first activity that the schedule saw after the last sleep.
_AWAKE_SINCE = "awake_since"


class Schedule:
    """Starts a cycle of sleep for each namespace that is due one."""

    def __init__(
        self, store: Store, sleeper: Sleeper, settings: SleepSettings, *, test_clock: bool
    ) -> None:
        self._store = store
        self._sleeper = sleeper
        self._idle = int(settings.idle_minutes * MINUTE)
        self.is_on = not test_clock if settings.scheduled is None else settings.scheduled

    def next_sleep(self, view: View) -> int | None:
        """When the namespace will sleep if it stays idle, or None if it has nothing new."""
        return self._timetable(view)[0].get(view.namespace) if self.is_on else None

    def _timetable(self, view: View) -> tuple[dict[str, int], dict[str, int]]:
        """When each namespace with new activity is due; and those that have only just woken."""
        slept, awake = journal.marks(view, SLEPT_AT), journal.marks(view, _AWAKE_SINCE)
        due, woken = {}, {}
        for namespace, active_at in active_days.latest(view).items():
            slept_at = slept.get(namespace, 0)
            # A sleep in the future means that the clock was set back, and says nothing.
            if active_at > slept_at or slept_at > view.now:
                since = awake.get(namespace, 0)
                if since <= slept_at <= view.now:
                    since = woken[namespace] = active_at
                # One that is never idle sleeps when its active day ends.
                due[namespace] = min(active_at + self._idle, (since // DAY + 1) * DAY)
        for namespace, left_at in journal.marks(view, UNFINISHED_AT).items():
            if left_at >= slept.get(namespace, 0):
                due.setdefault(namespace, left_at + self._idle)
        return due, woken

    async def run_due(self) -> bool:
        """Return whether any namespace slept. One that fails does not keep the others awake."""
        due, woken = await self._store.read(EVERYWHERE, self._timetable)
        now = self._store.clock.now()
        ready = sorted((name for name in due if due[name] <= now), key=due.__getitem__)
        for namespace in woken.keys() - set(ready):
            await self._store.write(namespace, partial(_note_awake, woken[namespace]))
        failures = []
        for namespace in ready:
            if self._store.peek(namespace, namespaces.exists):
                cycle = self._sleeper.cycle(namespace, new_id(self._store.clock.now()), "schedule")
                try:
                    await asyncio.shield(cycle)
                except NotFound:
                    continue  # It was erased meanwhile.
                except Exception as failure:
                    failures.append(failure)
        if failures:
            raise failures[0]
        return bool(ready)


def _note_awake(since: int, tx: Transaction) -> None:
    if namespaces.exists(tx):
        journal.set_mark(tx, _AWAKE_SINCE, since)

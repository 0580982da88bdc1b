"""The hook bus: named subscribers inside the daemon, each with a durable cursor on the log."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import structlog

from hypnod._contract.errors import NotFound
from hypnod_daemon.engine.health import describe
from hypnod_daemon.engine.store import event_log
from hypnod_daemon.engine.store.event_log import EventRow
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Changes, Transaction, View

log = structlog.get_logger()

STRIKES = 3

_BATCH = 500
# Events gather for this long, so that a stream of writes does not pay a cursor's commit for each.
_GATHER_SECONDS = 1
_RETRY_SECONDS = 5


@dataclass
class Hook:
    """A named subscriber to some types of event."""

    name: str
    types: tuple[str, ...]
    # Gets events in order, each at least once: after a crash or a failure, a batch comes again.
    handle: Callable[[Sequence[EventRow]], Awaitable[None]]
    # Called in place of events that were pruned while the hook was disabled.
    rebuild: Callable[[], Awaitable[None]]
    news: asyncio.Event = field(default_factory=asyncio.Event)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class HookRow(NamedTuple):
    """A hook's stored state: how far it has read the log, and how it has failed."""

    name: str
    cursor: int = 0
    strikes: int = 0
    error: str = ""

    @property
    def enabled(self) -> bool:
        return self.strikes < STRIKES


class HookBus:
    """Delivers the log's events to each hook, and keeps track of their failures."""

    def __init__(self, store: Store, hooks: Mapping[str, Hook]) -> None:
        self._store = store
        self.hooks = hooks
        self._catching_up: set[asyncio.Task[bool]] = set()
        store.listen(self._notice)

    @property
    def background(self) -> list[tuple[str, Callable[[], Awaitable[None]]]]:
        return [(f"the hook {name}", partial(self._follow, name)) for name in self.hooks]

    async def start(self) -> None:
        """A hook that is new to this file starts from the present."""

        def enrol(tx: Transaction) -> None:
            for name in self.hooks:
                sql = "INSERT OR IGNORE INTO hooks (name, cursor) VALUES (:name, :head)"
                tx.execute(sql, name=name, head=event_log.head(tx))

        await self._store.write(EVERYWHERE, enrol)

    def state(self, view: View, name: str) -> HookRow:
        if name not in self.hooks:
            known = ", ".join(self.hooks)
            raise NotFound(f"There is no hook {name!r}. There are {known}.", "NO_HOOK")
        return HookRow(*view.row("SELECT * FROM hooks WHERE name = :name", name=name) or (name,))

    def problems(self, view: View) -> list[str]:
        return [
            f"The hook {row.name} is failing: {row.error}"
            if row.enabled
            else f"The hook {row.name} is disabled after {STRIKES} failures: {row.error} Once that "
            f"is fixed, run `hypnoctl jobs enable-hook {row.name}`."
            for row in (self.state(view, name) for name in self.hooks)
            if row.strikes
        ]

    async def enable(self, name: str) -> None:
        await self._store.write(
            EVERYWHERE, lambda tx: _save(tx, self.state(tx, name)._replace(strikes=0, error=""))
        )
        await self.catch_up(name)
        self.hooks[name].news.set()

    async def settle(self, event_type: str, seconds: float) -> None:
        """Give the hooks that want a type of event a while to catch up."""
        tasks = {
            asyncio.ensure_future(self.catch_up(name))
            for name, hook in self.hooks.items()
            if event_log.matches(event_type, hook.types)
        }
        for task in tasks:
            self._catching_up.add(task)
            task.add_done_callback(self._caught_up)
        await asyncio.wait(tasks, timeout=seconds)

    def _caught_up(self, task: asyncio.Task[bool]) -> None:
        self._catching_up.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.warning("hook could not catch up", cause=describe(error))

    async def catch_up(self, name: str) -> bool:
        """Hand a hook all that has happened so far. False if it failed."""
        hook, goal = self.hooks[name], self._store.revision
        async with hook.lock:
            row = self._store.peek(EVERYWHERE, lambda view: self.state(view, name))
            while row.enabled and row.cursor < goal:
                row = await self._deliver(hook, row)
                await self._store.write(EVERYWHERE, partial(_save, row=row))
                if row.strikes:
                    return False
        return True

    async def _deliver(self, hook: Hook, row: HookRow) -> HookRow:
        def read(view: View) -> tuple[list[EventRow] | None, int]:
            if row.cursor < event_log.pruned_anywhere(view):
                return None, event_log.head(view)
            events = event_log.read_everywhere(view, row.cursor, _BATCH)
            return events, events[-1].revision

        events, cursor = await self._store.read(EVERYWHERE, read)
        try:
            if events is None:
                await hook.rebuild()
            elif wanted := [event for event in events if event_log.matches(event.type, hook.types)]:
                await hook.handle(wanted)
        except Exception as failure:
            row = row._replace(strikes=row.strikes + 1, error=describe(failure))
            log.warning("hook failed", hook=hook.name, strikes=row.strikes, cause=row.error)
            return row
        return HookRow(hook.name, cursor)

    async def _follow(self, name: str) -> None:
        hook = self.hooks[name]
        hook.news.clear()
        if await self.catch_up(name):
            await hook.news.wait()
            await asyncio.sleep(_GATHER_SECONDS)
        else:
            await asyncio.sleep(_RETRY_SECONDS)

    def _notice(self, changes: Changes) -> None:
        if changes.revision:
            for hook in self.hooks.values():
                hook.news.set()


def _save(tx: Transaction, row: HookRow) -> None:
    tx.connection.execute("REPLACE INTO hooks VALUES (?, ?, ?, ?)", row)

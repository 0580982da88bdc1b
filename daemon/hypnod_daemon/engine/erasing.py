"""Carries a deletion through to every copy: the write-ahead log, backups, reports and the spool."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import structlog

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.paths import Paths
from hypnod_daemon.engine.store import backup, erasures, event_log, migrations, namespaces
from hypnod_daemon.engine.store.erasures import Erasers, Erasure
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import DAEMON, Transaction
from hypnod_daemon.engine.subject import NamespaceTask

log = structlog.get_logger()

T = TypeVar("T")

# Large backups take longer than a caller will wait, and are then finished in the background.
_BACKUP_SECONDS = 10
# Deletions that nobody waits for are gathered for this long.
_GATHER_SECONDS = 2


class Erasing:
    """Runs the writes that delete, and removes what they leave outside the tables."""

    def __init__(
        self, store: Store, paths: Paths, erasers: Erasers, afterwards: Sequence[NamespaceTask]
    ) -> None:
        self._store = store
        self._paths = paths
        self._afterwards = afterwards
        self._is_due = asyncio.Event()
        self._is_due.set()  # A crash may have left some half done.
        self.erasers = erasers
        # Held by whatever makes, changes or removes a backup.
        self.backups_lock = asyncio.Lock()

    async def run(self, namespace: str, write: Callable[[], Awaitable[T]], *, wait: bool) -> T:
        """Commit a deletion, also on a full disk. If `wait` is on, return when it is gone."""

        async def erase() -> T:
            result = await self._store.with_reserve(write)
            if wait:
                await self.remove_traces(namespace)
            else:
                self._is_due.set()
            return result

        return await asyncio.shield(erase())  # A caller that hangs up must not leave it half done.

    async def remove_traces(self, namespace: str) -> None:
        """Finish the erasures that have been committed."""
        cleaning = asyncio.ensure_future(self._clean_backups())
        await asyncio.wait([cleaning], timeout=_BACKUP_SECONDS)
        cleaning.add_done_callback(asyncio.Task.exception)
        if not cleaning.done() or cleaning.exception():
            self._is_due.set()  # The background finishes it, or reports why it cannot.
        await self._store.with_reserve(self._store.scrub)
        for step in self._afterwards:
            await self._store.with_reserve(partial(step, namespace))

    async def keep_finishing(self) -> None:
        """Wait for erasures that no caller waits for, and finish them in one round."""
        await self._is_due.wait()
        await asyncio.sleep(_GATHER_SECONDS)
        self._is_due.clear()
        try:
            await self.finish()
        except BaseException:
            self._is_due.set()
            raise

    async def finish(self) -> None:
        """Carry the erasures that are waiting to the backups."""
        if await self._clean_backups():
            await self._store.checkpoint()

    async def _clean_backups(self) -> bool:
        """Return whether any erasure was waiting."""

        async def clean() -> None:
            for file in sorted(self._paths.backups.glob("*.db")):
                await asyncio.to_thread(self._clean, file, waiting)
            settle = partial(erasures.settle, home=self._paths.home, erasures=waiting)
            await self._store.write(EVERYWHERE, settle)

        async with self.backups_lock:
            if waiting := await self._store.read(EVERYWHERE, erasures.waiting):
                await self._store.with_reserve(clean)
        return bool(waiting)

    def _clean(self, file: Path, waiting: list[Erasure]) -> None:
        now, schemas = self._store.clock.now(), self._store.schemas
        if not backup.may_hold(
            file, lambda view: any(erasures.is_held(view, each, self.erasers) for each in waiting)
        ):
            return
        opened = partial(migrations.open_current, file, schemas, None, now)
        try:
            with backup.editing(file, opened) as connection:
                tx = Transaction(connection, EVERYWHERE, now, DAEMON)
                head = event_log.head(tx)
                erasures.repeat(tx, waiting, self.erasers)
                _rewind_log(tx, head)
        except FailedPrecondition as error:
            if error.reason not in ("FILE_DAMAGED", "FILE_FOREIGN", "FILE_NEWER"):
                raise
            log.warning("a backup cannot be cleaned", file=file.name, reason=error.reason)


def _rewind_log(tx: Transaction, head: int) -> None:
    """The revisions after a backup's last belong to the live history."""
    tx.execute("DELETE FROM events WHERE revision > :head", head=head)
    tx.execute(
        "INSERT OR IGNORE INTO events VALUES (:head, :nobody, '', '', :agent, :now, '', '')",
        head=head,
        nobody=namespaces.tombstone(""),
        agent=DAEMON,
    )

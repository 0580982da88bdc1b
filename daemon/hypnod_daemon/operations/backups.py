"""Backups on request, the daily one, and the expiry of all that are automatic."""

from __future__ import annotations

import asyncio
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from hypnod._contract.errors import FailedPrecondition, InvalidArgument
from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.config import between
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.jobs.scheduler import Job
from hypnod_daemon.engine.store import backup, horizon
from hypnod_daemon.engine.store.connections import open_reader
from hypnod_daemon.engine.store.store import EVERYWHERE

_DAILY = "daily"


@dataclass(frozen=True)
class BackupSettings:
    """The settings under [backups]."""

    keep_count: int = between(0, 10_000, default=7)
    keep_days: float = 30


class Backups:
    """Makes backups, and deletes the automatic ones that have expired."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._settings = engine.config.section("backups", BackupSettings())
        self._lock = engine.erasing.backups_lock

    def jobs(self) -> list[Job]:
        """The daily backup, unless the settings turn it off."""
        return [Job("backup", DAY, self._daily)] if self._settings.keep_count else []

    async def write_to(self, path: str) -> int:
        """Write a backup to a path, and return its size in bytes."""
        target = Path(path)
        if not target.is_absolute():
            raise InvalidArgument("path must be absolute.", "RELATIVE_PATH")
        try:
            if target.exists() and not backup.is_sealed(target):
                raise FailedPrecondition(
                    f"{target} exists, and is not a backup. Name a new file.", "FILE_EXISTS"
                )
            if target.resolve().parent == self._engine.paths.home.resolve():
                raise InvalidArgument(
                    "A backup cannot go into the home itself. Try its backups/.", "BAD_VALUE"
                )
            await self._engine.prepare_to_copy()
            await asyncio.shield(self._copy(target))
            return target.stat().st_size
        except OSError as error:
            raise FailedPrecondition(
                f"Cannot write {target}: {error.strerror}.", "STORAGE_FAILED"
            ) from error

    async def _copy(self, target: Path) -> None:
        def copy() -> None:
            with closing(open_reader(self._engine.store.path)) as reader:
                backup.copy(reader, target)

        async with self._lock:
            await asyncio.to_thread(copy)

    async def _daily(self) -> bool:
        store = self._engine.store
        first_write = store.peek(
            EVERYWHERE, lambda view: view.value("SELECT min(created_at) FROM namespaces")
        )
        now, copies = store.clock.now(), backup.automatic(self._engine.paths.backups)
        latest = max(
            (c.made_at for c in copies if c.label == _DAILY and c.made_at <= now), default=0
        )
        if first_write is None or 0 <= now - first_write < DAY:
            return False
        job = store.peek(EVERYWHERE, lambda view: self._engine.scheduler.state(view, "backup"))
        if (job.last_run_at or 0) > now and now - latest < DAY:
            return True  # The clock has come back to a day that has its backup.
        await asyncio.shield(
            self._copy(backup.path_for(self._engine.paths.backups, _DAILY, store.clock.now()))
        )
        await self.expire()
        return True

    async def expire(self) -> None:
        """Daily backups are kept by count, so that neither a pause nor a wrong clock takes them."""
        store, most = self._engine.store, self._settings.keep_count
        now, trusted = store.peek(EVERYWHERE, lambda view: (view.now, horizon.trusted_now(view)))
        before = trusted - int(self._settings.keep_days * DAY)
        async with self._lock:
            copies = backup.automatic(self._engine.paths.backups)
            counted = [each for each in copies if each.label == _DAILY and most]
            # Those from a time that has not come were made under a wrong clock, and go first.
            counted.sort(key=lambda each: each.made_at <= now)
            # While a jump is in doubt, the backups from before it stay beside the new ones.
            earlier = [each for each in counted if each.made_at <= trusted < now]
            kept = counted[-most:] + earlier[-most:]
            for each in copies:
                if each not in kept and (each in counted or each.made_at < before):
                    backup.remove(each.path)
            backup.remove_litter(self._engine.paths.backups)

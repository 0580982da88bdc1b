"""Backups on request, the daily one, and the expiry of all that are automatic."""

from __future__ import annotations

import asyncio
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from hypnod.errors import FailedPrecondition, InvalidArgument
from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.config import between
from hypnod_daemon.engine.jobs.scheduler import Job
from hypnod_daemon.engine.store import backup
from hypnod_daemon.engine.store.connections import open_reader
from hypnod_daemon.engine.store.store import EVERYWHERE
from hypnod_daemon.engine.subject import Engine

_DAILY = "daily"


@dataclass(frozen=True)
class BackupSettings:
    keep_count: int = between(0, 10_000, default=7)
    keep_days: float = 30


class Backups:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._settings = engine.config.section("backups", BackupSettings())
        self._lock = asyncio.Lock()
        engine.housekeeping.add(self._expire)
        if self._settings.keep_count:
            engine.scheduler.add(Job("backup", DAY, self._daily))

    async def write_to(self, path: str) -> int:
        """Return its size."""
        target = Path(path)
        if not target.is_absolute():
            raise InvalidArgument("path must be absolute.", "RELATIVE_PATH")
        try:
            if target.exists() and not backup.is_sealed(target):
                raise FailedPrecondition(
                    f"{target} exists, and is not a backup. Name a new file.", "FILE_EXISTS"
                )
            if target.resolve().parent == self._engine.places.home.resolve():
                raise InvalidArgument(
                    "A backup cannot go into the home itself. Try its backups/.", "BAD_VALUE"
                )
            await self._engine.settle()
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
        if first_write is None or 0 <= store.clock.now() - first_write < DAY:
            return False
        await asyncio.shield(
            self._copy(backup.path_for(self._engine.places.backups, _DAILY, store.clock.now()))
        )
        await self._expire()
        return True

    async def _expire(self) -> None:
        """The latest daily one stays however old it is, for a daemon that was long stopped."""
        before = self._engine.clock.now() - int(self._settings.keep_days * DAY)
        async with self._lock:
            copies = backup.automatic(self._engine.places.backups)
            daily = [each for each in copies if each.label == _DAILY]
            kept = daily[-self._settings.keep_count :] if self._settings.keep_count else daily
            for each in copies:
                is_old = each.made_at < before and not (
                    self._settings.keep_count and each in daily[-1:]
                )
                if is_old or (each in daily and each not in kept):
                    backup.remove(each.path)
            for litter in self._engine.places.backups.glob("*.partial*"):
                litter.unlink()

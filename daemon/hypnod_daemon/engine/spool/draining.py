"""Applies what clients have left under spool/: each line once, in its client's order."""

from __future__ import annotations

import asyncio
import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from google.protobuf import json_format

from hypnod._contract import spool_files
from hypnod._contract.errors import Error, InvalidArgument
from hypnod._contract.fields import is_spoolable
from hypnod._contract.namespaces import DEFAULT_NAMESPACE
from hypnod._contract.paths import Paths
from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.dispatch import Dispatcher
from hypnod_daemon.engine.health import describe
from hypnod_daemon.engine.rpc.calls import Spooled
from hypnod_daemon.engine.rpc.validation import EARLIEST, is_name
from hypnod_daemon.engine.spool import refusals
from hypnod_daemon.engine.store import namespaces
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction

_LOOK_SECONDS = 0.2
_CLIENTS_AT_ONCE = 32
_CURSOR_DAYS = 30
# These say nothing against the write, which is tried again.
_PASSING = {"DISK_FULL", "QUEUE_FULL", "STOPPING", "STORAGE_FAILED", "FILE_LOCKED", "FILE_DAMAGED"}


@dataclass(frozen=True)
class SpoolSettings:
    """The settings under [spool]."""

    # Clients read this themselves.
    max_mib: float = spool_files.DEFAULT_MAX_MIB


class Spool:
    """Applies the writes that clients have left in spool files."""

    def __init__(self, store: Store, dispatcher: Dispatcher, paths: Paths) -> None:
        self._store = store
        self._dispatcher = dispatcher
        self._home = paths.home
        self._folder = paths.spool
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._turns = asyncio.Semaphore(_CLIENTS_AT_ONCE)

    async def keep_draining(self) -> None:
        await self.drain()
        await asyncio.sleep(_LOOK_SECONDS)

    async def catch_up(self, seconds: float) -> None:
        """Drain the spool for at most some seconds, so that a read sees what was spooled."""
        drained = asyncio.ensure_future(self.drain())
        # `keep_draining` meets the same error, and reports it.
        drained.add_done_callback(lambda _: drained.cancelled() or drained.exception())
        await asyncio.wait([drained], timeout=seconds)

    async def drain(self) -> None:
        """Apply each client's files in order, and all clients at once to share commits."""
        work = (self._drain_client(files) for files in spool_files.by_client(self._folder))
        for result in await asyncio.gather(*work, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result

    async def _drain_client(self, files: list[Path]) -> None:
        async with self._turns:
            for file in files:
                is_finished = spool_files.is_finished(file)
                while lines := spool_files.read_lines(file, offset := self.cursor(file.name)[0]):
                    await self.apply(file.name, offset, lines)
                if not is_finished:
                    return  # Its client is still at it, so a later file has later writes.
                file.unlink(missing_ok=True)

    def cursor(self, file: str) -> tuple[int, int]:
        """How far a spool file has been applied, in bytes, and how many writes were refused."""
        sql = "SELECT offset, refused FROM spool_cursors WHERE file = :file"
        return self._store.peek(EVERYWHERE, lambda view: view.row(sql, file=file)) or (0, 0)

    async def apply(self, file: str, offset: int, lines: bytes) -> None:
        # Shielded, since a write that is under way must be waited for before the lock is let go.
        await asyncio.shield(self._apply(file, offset, lines))

    async def _apply(self, file: str, offset: int, lines: bytes) -> None:
        async with self._locks.setdefault(file, asyncio.Lock()):
            done, erased = self.cursor(file)[0], namespaces.erased_at(self._home)
            for line in lines.split(b"\n")[:-1]:
                offset += len(line) + 1
                if offset > done and line.strip():
                    await self._apply_line(file, offset, line, erased)
            await self._reach(file, offset)

    async def _apply_line(
        self, file: str, end: int, line: bytes, erased: Mapping[str, int]
    ) -> None:
        namespace, at = DEFAULT_NAMESPACE, self._store.clock.now()
        try:
            entry = _entry_of(line)
            namespace, at = entry["request"].get("namespace") or namespace, min(entry["at"], at)
            # A client's clock is the real one, whatever this daemon's is.
            by_our_clock = entry["at"] + self._store.clock.now() - time.time_ns() // 1000
            if by_our_clock <= erased.get(namespaces.tombstone(namespace), -math.inf):
                return
            await self._answer(entry, Spooled(at, by_our_clock, partial(_move, file, end)))
        except Exception as error:
            if isinstance(error, Error) and error.reason in _PASSING:
                raise
            refusal = {"at": at, "reason": describe(error), "line": line.decode(errors="replace")}
            await self._store.write(namespace, partial(_set_aside, file, end, refusal))

    async def _answer(self, entry: Any, spooled: Spooled) -> None:
        method = self._dispatcher.methods.get(entry["rpc"])
        if not (method and is_spoolable(method.descriptor)):
            raise InvalidArgument(f"The spool does not take {entry['rpc'][:50]!r}.", "BAD_VALUE")
        try:
            request = json_format.ParseDict(entry["request"], method.request_type())
        # protobuf raises SystemError for half a character in a field's name.
        except (json_format.ParseError, TypeError, ValueError, SystemError) as error:
            raise InvalidArgument(
                f"It is not a {entry['rpc']} request: {str(error)[:200]}", "BAD_VALUE"
            ) from None
        await self._dispatcher.call(request, spooled)

    async def _reach(self, file: str, offset: int) -> None:
        if self.cursor(file)[0] < offset:
            await self._store.write(EVERYWHERE, partial(_move, file, offset))

    async def scrub(self, _namespace: str) -> None:
        """Blank what has been applied in the files that their clients still hold open."""
        await self.drain()
        for files in spool_files.by_client(self._folder):
            for file in files:
                spool_files.blank(file, self.cursor(file.name)[0])

    def prune(self, tx: Transaction) -> int:
        return tx.execute(
            "DELETE FROM spool_cursors WHERE file IN (SELECT file FROM spool_cursors WHERE "
            "updated_at < :before AND file NOT IN (SELECT value FROM "
            "json_each(:present)) LIMIT 100)",
            before=trusted_now(tx) - _CURSOR_DAYS * DAY,
            present=json.dumps(
                [f.name for files in spool_files.by_client(self._folder) for f in files]
            ),
        )


def _entry_of(line: bytes) -> Any:
    try:
        entry = json.loads(line)
        version = entry["v"]
        is_sound = (
            isinstance(entry["rpc"], str)
            and type(entry["at"]) is int
            and entry["at"] > EARLIEST
            and is_name(entry["request"].get("namespace", ""))
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        version, is_sound = spool_files.VERSION, False
    if version != spool_files.VERSION:
        raise InvalidArgument(
            "It was written by a newer client. Upgrade the daemon.", "UNKNOWN_FIELD"
        )
    if not is_sound:
        raise InvalidArgument("The line is damaged.", "BAD_VALUE")
    return entry


def _move(file: str, offset: int, tx: Transaction, refused: int = 0) -> None:
    tx.execute(
        "INSERT INTO spool_cursors VALUES (:file, :offset, :refused, :now) ON CONFLICT DO UPDATE "
        "SET offset = max(offset, :offset), refused = refused + :refused, updated_at = :now",
        file=file,
        offset=offset,
        refused=refused,
    )


def _set_aside(file: str, offset: int, refusal: dict[str, Any], tx: Transaction) -> None:
    refusals.add(tx, file, **refusal)
    _move(file, offset, tx, refused=1)

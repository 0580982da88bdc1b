"""The one door to the database."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

import apsw

from hypnod._contract.errors import Error, FailedPrecondition, ResourceExhausted
from hypnod._contract.paths import Paths
from hypnod_daemon.engine.clock import Clock
from hypnod_daemon.engine.health import Health
from hypnod_daemon.engine.store import erasures, event_log, reserve
from hypnod_daemon.engine.store.connections import explain, is_out_of_space, open_reader
from hypnod_daemon.engine.store.migrations import Schema, open_current
from hypnod_daemon.engine.store.transaction import DAEMON, Changes, Transaction, View
from hypnod_daemon.engine.store.writer import Write, Writer, WriterSettings

T = TypeVar("T")

SCHEMA = Schema.beside("store", __file__)

# For work that is about no one namespace.
EVERYWHERE = ""

_SCRUB_SECONDS = 20
_PAGES_AT_ONCE = 64


class Store:
    """The database, with its one writer, its readers and the listeners to its commits."""

    def __init__(
        self,
        paths: Paths,
        clock: Clock,
        health: Health,
        settings: WriterSettings,
        followers: Sequence[Callable[[Transaction], None]] = (),
    ) -> None:
        self._followers = followers
        self._paths = paths
        self._health = health
        self._settings = settings
        self._concluders: list[Callable[[Transaction], None]] = []
        self._listeners: list[Callable[[Changes], None]] = []
        self._readers = ThreadPoolExecutor(min(os.cpu_count() or 1, 8) + 2, "reader")
        self._connections: dict[int, apsw.Connection] = {}
        self.path = paths.database
        self.clock = clock
        self.revision = 0
        self.schemas: Sequence[Schema] = ()
        self._reserve_users = 0

    def open(self, schemas: Sequence[Schema]) -> None:
        paths, self.schemas = self._paths, schemas
        connection = open_current(paths.database, schemas, paths.backups, self.clock.now())
        transaction = Transaction(connection, EVERYWHERE, self.clock.now(), DAEMON)
        erasures.catch_up(transaction, paths.home)
        self._writer = Writer(connection, self.clock, self._health, self._settings, self._announce)
        self.revision = self.peek(EVERYWHERE, event_log.head)

    async def close(self) -> None:
        await asyncio.to_thread(self._readers.shutdown, cancel_futures=True)
        for connection in self._connections.values():
            connection.close(force=True)
        await self._writer.close()  # Last, so that it folds the log into the file.

    @property
    def waiting(self) -> int:
        return self._writer.waiting

    def listen(self, listener: Callable[[Changes], None]) -> None:
        """Be told of each commit, on the event loop, before its caller is."""
        self._listeners.append(listener)

    def conclude_with(self, step: Callable[[Transaction], None]) -> None:
        """Have a step run at the end of each write, in its transaction."""
        self._concluders.append(step)

    def unannounced(self, namespace: str) -> set[int]:
        """Documents that a snapshot may show changed, though no listener has heard of it yet."""
        changes = list(self._writer.unannounced.values())
        return set().union(*(each.documents for each in changes if each.namespace == namespace))

    def _announce(self, changes: Changes) -> None:
        self.revision = max(self.revision, changes.revision)
        for listener in self._listeners:
            listener(changes)

    def write(
        self,
        namespace: str,
        work: Callable[[Transaction], T],
        *,
        agent: str = DAEMON,
        size: int = 0,
    ) -> asyncio.Future[T]:
        """Queue `work` for the writer. The future is done once it is on disk."""
        future = asyncio.get_running_loop().create_future()
        self._writer.submit(Write(partial(self.run, work), namespace, agent, size, future))
        return future

    def run(self, work: Callable[[Transaction], T], tx: Transaction) -> T:
        """Do `work`, and then in the same transaction what follows from it."""
        result = work(tx)
        if tx.changes.altered_ids:
            for follow in self._followers:
                follow(tx)
        for conclude in self._concluders:
            conclude(tx)
        return result

    def maintain(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        """Like `write`, but between transactions."""
        future = asyncio.get_running_loop().create_future()
        self._writer.submit(Write(work, EVERYWHERE, DAEMON, 0, future, transactional=False))
        return future

    async def read(self, namespace: str, work: Callable[[View], T]) -> T:
        """Run `work` on one snapshot, in a reader thread."""
        return await asyncio.get_running_loop().run_in_executor(
            self._readers, self.snapshot, namespace, work
        )

    def snapshot(self, namespace: str, work: Callable[[View], T]) -> T:
        """Run `work` on one snapshot, in this thread."""

        def isolated(view: View) -> T:
            with view.connection:
                result = work(view)
            return result

        return self.peek(namespace, isolated)

    def peek(self, namespace: str, work: Callable[[View], T]) -> T:
        """Run one look-up by key in this thread, which is quicker than handing it to another."""
        thread = threading.get_ident()
        try:
            if thread not in self._connections:
                self._connections[thread] = open_reader(self.path)
            return work(View(self._connections[thread], namespace, self.clock.now()))
        except apsw.Error as error:
            raise explain(error, self.path) from None

    async def with_reserve(self, work: Callable[[], Awaitable[T]]) -> T:
        """Run work that frees space. If the disk is full, run it again in the reserve's room."""
        try:
            return await work()
        except (Error, OSError) as error:
            if not is_out_of_space(error):
                raise
        self._reserve_users += 1
        try:
            reserve.release(self._paths.home)
            with suppress(Error):  # The work itself may fit where this does not.
                await self.checkpoint()
            return await work()
        except OSError as error:
            raise explain(error, self.path) from None
        finally:
            with suppress(Error):
                await self.checkpoint()
            self._reserve_users -= 1
            self.keep_reserve()

    def keep_reserve(self) -> None:
        """Set the reserve aside again, unless it is in use."""
        if not self._reserve_users:
            reserve.take(self._paths.home, self.file_bytes())

    async def release_free_pages(self) -> None:
        """Give the space of deleted rows back to the disk."""
        while await self.write(EVERYWHERE, _release_free_pages):
            pass

    async def checkpoint(self) -> bool:
        """Fold the log into the file and empty it. False if a reader is in the way."""
        return await self.maintain(_truncate_log)

    async def scrub(self) -> None:
        """Return once what was deleted is no longer in the log either."""
        gives_up = asyncio.get_running_loop().time() + _SCRUB_SECONDS
        while not await self.checkpoint():
            if asyncio.get_running_loop().time() > gives_up:
                raise FailedPrecondition(
                    "It is erased, but a long read keeps its text in the write-ahead log. Close "
                    f"other programs that have {self.path} open, then stop and start "
                    "the daemon or erase anything else.",
                    "ERASE_INCOMPLETE",
                    may_have_applied=True,
                )
            await asyncio.sleep(0.05)

    async def is_alive(self, seconds: float) -> bool:
        """Whether the writer gets anything done within the time."""
        before = self._writer.heartbeats
        try:
            await asyncio.wait_for(self.maintain(lambda _: None), seconds)
        except TimeoutError:
            return self._writer.heartbeats != before
        except ResourceExhausted:
            await asyncio.sleep(seconds)
            return self._writer.heartbeats != before
        return True

    def file_bytes(self) -> int:
        database = self.path
        files = (database, database.with_name(database.name + "-wal"))
        return sum(file.stat().st_size for file in files if file.exists())


def _release_free_pages(tx: Transaction) -> int:
    before: int = tx.value("PRAGMA freelist_count")
    if before:
        tx.rows(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
    return before - int(tx.value("PRAGMA freelist_count"))


def _truncate_log(transaction: Transaction) -> bool:
    connection = transaction.connection
    patience = connection.pragma("busy_timeout")
    connection.set_busy_timeout(20)  # Every other write waits behind this one.
    try:
        connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    except apsw.BusyError:
        return False
    finally:
        connection.set_busy_timeout(patience)
    return True

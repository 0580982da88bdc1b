"""The one thread that writes.

It takes whatever is waiting, runs it in one transaction in which each request can fail alone, and
replies after the commit. There is no timer: a lone write goes at once, and under load a group is
whatever arrived during the last sync.
"""

from __future__ import annotations

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import apsw

from hypnod._contract import limits
from hypnod._contract.errors import Error, ResourceExhausted, Unavailable
from hypnod_daemon.engine.clock import Clock
from hypnod_daemon.engine.health import Health
from hypnod_daemon.engine.store.connections import explain
from hypnod_daemon.engine.store.transaction import Changes, Transaction

# A group closes after this much work, so that its first request is not kept waiting by the rest.
_GROUP_SECONDS = 0.01
_LARGE_REQUEST_BYTES = 8 * limits.KIB
_STEPS_PER_HEARTBEAT = 200_000


@dataclass(frozen=True)
class WriterSettings:
    """The settings under [writer]."""

    max_waiting: int = 10_000
    max_waiting_mib: int = 256


@dataclass
class Write:
    """Work that waits for the writer, with the future that gets its result."""

    work: Callable[[Transaction], Any]
    namespace: str
    agent: str
    size: int
    future: asyncio.Future[Any]
    # False for what SQLite refuses inside a transaction, such as a checkpoint.
    transactional: bool = True
    result: Any = None
    error: BaseException | None = None
    changes: Changes | None = None

    @property
    def may_follow(self) -> bool:
        """The first of a group needs no savepoint, and a large request must do without one.

        SQLite walks a savepoint's journal after each statement, so the time would be quadratic.
        """
        return self.transactional and self.size <= _LARGE_REQUEST_BYTES


class Writer:
    """The thread that runs all writes, and commits those that wait together in one sync."""

    def __init__(
        self,
        connection: apsw.Connection,
        clock: Clock,
        health: Health,
        settings: WriterSettings,
        on_commit: Callable[[Changes], None],
    ) -> None:
        self._connection = connection
        self._path = Path(connection.filename)
        self._clock = clock
        self._health = health
        self._settings = settings
        self._on_commit = on_commit
        self._loop = asyncio.get_running_loop()
        self._queue: deque[Write] = deque()
        self._wakeup = threading.Event()
        self._closing = False
        self.waiting = self._waiting_bytes = 0
        # What readers may see already, although the listeners have not been told yet.
        self.unannounced: dict[int, Changes] = {}
        # Moves whenever the thread gets something done, within one long statement too.
        self.heartbeats = 0
        connection.set_progress_handler(self._beat, _STEPS_PER_HEARTBEAT)
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    def submit(self, job: Write) -> None:
        """Queue a job, from the event loop. It runs even if its future is cancelled."""
        if self._closing:
            raise Unavailable("The daemon is stopping.", "STOPPING")
        settings = self._settings
        too_heavy = self._waiting_bytes + job.size > settings.max_waiting_mib * limits.MIB
        if self.waiting >= settings.max_waiting or (too_heavy and self.waiting):
            raise ResourceExhausted(
                f"Too many writes are waiting; the limits are {settings.max_waiting:,} and "
                f"{settings.max_waiting_mib} MiB. Nothing was written. Slow down and try again.",
                "QUEUE_FULL",
            )
        self.waiting += 1
        self._waiting_bytes += job.size
        self._queue.append(job)
        self._wakeup.set()

    async def close(self) -> None:
        """Finish what is queued, then close the file."""
        self._closing = True
        self._wakeup.set()
        await asyncio.to_thread(self._thread.join)
        self._connection.close()

    def _beat(self) -> bool:
        self.heartbeats += 1
        return False

    def _run(self) -> None:
        while True:
            self._wakeup.wait()
            self._wakeup.clear()
            closing = self._closing
            while self._queue:
                self._loop.call_soon_threadsafe(self._reply, *self._run_group())
                self._beat()
            if closing:
                return

    def _run_group(self) -> tuple[list[Write], BaseException | None]:
        """The jobs that were run, and the error that failed them all, if one did."""
        group = [self._queue.popleft()]
        committing = False
        try:
            if not group[0].transactional:
                group[0].result = group[0].work(self._transaction(group[0]))
                return group, None
            self._connection.execute("BEGIN IMMEDIATE")
            closes = time.monotonic() + _GROUP_SECONDS
            self._apply(group[0], undo="ROLLBACK; BEGIN IMMEDIATE")
            while self._queue and self._queue[0].may_follow and time.monotonic() < closes:
                group.append(self._queue.popleft())
                self._connection.execute("SAVEPOINT request")
                self._apply(group[-1], undo="ROLLBACK TO request")
                self._connection.execute("RELEASE request")
            committing = True
            self._connection.execute("COMMIT")
        except Exception as error:
            failure = explain(error, self._path)
            if committing and isinstance(error, apsw.IOError) and isinstance(failure, Error):
                # The log may hold the commit although its sync failed.
                failure.details["may_have_applied"] = "True"
            if self._connection.in_transaction:
                self._connection.execute("ROLLBACK")
            return group, failure
        return group, None

    def _apply(self, job: Write, undo: str) -> None:
        transaction = self._transaction(job)
        try:
            job.result = job.work(transaction)
            job.changes = self.unannounced[id(job)] = transaction.changes
        except Exception as error:
            if not self._connection.in_transaction:
                raise  # A full disk rolls back the whole group, savepoints and all.
            job.error = explain(error, self._path)
            self._connection.execute(undo)

    def _transaction(self, job: Write) -> Transaction:
        return Transaction(self._connection, job.namespace, self._clock.now(), job.agent)

    def _reply(self, group: list[Write], failure: BaseException | None) -> None:
        if isinstance(failure, Error):
            self._health.report("writer", f"Writes are failing: {failure}")
        for job in group:
            self.waiting -= 1
            self._waiting_bytes -= job.size
            error = failure or job.error
            if error is None and job.changes:
                if job.changes.revision:
                    self._health.clear("writer")
                self._on_commit(job.changes)
            self.unannounced.pop(id(job), None)
            if job.future.cancelled():
                continue
            if error is None:
                job.future.set_result(job.result)
            else:
                job.future.set_exception(error)

"""Runs jobs on a schedule.

APScheduler only ticks. What is due follows from the last runs in the file, since its own timers
would drop a run that fell in a suspend or a restart.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import structlog

from hypnod._contract.errors import Error, NotFound
from hypnod_daemon.engine.health import describe
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction, View

log = structlog.get_logger()

SCHEMA = Schema.beside("jobs", __file__)


@dataclass(frozen=True)
class JobSettings:
    """The settings under [jobs]."""

    tick_seconds: float = 60
    prune_hours: float = 1


@dataclass(frozen=True)
class Job:
    """A named task that runs at an interval."""

    name: str
    # The time between runs. Zero runs the job at every tick.
    every: int
    # Returns False if there was nothing to do. That is not written down, so an idle daemon leaves
    # the disk alone.
    run: Callable[[], Awaitable[bool]]


class JobRow(NamedTuple):
    """A job's stored state: whether it is paused, and how its runs went."""

    name: str
    paused: bool = False
    runs: int = 0
    failures: int = 0
    last_run_at: int | None = None
    error: str = ""


class Scheduler:
    """Runs each job when it is due, and records the outcome."""

    def __init__(self, store: Store, settings: JobSettings, jobs: Mapping[str, Job]) -> None:
        self._store = store
        self._settings = settings
        self._running: dict[str, asyncio.Task[None]] = {}
        self._timer: Any = None
        # Failures that could not even be written down, as on a full disk.
        self._unrecorded: dict[str, str] = {}
        self.jobs = jobs

    def start(self) -> None:
        from apscheduler.schedulers.asyncio import AsyncIOScheduler

        self._timer = AsyncIOScheduler(timezone=UTC)
        self._timer.add_job(
            self._tick,
            "interval",
            seconds=self._settings.tick_seconds,
            next_run_time=datetime.now(UTC),
            coalesce=True,
            misfire_grace_time=None,
        )
        self._timer.start()

    async def stop(self) -> None:
        self._timer.pause()
        self._timer.shutdown(wait=False)
        for task in self._running.values():
            task.cancel()
        await self._settle()

    async def catch_up(self) -> None:
        """Run what is due now, and wait for it."""
        await self._settle()
        await self._tick()
        await self._settle()

    def state(self, view: View, name: str) -> JobRow:
        if name not in self.jobs:
            raise NotFound(f"There is no job {name!r}. There are {', '.join(self.jobs)}.", "NO_JOB")
        row = JobRow(*view.row("SELECT * FROM jobs WHERE name = :name", name=name) or (name,))
        return row._replace(error=self._unrecorded.get(name, row.error))

    def problems(self, view: View) -> list[str]:
        rows = [self.state(view, name) for name in self.jobs]
        return [f"The job {row.name} failed: {row.error}" for row in rows if row.error] + [
            f"The job {row.name} is paused. Resume it with `hypnoctl jobs resume {row.name}`."
            for row in rows
            if row.paused
        ]

    async def pause(self, name: str, *, paused: bool) -> None:
        await self._store.write(
            EVERYWHERE, lambda tx: _save(tx, self.state(tx, name)._replace(paused=paused))
        )

    async def run_now(self, name: str) -> None:
        self._store.peek(EVERYWHERE, lambda view: self.state(view, name))
        await asyncio.wait([self._launch(self.jobs[name])])

    async def _tick(self) -> None:
        now = self._store.clock.now()
        rows = self._store.peek(EVERYWHERE, lambda view: [self.state(view, n) for n in self.jobs])
        for job, row in zip(self.jobs.values(), rows, strict=True):
            # A last run in the future means that the clock was set back. A failed one is retried.
            rested = row.last_run_at is None or not 0 <= now - row.last_run_at < job.every
            if (rested or row.error) and not row.paused:
                self._launch(job)

    def _launch(self, job: Job) -> asyncio.Task[None]:
        if job.name not in self._running:
            self._running[job.name] = task = asyncio.create_task(self._run(job))
            task.add_done_callback(lambda _: self._running.pop(job.name))
        return self._running[job.name]

    async def _settle(self) -> None:
        if self._running:
            await asyncio.wait(self._running.values())

    async def _run(self, job: Job) -> None:
        started, error = self._store.clock.now(), ""
        try:
            had_work = await job.run()
        except Exception as failure:
            had_work, error = True, describe(failure)
            log.warning("job failed", job=job.name, cause=error)

        def record(tx: Transaction) -> None:
            row = self.state(tx, job.name)
            if had_work or row.error:
                counts: dict[str, Any] = {
                    "runs": row.runs + 1,
                    "failures": row.failures + bool(error),
                }
                _save(tx, row._replace(last_run_at=started, error=error, **counts))

        try:
            await self._store.write(EVERYWHERE, record)
            self._unrecorded.pop(job.name, None)
        except Error as failure:
            self._unrecorded[job.name] = error or str(failure)


def _save(tx: Transaction, row: JobRow) -> None:
    tx.connection.execute("REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?)", row)

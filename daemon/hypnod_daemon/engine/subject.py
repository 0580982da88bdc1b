"""What the engine offers a subject, and what a subject hands the engine."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from hypnod._contract.paths import Paths
from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.clock import HOUR, Clock, TestClock
from hypnod_daemon.engine.config import Config
from hypnod_daemon.engine.erasing import Erasing
from hypnod_daemon.engine.health import Health
from hypnod_daemon.engine.jobs.hooks import HookBus
from hypnod_daemon.engine.jobs.housekeeping import Housekeeping
from hypnod_daemon.engine.jobs.report_files import ReportFiles
from hypnod_daemon.engine.jobs.scheduler import Job, JobSettings, Scheduler
from hypnod_daemon.engine.logs import LogSettings
from hypnod_daemon.engine.reports import Reports, ReportSettings
from hypnod_daemon.engine.rpc.call_counts import CallCounts
from hypnod_daemon.engine.rpc.intake import Intake, PrivacySettings
from hypnod_daemon.engine.rpc.receipts import Receipts, RetentionSettings
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.search.backlog import Backlog
from hypnod_daemon.engine.search.cache import IndexCache, IndexSettings
from hypnod_daemon.engine.search.corpora import Corpus
from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.engine.search.model_files import ModelSettings
from hypnod_daemon.engine.search.upgrade import Upgrade
from hypnod_daemon.engine.sleep.schedule import Schedule
from hypnod_daemon.engine.sleep.sleeper import Sleeper, SleepSettings
from hypnod_daemon.engine.store.event_log import EventRow
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.store.writer import WriterSettings
from hypnod_daemon.engine.transfer import refusals
from hypnod_daemon.engine.transfer.catalogue import Catalogue
from hypnod_daemon.engine.transfer.sharing.sharing import PostgresSettings, Sharing
from hypnod_daemon.engine.transfer.spool import Spool, SpoolSettings


@dataclass(frozen=True)
class RandomSettings:
    seed: int | None = None


class Engine:
    """The shared parts, built from the settings. None has opened a file yet."""

    def __init__(self, paths: Paths, *, test_clock: bool = False) -> None:
        self.paths = paths
        self.config = config = Config(paths.config)
        self.log_settings = config.section("log", LogSettings())
        self.retention = config.section("retention", RetentionSettings())
        self.clock = TestClock(paths.test_clock) if test_clock else Clock()
        self.random = Random(config.section("random", RandomSettings()).seed)
        self.health = Health()
        self.call_counts = CallCounts()
        self.store = Store(
            paths, self.clock, self.health, config.section("writer", WriterSettings())
        )
        self.intake = Intake(config.section("privacy", PrivacySettings()))
        self.receipts = Receipts(self.store, self.retention)
        self.model = Model(
            self.store, self.health, config.section("model", ModelSettings()), paths.home
        )
        self.corpora: dict[str, Corpus] = {}
        self.backlog = Backlog(self.store, self.model, self.corpora)
        self.indexes = IndexCache(self.store, self.model, config.section("index", IndexSettings()))
        self.upgrade = Upgrade(self.store, self.model, self.backlog, self.indexes, self.corpora)

        self.records = Catalogue()
        config.section("spool", SpoolSettings())
        self.spool = Spool(self.store, paths.home, paths.spool)
        folder = config.section("reports", ReportSettings()).folder
        self.reports = Reports(paths.home / Path(folder).expanduser() if folder else paths.reports)
        self.hooks = HookBus(self.store)
        self.housekeeping = Housekeeping(self.store)
        self.erasing = Erasing(self.store, self.receipts, paths)
        self.erasing.add(refusals.ERASER)
        self.erasing.afterwards.append(self.spool.scrub)
        self.sharing = Sharing(
            self.store, config.section("postgres", PostgresSettings()), self.erasing.remove_traces
        )
        self.receipts.in_turn = self.sharing.in_turn
        self.housekeeping.add(self.sharing.scan)  # First, while all events are still there.
        self.housekeeping.add_repeated(self.receipts.prune)
        self.housekeeping.add(self.erasing.finish)
        self.housekeeping.add_repeated(self.spool.prune)
        sleep = config.section("sleep", SleepSettings())
        self.sleeper = Sleeper(self.store, self.housekeeping, sleep)
        self.sleep_schedule = Schedule(self.store, self.sleeper, sleep, test_clock=test_clock)
        jobs = config.section("jobs", JobSettings())
        self.scheduler = Scheduler(self.store, jobs)
        self.scheduler.add(Job("prune", int(jobs.prune_hours * HOUR), self.housekeeping.run))
        if self.sleep_schedule.is_on:
            self.scheduler.add(Job("sleep", 0, self.sleep_schedule.run_due))
        # Each sees every valid request, on the event loop, before it is answered.
        self.on_call: list[Callable[[Any], None]] = []
        # Each drops what is held in RAM for a namespace that is about to be erased.
        self.before_erasing: list[Callable[[str], Awaitable[object]]] = []
        # Each writes what is on its way to the file, before a backup, an export or a stop.
        self.settlers: list[Callable[[], Awaitable[object]]] = []

    def add_corpus(self, corpus: Corpus) -> None:
        self.corpora[corpus.name] = corpus

    def problems(self, view: View) -> list[str]:
        """All that is degraded, each with its cause."""
        found = [*self.health.problems, *self.scheduler.problems(view), *self.hooks.problems(view)]
        if failures := self.backlog.totals(view)[1]:
            found.append(
                f"The model failed on {failures:,} text(s), which only keywords find. They are "
                "tried again at the next start."
            )
        return found + refusals.problems(view) + self.sharing.problems(view)

    async def settle(self) -> None:
        for settle in self.settlers:
            await settle()

    def keep_reports(
        self,
        hook: str,
        event_types: Sequence[str],
        renderers: Mapping[str, Callable[[View], str]],
        are_affected: Callable[[Sequence[EventRow], View], bool],
    ) -> ReportFiles:
        """Keep files up to date, given how to render each and which events bear on them."""
        files = ReportFiles(self.store, self.reports, renderers, are_affected)
        self.hooks.add(files.hook(hook, *event_types))
        self.erasing.afterwards.append(files.refresh)
        return files


class Subject:
    """Every member is optional. Sleep steps, sweeps, jobs and hooks are added to the engine.

    There is no member for erasing a namespace: the engine empties every table that has a
    `namespace` column, so a new subject cannot forget to.
    """

    schema: Schema | None = None
    services: Sequence[Service] = ()

    def report(self, view: View, status: GetStatusResponse) -> None:
        """Add this subject's figures for a namespace to `status`."""

    async def flush(self) -> None:
        """Write what is held back in RAM, before the daemon reports, stops or moves its clock."""

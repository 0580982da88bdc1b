"""The parts of the daemon that know no subject, built from the settings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from hypnod._contract.paths import Paths
from hypnod_daemon.engine.clock import HOUR, Clock, TestClock
from hypnod_daemon.engine.config import Config
from hypnod_daemon.engine.dispatch import Dispatcher, PrivacySettings
from hypnod_daemon.engine.erasing import Erasing
from hypnod_daemon.engine.export import records
from hypnod_daemon.engine.export.catalogue import Catalogue
from hypnod_daemon.engine.export.preparer import Preparer
from hypnod_daemon.engine.health import Health
from hypnod_daemon.engine.jobs import scheduler
from hypnod_daemon.engine.jobs.hooks import HookBus
from hypnod_daemon.engine.jobs.housekeeping import Housekeeping
from hypnod_daemon.engine.jobs.scheduler import Job, JobSettings, Scheduler
from hypnod_daemon.engine.logs import LogSettings
from hypnod_daemon.engine.reports import Reports, ReportSettings
from hypnod_daemon.engine.rpc.receipts import Receipts, RetentionSettings
from hypnod_daemon.engine.search import documents
from hypnod_daemon.engine.search.backlog import Backlog
from hypnod_daemon.engine.search.cache import IndexCache, IndexSettings
from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.engine.search.model_files import ModelSettings
from hypnod_daemon.engine.search.snapshots import Snapshots
from hypnod_daemon.engine.search.upgrade import Upgrade
from hypnod_daemon.engine.sharing.sharing import PostgresSettings, Sharing
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.schedule import Schedule
from hypnod_daemon.engine.sleep.sleeper import Sleeper, SleepSettings
from hypnod_daemon.engine.spool import refusals
from hypnod_daemon.engine.spool.draining import Spool, SpoolSettings
from hypnod_daemon.engine.store import namespaces
from hypnod_daemon.engine.store.store import SCHEMA, Store
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.store.writer import WriterSettings
from hypnod_daemon.engine.subject import ByName, Contribution


@dataclass(frozen=True)
class RandomSettings:
    """The settings under [random]."""

    seed: int | None = None


class Engine:
    """What subjects are built from. Building it reads the settings, and opens no file.

    Each part is given the lists of `contributed` that concern it, which are filled afterwards.
    """

    def __init__(
        self, paths: Paths, sleep_order: Sequence[str], *, test_clock: bool = False
    ) -> None:
        self.paths = paths
        self.config = config = Config(paths.config)
        self.contributed = added = Contribution()
        self.log_settings = config.section("log", LogSettings())
        self.retention = config.section("retention", RetentionSettings())
        self.clock = TestClock(paths.test_clock) if test_clock else Clock()
        self.random = Random(config.section("random", RandomSettings()).seed)
        self.health = Health()
        writer = config.section("writer", WriterSettings())
        self.store = store = Store(paths, self.clock, self.health, writer, added.followers)
        folder = config.section("reports", ReportSettings()).folder
        self.reports = Reports(paths.home / Path(folder).expanduser() if folder else paths.reports)

        self.model = Model(store, self.health, config.section("model", ModelSettings()), paths.home)
        self.corpora = ByName(added.corpora)
        self.backlog = Backlog(store, self.model, self.corpora)
        self.snapshots = Snapshots(store, paths.home / "indexes")
        index = config.section("index", IndexSettings())
        self.indexes = IndexCache(store, self.model, self.snapshots, index)
        self.upgrade = Upgrade(store, self.model, self.backlog, self.indexes, self.corpora)

        self.records = Catalogue(ByName(added.records), added.unexported)
        self.preparer = Preparer(self.records, paths.home)
        self.erasing = Erasing(store, paths, ByName(added.erasers), added.after_erasing)
        postgres = config.section("postgres", PostgresSettings())
        self.sharing = Sharing(store, postgres, ByName(added.shared), self.erasing.remove_traces)
        receipts, privacy = Receipts(self.retention), config.section("privacy", PrivacySettings())
        self.dispatcher = Dispatcher(store, receipts, self.erasing, self.sharing, privacy, added)
        config.section("spool", SpoolSettings())
        self.spool = Spool(store, self.dispatcher, paths)

        self.hooks = HookBus(store, ByName(added.hooks))
        self.housekeeping = Housekeeping(store, added.sweeps, added.pruners)
        sleep, jobs = (
            config.section("sleep", SleepSettings()),
            config.section("jobs", JobSettings()),
        )
        self.sleeper = Sleeper(
            store, self.housekeeping, sleep, sleep_order, added, lambda: self.dispatcher.last_call
        )
        self.sleep_schedule = Schedule(store, self.sleeper, sleep, test_clock=test_clock)
        self.scheduler = Scheduler(store, jobs, ByName(added.jobs))

        own = Contribution(
            schemas=[SCHEMA, documents.SCHEMA, scheduler.SCHEMA, journal.SCHEMA, records.SCHEMA],
            records=[records.IMPORTED],
            sweeps=[
                self.sharing.scan,
                self.erasing.finish,
                # Before the subjects' sweeps, which keep whatever an undo could still need.
                partial(self.housekeeping.exhaust, self.sleeper.prune),
            ],
            pruners=[receipts.prune, self.spool.prune],
            jobs=[Job("prune", int(jobs.prune_hours * HOUR), self.housekeeping.run)],
            before_sleep=[self.backlog.drain],
            after_erasing=[self.spool.scrub, self.snapshots.remove_traces],
            erasers=[namespaces.ERASER, refusals.ERASER],
        )
        if self.sleep_schedule.is_on:
            own.jobs.append(Job("sleep", 0, self.sleep_schedule.run_due))
        added.add(own)

    def problems(self, view: View) -> list[str]:
        """A sentence for each thing that is degraded, with its cause."""
        found = [*self.health.problems, *self.scheduler.problems(view), *self.hooks.problems(view)]
        if failures := self.backlog.totals(view)[1]:
            found.append(
                f"The model failed on {failures:,} text(s), which only keywords find. They are "
                "tried again at the next start."
            )
        return found + refusals.problems(view) + self.sharing.problems(view)

    async def flush(self) -> None:
        """Write the bookkeeping that waits in RAM."""
        for flush in self.contributed.flushes:
            await flush()

    async def prepare_to_copy(self) -> None:
        """Write the users' data that waits in RAM."""
        for write in self.contributed.before_copying:
            await write()

"""What the engine offers a subject, and what a subject hands the engine."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from hypnod.places import Places
from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.clock import Clock, TestClock
from hypnod_daemon.engine.config import Config
from hypnod_daemon.engine.health import Health
from hypnod_daemon.engine.logs import LogSettings
from hypnod_daemon.engine.rpc.intake import Intake, PrivacySettings
from hypnod_daemon.engine.rpc.receipts import Receipts, RetentionSettings
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.search.backlog import Backlog
from hypnod_daemon.engine.search.cache import IndexCache, IndexSettings
from hypnod_daemon.engine.search.embedder import ModelSettings
from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.store.writer import WriterSettings

T = TypeVar("T")


class Engine:
    """The shared parts, built from the settings. None has opened a file yet."""

    def __init__(self, places: Places, *, test_clock: bool = False) -> None:
        self.places = places
        self.config = config = Config(places.config)
        self.log_settings = config.section("log", LogSettings())
        self.retention = config.section("retention", RetentionSettings())
        self.clock = TestClock(places.test_clock) if test_clock else Clock()
        self.health = Health()
        self.store = Store(
            places, self.clock, self.health, config.section("writer", WriterSettings())
        )
        self.intake = Intake(config.section("privacy", PrivacySettings()))
        self.receipts = Receipts(self.store, self.retention)
        self.model = Model(
            self.store, self.health, config.section("model", ModelSettings()), places.home
        )
        self.backlog = Backlog(self.store, self.model)
        self.indexes = IndexCache(self.store, self.model, config.section("index", IndexSettings()))

        # Each brings the files that are generated from a namespace up to date.
        self.after_erasing: list[Callable[[str], Awaitable[None]]] = []

    async def finish_erasing(self, namespace: str, deletion: Awaitable[T]) -> T:
        """Await a write that deletes, then remove what it leaves behind outside the tables."""

        async def erase() -> T:
            result = await deletion
            for step in self.after_erasing:
                await step(namespace)
            await self.store.scrub()
            return result

        return await asyncio.shield(erase())  # A caller that hangs up must not leave it half done.


class Subject:
    """Every member is optional.

    There is no member for erasing a namespace: the engine empties every table that has a
    `namespace` column, so a new subject cannot forget to.
    """

    schema: Schema | None = None
    services: Sequence[Service] = ()
    # Steps of background work by name, each repeated for as long as the daemon runs.
    background: Sequence[tuple[str, Callable[[], Awaitable[None]]]] = ()

    def report(self, view: View, status: GetStatusResponse) -> None:
        """Add this subject's figures for a namespace to `status`."""

    async def flush(self) -> None:
        """Write what is held back in RAM, before the daemon reports, stops or moves its clock."""

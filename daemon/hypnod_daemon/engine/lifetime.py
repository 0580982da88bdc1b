"""Starts and stops an engine, whichever front end serves it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import structlog

from hypnod._contract.errors import Error
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.health import describe
from hypnod_daemon.engine.ownership import own_home
from hypnod_daemon.engine.store import backup

log = structlog.get_logger()


@asynccontextmanager
async def opened(engine: Engine) -> AsyncIterator[None]:
    """Own the home and have its file open, with whatever a crash left behind put right."""
    with own_home(engine.paths.home):
        engine.store.open(engine.contributed.schemas)
        try:
            engine.model.choose()
            await engine.store.checkpoint()  # A crash may have come between an erase and its scrub.
            engine.reports.remove_litter()
            engine.snapshots.tidy()
            with suppress(OSError):  # The job that makes backups reports a folder it cannot use.
                backup.recover(engine.paths.backups)
            await engine.sleeper.start()
            await engine.hooks.start()
            engine.store.keep_reserve()
            yield
        finally:
            await engine.store.close()


@asynccontextmanager
async def working(engine: Engine) -> AsyncIterator[None]:
    """Run the background work. At the end, write all that waits in RAM."""
    steps = [
        *engine.backlog.background,
        *engine.upgrade.background,
        *engine.hooks.background,
        ("erasing from the backups", engine.erasing.keep_finishing),
        ("saving the indexes", engine.indexes.keep_saving),
        ("the spool", engine.spool.keep_draining),
    ]
    if engine.sharing.is_on:
        steps.append(("sharing", engine.sharing.keep_exchanging))
        steps.append(("listening to Postgres", engine.sharing.listener.keep_listening))
    tasks = [asyncio.create_task(engine.model.load())]
    tasks += [asyncio.create_task(engine.health.keep_running(*step)) for step in steps]
    engine.scheduler.start()
    try:
        yield
    finally:
        await engine.scheduler.stop()
        await engine.sleeper.stop()
        await engine.prepare_to_copy()
        await engine.flush()
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await engine.backlog.stop()
        try:
            await engine.indexes.save()
        except (Error, OSError) as error:  # The next start is only slower.
            log.warning("an index's snapshot was not saved", cause=describe(error))
        await engine.preparer.stop()
        await engine.sharing.postgres.close()

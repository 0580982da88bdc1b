"""The daemon's life: take the home, open the file, serve, drain."""

from __future__ import annotations

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import structlog

from hypnod._contract.version import __version__
from hypnod_daemon.engine import logs
from hypnod_daemon.engine.jobs import scheduler
from hypnod_daemon.engine.notify import feed_watchdog, notify
from hypnod_daemon.engine.ownership import claim_socket, own_home
from hypnod_daemon.engine.rpc.server import Server
from hypnod_daemon.engine.search import documents
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store import migrations
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.restore import Restored, restore
from hypnod_daemon.engine.store.store import SCHEMA
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.engine.transfer import records
from hypnod_daemon.engine.transfer.sharing import restoring

log = structlog.get_logger()

_WELCOME = """
hypnod is ready. In another terminal, try:

  {hypnoctl} remember "The shop runs on Postgres 16"
  {hypnoctl} recall "which database does the shop use?"
  {hypnoctl} status

Ctrl-C stops it.
"""


async def serve(engine: Engine, subjects: Sequence[Subject]) -> None:
    engine.config.refuse_unknown()
    logs.configure(engine.log_settings)
    paths = engine.paths
    paths.socket_address()  # Refuses a path that is too long before anything is created.
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    with own_home(paths.home):
        claim_socket(paths.socket)
        engine.store.open(_schemas(subjects))
        try:
            await _serve_until(stop, engine, subjects)
        finally:
            await engine.store.close()
    log.info("stopped")


async def _serve_until(stop: asyncio.Event, engine: Engine, subjects: Sequence[Subject]) -> None:
    engine.model.choose()
    await engine.store.checkpoint()  # A crash may have come between an erase and its scrub.
    engine.reports.remove_litter()
    await engine.sleeper.start()
    await engine.hooks.start()
    engine.store.keep_reserve()
    services = [service for each in subjects for service in each.services]
    engine.spool.answers = {
        method.name: (method, service.answer_to(method))
        for service in services
        for method in service.descriptor.methods
    }
    server = Server(engine.store, services, engine.on_call, engine.call_counts)
    await server.start(engine.paths)
    steps = [
        *engine.backlog.background,
        *engine.upgrade.background,
        *engine.hooks.background,
        ("erasing from the backups", engine.erasing.keep_finishing),
        ("the spool", engine.spool.keep_draining),
        *[("sharing", engine.sharing.keep_exchanging)] * engine.sharing.is_on,
    ]
    tasks = [
        asyncio.create_task(engine.model.load()),
        asyncio.create_task(feed_watchdog(engine.store.is_alive)),
        *(asyncio.create_task(engine.health.keep_running(*step)) for step in steps),
    ]
    engine.scheduler.start()
    gc.freeze()  # Spares every later collection a walk over all that was imported.
    notify("READY=1")
    log.info("serving", version=__version__, pid=os.getpid(), at=str(engine.paths.socket))
    if sys.stdout.isatty() or "HYPNOD_WELCOME" in os.environ:
        print(_WELCOME.format(hypnoctl=os.environ.get("HYPNOD_WELCOME", "hypnoctl")), flush=True)

    await stop.wait()
    notify("STOPPING=1")
    log.info("draining")
    await engine.scheduler.stop()
    await asyncio.gather(server.stop(), engine.sleeper.stop())
    await engine.sleeper.stop()  # For a cycle that the last calls asked for.
    await engine.settle()
    for subject in subjects:
        await subject.flush()
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    await engine.backlog.stop()
    await engine.sharing.postgres.close()


def check(engine: Engine, subjects: Sequence[Subject]) -> None:
    engine.config.refuse_unknown()
    with own_home(engine.paths.home):
        migrations.verify(engine.paths.database, _schemas(subjects))


def restore_from(
    file: Path, engine: Engine, subjects: Sequence[Subject], *, revive_erased: bool
) -> Restored:
    with own_home(engine.paths.home):
        return restore(
            engine.paths,
            file,
            _schemas(subjects),
            engine.clock.now(),
            erasers=None if revive_erased else engine.erasing.erasers,
            reconcile=partial(restoring.reconcile, engine.sharing.sorts),
        )


def _schemas(subjects: Sequence[Subject]) -> list[Schema]:
    return [
        SCHEMA,
        documents.SCHEMA,
        scheduler.SCHEMA,
        journal.SCHEMA,
        records.SCHEMA,
        *(each.schema for each in subjects if each.schema),
    ]

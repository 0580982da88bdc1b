"""The daemon's life: take the home, open the file, serve, drain."""

from __future__ import annotations

import asyncio
import gc
import os
import signal
import sys
from functools import partial
from pathlib import Path

import structlog

from hypnod._contract.version import __version__
from hypnod_daemon.engine import lifetime, logs
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.notify import feed_watchdog, notify
from hypnod_daemon.engine.ownership import claim_socket, own_home
from hypnod_daemon.engine.sharing import restoring
from hypnod_daemon.engine.store import migrations
from hypnod_daemon.engine.store.restore import Restored, restore
from hypnod_daemon.frontends.direct import DirectServer
from hypnod_daemon.frontends.grpc import Server
from hypnod_daemon.frontends.hooks import HookServer

log = structlog.get_logger()

_WELCOME = """
hypnod is ready. In another terminal, try:

  {hypnoctl} remember "The shop runs on Postgres 16"
  {hypnoctl} recall "which database does the shop use?"
  {hypnoctl} status

Ctrl-C stops it.
"""


async def serve(engine: Engine) -> None:
    """Serve on the socket until SIGTERM or SIGINT."""
    logs.configure(engine.log_settings)
    paths = engine.paths
    paths.socket_address()  # Refuses a path that is too long before anything is created.
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    async with lifetime.opened(engine):
        claim_socket(paths.socket)
        server = Server(engine.dispatcher)
        hooks = HookServer(engine.dispatcher, paths.hook_socket)
        direct = DirectServer(engine.dispatcher, paths.direct_socket)
        await hooks.start()  # First, so that whoever finds the gRPC socket finds these too.
        await direct.start()
        await server.start(paths)
        async with lifetime.working(engine):
            watchdog = asyncio.create_task(feed_watchdog(engine.store.is_alive))
            _announce(engine)
            await stop.wait()
            notify("STOPPING=1")
            log.info("draining")
            hooks.stop()
            await asyncio.gather(server.stop(), direct.stop(), engine.sleeper.stop())
        watchdog.cancel()
    log.info("stopped")


def _announce(engine: Engine) -> None:
    gc.freeze()  # Spares every later collection a walk over all that was imported.
    notify("READY=1")
    log.info("serving", version=__version__, pid=os.getpid(), at=str(engine.paths.socket))
    if sys.stdout.isatty() or "HYPNOD_WELCOME" in os.environ:
        print(_WELCOME.format(hypnoctl=os.environ.get("HYPNOD_WELCOME", "hypnoctl")), flush=True)


def check(engine: Engine) -> None:
    """Raise unless this version can use the database."""
    with own_home(engine.paths.home):
        migrations.verify(engine.paths.database, engine.contributed.schemas)


def restore_from(file: Path, engine: Engine, *, revive_erased: bool) -> Restored:
    """Put a backup in the database's place."""
    with own_home(engine.paths.home):
        return restore(
            engine.paths,
            file,
            engine.contributed.schemas,
            engine.clock.now(),
            erasers=None if revive_erased else engine.erasing.erasers,
            reconcile=partial(restoring.reconcile, engine.sharing.types),
        )

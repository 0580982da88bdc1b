"""Runs a daemon inside the caller's event loop, with no socket. Tests use it."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hypnod_daemon.engine import lifetime
from hypnod_daemon.engine.dispatch import Dispatcher
from hypnod_daemon.engine.engine import Engine


@asynccontextmanager
async def running(engine: Engine) -> AsyncIterator[Dispatcher]:
    """Start an engine, and give what answers its requests: `await dispatcher.call(request)`."""
    async with lifetime.opened(engine), lifetime.working(engine):
        try:
            yield engine.dispatcher
        finally:
            engine.dispatcher.drain()

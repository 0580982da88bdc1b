"""Tells systemd how the daemon is doing, by the protocol of sd_notify(3)."""

from __future__ import annotations

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable

import structlog

log = structlog.get_logger()


def notify(state: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(state.encode(), address)
    except OSError as error:
        log.warning("cannot notify the service manager", state=state, cause=error.strerror)


async def feed_watchdog(is_alive: Callable[[float], Awaitable[bool]]) -> None:
    """Ping for as long as `is_alive`, given some seconds to find out, says yes."""
    period = os.environ.get("WATCHDOG_USEC", "")
    if not period.isdigit() or os.environ.get("WATCHDOG_PID") not in (None, str(os.getpid())):
        return
    seconds = int(period) / 1e6 / 4
    while True:
        if await is_alive(seconds):
            notify("WATCHDOG=1")
        else:
            log.error("the writer is stuck; not feeding the watchdog")
        await asyncio.sleep(seconds)

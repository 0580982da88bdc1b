"""Holds a cycle back while clients are calling, since they share one interpreter with it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from hypnod_daemon.engine.store.slices import AView, Workspace
from hypnod_daemon.engine.store.transaction import Transaction, View

T = TypeVar("T")

# Clients count as busy for this long after a call begins or ends.
_LULL_SECONDS = 0.05
# Meanwhile a cycle rests this many times as long as it works, so it is slowed but never starved.
_REST, _LONGEST_REST_SECONDS = 3, 0.25


class Paced:
    """A workspace that rests after each piece of work, if clients have called since it was made."""

    def __init__(self, workspace: Workspace, last_call: Callable[[], float]) -> None:
        """`last_call` tells when a client last called or was answered, by `time.monotonic`."""
        self._workspace = workspace
        self._last_call = last_call
        self._began = time.monotonic()

    async def read(self, namespace: str, work: Callable[[View], T]) -> T:
        return await self._then_rest(self._workspace.read, namespace, work)

    async def write(self, namespace: str, work: Callable[[Transaction], T]) -> T:
        return await self._then_rest(self._workspace.write, namespace, work)

    async def _then_rest(
        self,
        run: Callable[[str, Callable[[AView], tuple[T, float]]], Awaitable[tuple[T, float]]],
        namespace: str,
        work: Callable[[AView], T],
    ) -> T:
        def timed(view: AView) -> tuple[T, float]:
            began = time.monotonic()
            return work(view), time.monotonic() - began

        result, seconds = await run(namespace, timed)
        if self._last_call() > max(self._began, time.monotonic() - _LULL_SECONDS):
            await asyncio.sleep(min(_REST * seconds, _LONGEST_REST_SECONDS))
        return result

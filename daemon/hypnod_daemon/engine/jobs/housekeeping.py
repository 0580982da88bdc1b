"""Prunes what ages by the wall clock, in all namespaces, and gives the space back."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

from hypnod_daemon.engine.store import horizon
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction


class Housekeeping:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._sweeps: list[Callable[[], Awaitable[None]]] = []
        self._lock = asyncio.Lock()

    def add(self, sweep: Callable[[], Awaitable[None]]) -> None:
        self._sweeps.append(sweep)

    def add_repeated(self, bite: Callable[[Transaction], int]) -> None:
        """Add a sweep made of small transactions. It ends when one removes nothing."""
        self.add(lambda: self._repeat(bite))

    async def run(self) -> bool:
        async with self._lock:
            await self._store.write(EVERYWHERE, horizon.observe)
            for sweep in self._sweeps:
                await sweep()
            await self._store.release_free_pages()
            await self._store.checkpoint()  # If a reader is in the way, the next run has its turn.
            self._store.keep_reserve()
        return True

    async def _repeat(self, bite: Callable[[Transaction], int]) -> None:
        while await self._store.write(EVERYWHERE, bite):
            pass

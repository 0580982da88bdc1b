"""Prunes what ages by the wall clock, in all namespaces, and gives the space back."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence

from hypnod_daemon.engine.store import horizon
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.engine.subject import Task


class Housekeeping:
    """Runs the contributed sweeps and then the pruners."""

    def __init__(
        self, store: Store, sweeps: Sequence[Task], pruners: Sequence[Callable[[Transaction], int]]
    ) -> None:
        self._store = store
        self._sweeps = sweeps
        self._pruners = pruners
        self._lock = asyncio.Lock()

    async def run(self) -> bool:
        async with self._lock:
            await self._store.write(EVERYWHERE, horizon.observe)
            for sweep in self._sweeps:  # First, since some read the events that are about to go.
                await sweep()
            for prune in self._pruners:
                await self.exhaust(prune)
            await self._store.release_free_pages()
            await self._store.checkpoint()  # If a reader is in the way, the next run has its turn.
            self._store.keep_reserve()
        return True

    async def exhaust(self, prune: Callable[[Transaction], int]) -> None:
        """Run a pruner, one transaction at a time, until it removes nothing more."""
        while await self._store.write(EVERYWHERE, prune):
            pass

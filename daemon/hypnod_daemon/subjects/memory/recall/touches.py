"""Records that memories were recalled, without making the recall wait for a disk."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable

from hypnod_daemon.engine.health import Health, describe
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle

# Touches gather for this long, so that a burst of recalls costs one commit.
_GATHER_SECONDS = 0.25


class Touches:
    """Collects in RAM which memories were recalled, and writes that later."""

    def __init__(self, store: Store, health: Health, lifecycle: Lifecycle) -> None:
        self._store = store
        self._health = health
        self._lifecycle = lifecycle
        self._gathered: dict[str, list[str]] = {}
        self._writes: dict[str, asyncio.Task[None]] = {}

    def note(self, namespace: str, ids: Iterable[str]) -> None:
        if namespace not in self._gathered:
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._flush, namespace)
        self._gathered.setdefault(namespace, []).extend(ids)

    async def settle(self, namespace: str | None = None) -> None:
        """Wait until the touches so far, of a namespace or of all, are written."""
        names = {*self._gathered, *self._writes} if namespace is None else {namespace}
        for name in names:
            self._flush(name)
        if writes := [self._writes[name] for name in names if name in self._writes]:
            await asyncio.wait(writes)

    def _flush(self, namespace: str) -> None:
        if namespace in self._gathered:
            ids = self._gathered.pop(namespace)
            self._writes[namespace] = asyncio.create_task(self._write(namespace, ids))

    async def _write(self, namespace: str, ids: list[str]) -> None:
        try:
            await self._store.write(namespace, lambda tx: self._lifecycle.touch(tx, ids))
            self._health.clear("touches")
        except Exception as error:
            self._health.report("touches", f"Recalls are not being recorded: {describe(error)}")
        finally:
            if self._writes.get(namespace) is asyncio.current_task():
                del self._writes[namespace]

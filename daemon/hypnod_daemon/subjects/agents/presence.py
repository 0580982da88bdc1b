"""Records when agents call, without making a call wait for a disk."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import Any

from hypnod_daemon.engine.health import Health, describe
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.agents import registry

# A crash forgets at most this much of who has called.
_GATHER_SECONDS = 10


class Presence:
    """Collects the time of each agent's last call in RAM, and writes it later."""

    def __init__(self, store: Store, health: Health) -> None:
        self._store = store
        self._health = health
        self._calls: dict[str, dict[str, int]] = {}
        self._timer: asyncio.Task[None] | None = None
        self._lock = asyncio.Lock()

    def note(self, request: Any) -> None:
        if (agent := getattr(request, "agent", "")) and hasattr(request, "namespace"):
            self._calls.setdefault(request.namespace, {})[agent] = self._store.clock.now()
            self._timer = self._timer or asyncio.create_task(self._settle_soon())

    async def settle(self) -> None:
        """Write the times of the calls that have been noted so far."""
        async with self._lock:
            gathered, self._calls = self._calls, {}
            try:
                for namespace, calls in gathered.items():
                    if self._store.peek(namespace, partial(_any_registered, calls)):
                        await self._store.write(namespace, partial(registry.note_calls, calls))
                        self._health.clear("presence")
            except Exception as error:
                problem = f"Agents' calls are not being recorded: {describe(error)}"
                self._health.report("presence", problem)

    async def _settle_soon(self) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        self._timer = None
        await self.settle()


def _any_registered(calls: dict[str, int], view: View) -> bool:
    return any(registry.AGENTS.get(view, name) for name in calls)

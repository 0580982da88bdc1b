"""Keeps files that are rendered from each namespace in step with the database, through a hook."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from hypnod_daemon.engine.jobs.hooks import Hook
from hypnod_daemon.engine.reports import Reports
from hypnod_daemon.engine.store import namespaces
from hypnod_daemon.engine.store.event_log import RESTORED, EventRow
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Contribution


class ReportFiles:
    """Renders a namespace's report files again when events change what they say."""

    def __init__(
        self,
        store: Store,
        reports: Reports,
        renderers: Mapping[str, Callable[[View], str]],
        are_affected: Callable[[Sequence[EventRow], View], bool],
    ) -> None:
        self._store = store
        self._reports = reports
        self._renderers = renderers
        self._are_affected = are_affected
        # Or a slow render of an older snapshot could put erased text back.
        self._lock = asyncio.Lock()
        reports.names.update(renderers)

    def contribution(self, hook: str, *event_types: str) -> Contribution:
        """What keeps the files current, given a name for the hook and the events that matter."""
        follower = Hook(hook, (*event_types, "namespace"), self._follow, self._rebuild)
        return Contribution(hooks=[follower], after_erasing=[self.refresh])

    async def refresh(self, namespace: str) -> dict[str, str]:
        """Write the files that have changed, and return the text of each by its name."""
        return await asyncio.shield(self._refresh(namespace))

    async def _refresh(self, namespace: str) -> dict[str, str]:
        async with self._lock:
            texts = await self._store.read(
                namespace, lambda view: {name: each(view) for name, each in self._renderers.items()}
            )
            for name, text in texts.items():
                await asyncio.to_thread(self._reports.write, namespace, name, text)
        return texts

    async def _follow(self, events: Sequence[EventRow]) -> None:
        by_namespace: dict[str, list[EventRow]] = {}
        for event in events:
            by_namespace.setdefault(event.namespace, []).append(event)
        for namespace, here in by_namespace.items():
            if here[0].type == "namespace.erased":
                await self._remove_orphans()
            elif here[0].type == RESTORED:
                await self._rebuild()
            elif any(
                event.type.startswith("namespace.") for event in here
            ) or await self._store.read(namespace, partial(self._are_affected, here)):
                await self.refresh(namespace)

    async def _rebuild(self) -> None:
        for namespace in await self._remove_orphans():
            await self.refresh(namespace)

    async def _remove_orphans(self) -> list[str]:
        """Delete the reports of namespaces that are gone, and return those that exist."""
        async with self._lock:
            names = await self._store.read(EVERYWHERE, lambda view: list(namespaces.names(view)))
            for name in self._renderers:
                await asyncio.to_thread(self._reports.keep_only, names, name)
        return names

"""Keeps each namespace's notes.md in step with the database."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from functools import partial

from hypnod_daemon.engine.jobs.hooks import Hook
from hypnod_daemon.engine.store import namespaces
from hypnod_daemon.engine.store.event_log import EventRow
from hypnod_daemon.engine.store.store import EVERYWHERE
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.memory.notes import markdown, rules

NAME = "notes.md"
HOOK = "notes"

# After these, nothing is left to tell whether the memory was a note.
_GONE = ("memory.erased", "memory.pruned")


class NotesFile:
    def __init__(self, engine: Engine) -> None:
        self._store = engine.store
        self._reports = engine.reports
        # Or a slow render of an older snapshot could put erased text back.
        self._lock = asyncio.Lock()
        engine.hooks.add(Hook(HOOK, ("memory", "namespace"), self._follow, self._rebuild))
        engine.after_erasing.append(self.refresh)

    async def refresh(self, namespace: str) -> str:
        """Write the file if it has changed, and return its text."""
        return await asyncio.shield(self._refresh(namespace))

    async def _refresh(self, namespace: str) -> str:
        async with self._lock:
            text = await self._store.read(
                namespace, lambda view: markdown.render(rules.notes(view))
            )
            await asyncio.to_thread(self._reports.write, namespace, NAME, text)
        return text

    async def _follow(self, events: Sequence[EventRow]) -> None:
        by_namespace: dict[str, list[EventRow]] = {}
        for event in events:
            by_namespace.setdefault(event.namespace, []).append(event)
        for namespace, here in by_namespace.items():
            if here[0].type == "namespace.erased":
                await self._remove_orphans()
            elif await self._store.read(namespace, partial(_concerns_notes, here)):
                await self.refresh(namespace)

    async def _rebuild(self) -> None:
        for namespace in await self._remove_orphans():
            await self.refresh(namespace)

    async def _remove_orphans(self) -> list[str]:
        """Return the namespaces that exist."""
        async with self._lock:
            names = await self._store.read(EVERYWHERE, lambda view: list(namespaces.names(view)))
            await asyncio.to_thread(self._reports.keep_only, names, NAME)
        return names


def _concerns_notes(events: Sequence[EventRow], view: View) -> bool:
    ids = [event.subject for event in events]
    return any(event.type in _GONE for event in events) or rules.any_is_a_note(view, ids)

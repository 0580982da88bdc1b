"""Each namespace's notes.md."""

from __future__ import annotations

from collections.abc import Sequence

from hypnod_daemon.engine.store.event_log import EventRow
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.memory.notes import markdown, rules
from hypnod_daemon.subjects.memory.rows import GONE_EVENTS

NAME = "notes.md"


class NotesFile:
    def __init__(self, engine: Engine) -> None:
        renderers = {NAME: lambda view: markdown.render(rules.notes(view))}
        self._files = engine.keep_reports("notes", ["memory"], renderers, _concerns_notes)

    async def refresh(self, namespace: str) -> str:
        """Write the file if it has changed, and return its text."""
        return (await self._files.refresh(namespace))[NAME]


def _concerns_notes(events: Sequence[EventRow], view: View) -> bool:
    ids = [event.subject for event in events]
    return any(event.type in GONE_EVENTS for event in events) or rules.any_is_a_note(view, ids)

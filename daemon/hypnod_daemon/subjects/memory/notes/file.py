"""Each namespace's notes.md."""

from __future__ import annotations

from collections.abc import Sequence

from hypnod_daemon.engine.jobs.report_files import ReportFiles
from hypnod_daemon.engine.reports import Reports
from hypnod_daemon.engine.store.event_log import EventRow
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory.notes import markdown, rules
from hypnod_daemon.subjects.memory.rows import GONE_EVENTS

NAME = "notes.md"


def notes_file(store: Store, reports: Reports) -> ReportFiles:
    """What keeps the file current."""
    renderers = {NAME: lambda view: markdown.render(rules.notes(view))}
    return ReportFiles(store, reports, renderers, _concerns_notes)


def _concerns_notes(events: Sequence[EventRow], view: View) -> bool:
    ids = [event.subject for event in events]
    return any(event.type in GONE_EVENTS for event in events) or rules.any_is_a_note(view, ids)

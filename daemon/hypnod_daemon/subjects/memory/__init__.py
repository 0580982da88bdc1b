"""Memories: writing, recall and their life."""

from hypnod_daemon.subjects.memory import rows as memories
from hypnod_daemon.subjects.memory.cues import is_short_answer, is_specific, only_asks
from hypnod_daemon.subjects.memory.drafts import Draft
from hypnod_daemon.subjects.memory.kinds import require_kind
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle, require_uncherished, require_visible
from hypnod_daemon.subjects.memory.recall.context import estimate_tokens, framed, one_line
from hypnod_daemon.subjects.memory.recall.dates import local_date, zone_named
from hypnod_daemon.subjects.memory.recall.found import Found, Point
from hypnod_daemon.subjects.memory.recall.index import MemoryIndex
from hypnod_daemon.subjects.memory.recall.intent import only_steers
from hypnod_daemon.subjects.memory.recall.leads import Lead
from hypnod_daemon.subjects.memory.recall.query import Query
from hypnod_daemon.subjects.memory.recall.quotes import ending, quote
from hypnod_daemon.subjects.memory.recall.selection import Entry
from hypnod_daemon.subjects.memory.replies import Presenter
from hypnod_daemon.subjects.memory.rows import GONE_EVENTS, MemoryRow
from hypnod_daemon.subjects.memory.sameness import plain_form
from hypnod_daemon.subjects.memory.sleep import edits
from hypnod_daemon.subjects.memory.speakers import is_assistant, speaker_of
from hypnod_daemon.subjects.memory.subject import Memory
from hypnod_daemon.subjects.memory.writing import Writing

__all__ = [
    "GONE_EVENTS",
    "Draft",
    "Entry",
    "Found",
    "Lead",
    "Lifecycle",
    "Memory",
    "MemoryIndex",
    "MemoryRow",
    "Point",
    "Presenter",
    "Query",
    "Writing",
    "edits",
    "ending",
    "estimate_tokens",
    "framed",
    "is_assistant",
    "is_short_answer",
    "is_specific",
    "local_date",
    "memories",
    "one_line",
    "only_asks",
    "only_steers",
    "plain_form",
    "quote",
    "require_kind",
    "require_uncherished",
    "require_visible",
    "speaker_of",
    "zone_named",
]

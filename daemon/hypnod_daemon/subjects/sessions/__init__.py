"""Sessions, and the branches, workflows and memories that hang on them."""

from hypnod_daemon.subjects.sessions import messages as session_messages
from hypnod_daemon.subjects.sessions import permanent as permanent_memories
from hypnod_daemon.subjects.sessions import rows as session_rows
from hypnod_daemon.subjects.sessions import work as session_work
from hypnod_daemon.subjects.sessions.lifecycle import ACTIVE, Lifecycle
from hypnod_daemon.subjects.sessions.rows import POSITIVE, Session
from hypnod_daemon.subjects.sessions.subject import Sessions

__all__ = [
    "ACTIVE",
    "POSITIVE",
    "Lifecycle",
    "Session",
    "Sessions",
    "permanent_memories",
    "session_messages",
    "session_rows",
    "session_work",
]

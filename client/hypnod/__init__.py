"""Durable, shared memory for AI agents: the client of the hypnod daemon."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from hypnod.client import AsyncClient, Client
from hypnod.errors import (
    Conflict,
    DeadlineExceeded,
    Error,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    ResourceExhausted,
    Unavailable,
)
from hypnod.records import Context, Erasure, Hit, Hits, Kind, Memory, MemoryVersion, State
from hypnod.version import __version__

if TYPE_CHECKING:
    from hypnod import lenses, testing
    from hypnod.admin import Status
    from hypnod.data import Datum
    from hypnod.events import Event
    from hypnod.graph import Entity, Relation
    from hypnod.learning import Experience
    from hypnod.lessons import Lesson, Suggestion
    from hypnod.patterns import Pattern
    from hypnod.planner import Plan
    from hypnod.proposals import Proposal
    from hypnod.session import Session
    from hypnod.sleep import SleepReport

__all__ = [
    "AsyncClient",
    "Client",
    "Conflict",
    "Context",
    "Datum",
    "DeadlineExceeded",
    "Entity",
    "Erasure",
    "Error",
    "Event",
    "Experience",
    "FailedPrecondition",
    "Hit",
    "Hits",
    "InvalidArgument",
    "Kind",
    "Lesson",
    "Memory",
    "MemoryVersion",
    "NotFound",
    "Pattern",
    "Plan",
    "Proposal",
    "Relation",
    "ResourceExhausted",
    "Session",
    "SleepReport",
    "State",
    "Status",
    "Suggestion",
    "Unavailable",
    "__version__",
    "lenses",
    "testing",
]

_MODULE_OF = {
    "Datum": "data",
    "Session": "session",
    "Experience": "learning",
    "Plan": "planner",
    "Pattern": "patterns",
    "Suggestion": "lessons",
    "Lesson": "lessons",
    "Relation": "graph",
    "Entity": "graph",
    "Event": "events",
    "Proposal": "proposals",
    "SleepReport": "sleep",
    "Status": "admin",
}


def __getattr__(name: str) -> Any:
    """Import the less used names on demand, to keep `import hypnod` quick."""
    if name in ("lenses", "testing"):
        return importlib.import_module(f"hypnod.{name}")
    if name in _MODULE_OF:
        return getattr(importlib.import_module(f"hypnod.{_MODULE_OF[name]}"), name)
    raise AttributeError(f"module 'hypnod' has no attribute {name!r}")

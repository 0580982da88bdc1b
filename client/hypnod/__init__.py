"""Durable, shared memory for AI agents: the client of the hypnod daemon."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from hypnod._contract.errors import (
    Conflict,
    DeadlineExceeded,
    Error,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    ResourceExhausted,
    Unavailable,
)
from hypnod._contract.kinds import Kind, State
from hypnod._contract.version import __version__

if TYPE_CHECKING:
    from hypnod import lenses, testing
    from hypnod._api.admin import Status
    from hypnod._api.client import AsyncClient, Client
    from hypnod._api.data import Datum
    from hypnod._api.events import Event
    from hypnod._api.facts import Fact, Profile
    from hypnod._api.graph import Entity, Relation
    from hypnod._api.learning import Experience
    from hypnod._api.lessons import Lesson, Suggestion
    from hypnod._api.patterns import Pattern
    from hypnod._api.planner import Plan
    from hypnod._api.proposals import Proposal
    from hypnod._api.records import Considered, Context, Erasure, Hit, Hits, Memory, MemoryVersion
    from hypnod._api.session import Session
    from hypnod._api.sleep import SleepReport

__all__ = [
    "AsyncClient",
    "Client",
    "Conflict",
    "Considered",
    "Context",
    "Datum",
    "DeadlineExceeded",
    "Entity",
    "Erasure",
    "Error",
    "Event",
    "Experience",
    "Fact",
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
    "Profile",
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
    **dict.fromkeys(("Client", "AsyncClient"), "client"),
    **dict.fromkeys(
        ("Considered", "Context", "Erasure", "Hit", "Hits", "Memory", "MemoryVersion"), "records"
    ),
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
    "Fact": "facts",
    "Profile": "facts",
    "Proposal": "proposals",
    "SleepReport": "sleep",
    "Status": "admin",
}


def __getattr__(name: str) -> Any:
    """Import names on demand, so that `import hypnod` is quick and loads no gRPC."""
    if name in ("lenses", "testing"):
        return importlib.import_module(f"hypnod.{name}")
    if name in _MODULE_OF:
        return getattr(importlib.import_module(f"hypnod._api.{_MODULE_OF[name]}"), name)
    raise AttributeError(f"module 'hypnod' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

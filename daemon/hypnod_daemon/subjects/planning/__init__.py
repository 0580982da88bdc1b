"""Actions, and the search for the cheapest way from a state to a goal."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hypnod_daemon.subjects.planning.subject import Planning

__all__ = ["Planning"]


def __getattr__(name: str) -> Any:
    """Import on demand. Each search's process passes through here, and needs no engine."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.subject"), name)

"""The settings under [sessions]."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class SessionSettings:
    """The settings under [sessions]."""

    abandoned_hours: float = 24
    fingerprint_from_characters: int = 200
    prune_every: int = 10
    prune_after_days: int = 180
    health_sessions: int = 50
    max_sessions: int = 100_000
    max_branches: int = 10_000
    max_workflows: int = 10_000

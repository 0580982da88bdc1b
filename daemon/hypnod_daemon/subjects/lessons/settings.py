"""The settings under [lessons]."""

from __future__ import annotations

from dataclasses import dataclass

from hypnod_daemon.engine.config import between


@dataclass(frozen=True)
class LessonSettings:
    """The settings under [lessons]."""

    close_above: float = between(0.01, 1, default=0.5)
    recurring_from: int = 3
    change_approach_from: int = 5
    high_failure_rate: float = between(0, 1, default=0.5)
    prune_after_days: int = 30
    max_fixes: int = between(1, 1000, default=200)
    max_lessons: int = 1_000_000

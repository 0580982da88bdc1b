"""The settings under [evolution]."""

from __future__ import annotations

from dataclasses import dataclass

from hypnod_daemon.engine.config import between


@dataclass(frozen=True)
class EvolutionSettings:
    """The settings under [evolution]."""

    every: int = 5
    sessions: int = 200
    draft_from: float = between(0, 2, default=0.7)
    apply_from: float = between(0, 2, default=0.9)
    drop_at: float = between(0, 1, default=0.2)
    min_sessions: int = between(2, 1000, default=5)
    standard_errors: float = between(0, 100, default=3)
    recommendation_gain: float = 0.2
    combination_gain: float = 0.1
    efficiency_ratio: float = 2
    drift: float = 0.15
    error_sessions: int = 3
    ban_hits: int = 5
    ban_sessions: int = 3
    ban_ratio: float = 2
    max_pending_per_kind: int = 10

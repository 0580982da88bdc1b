"""The settings under [graph] and [dream]."""

from __future__ import annotations

from dataclasses import dataclass

from hypnod_daemon.engine.config import between


@dataclass(frozen=True)
class GraphSettings:
    """The settings under [graph]."""

    first_weight: float = between(0.01, 1, default=0.5)
    repeat_weight: float = between(0, 1, default=0.1)
    derived_edges: int = 20
    prune_after_days: int = 90
    max_entities: int = 1_000_000
    max_relations: int = 5_000_000


@dataclass(frozen=True)
class DreamSettings:
    """The settings under [dream]."""

    rounds: int = 10
    fires_at: float = between(0.01, 1, default=0.2)
    spread: float = between(0.01, 1, default=0.5)
    fade: float = between(0.01, 1, default=0.9)
    associates_at: float = between(0.01, 1, default=0.125)
    max_proposals: int = 10
    max_work: int = 1_000_000

"""The settings under [learning] and [patterns]."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from hypnod_daemon.engine.config import between

Sampling = Literal["td_error", "uniform"]


@dataclass(frozen=True)
class LearningSettings:
    """The settings under [learning]."""

    alpha: float = between(0.0001, 1, default=0.1)
    gamma: float = between(0, 1, default=0.95)
    epsilon: float = between(0, 1, default=0.3)
    epsilon_decay: float = between(0, 1, default=0.995)
    min_epsilon: float = between(0, 1, default=0.01)
    replay_window: int = 10_000
    replay_batch: int = between(1, 256, default=32)
    replay_batches: int = between(0, 10, default=1)
    replay_sampling: Sampling = "td_error"
    max_experiences: int = 100_000
    max_q_values: int = 1_000_000
    max_tables: int = 10_000

    def epsilon_after(self, episodes: int) -> float:
        return max(self.epsilon * self.epsilon_decay**episodes, min(self.min_epsilon, self.epsilon))


@dataclass(frozen=True)
class PatternSettings:
    """The settings under [patterns]."""

    success_adds: float = between(0, 1, default=0.02)
    failure_takes: float = between(0, 1, default=0.01)
    long_term_successes: int = 3
    long_term_rate: float = between(0, 1, default=0.7)
    long_term_confidence: float = between(0, 1, default=0.6)
    min_experiences: int = 3
    repeat_above: float = between(0, 1, default=0.8)
    avoid_below: float = between(0, 1, default=0.3)
    max_decisions: int = 100_000

"""What follows from time. It is computed on read, so that a day's passing rewrites no row."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from hypnod.v1 import memory_pb2 as pb
from hypnod_daemon.engine.clock import MINUTE
from hypnod_daemon.engine.config import between
from hypnod_daemon.subjects.memory.kinds import KindSettings
from hypnod_daemon.subjects.memory.rows import MemoryRow


@dataclass(frozen=True)
class MemorySettings:
    """The settings under [memory]."""

    dormant_minutes: float = 5
    fade_below: float = between(0, 0.9, default=0.2)
    recall_boost: float = between(0, 1, default=0.05)
    seed_ripens_at: float = between(0, 1, default=0.7)
    resolution_half_life_days: float = 10
    min_resolution: float = between(0.001, 0.9, default=0.1)


@dataclass(frozen=True)
class Decay:
    """Computes a memory's relevance, resolution and state from the time that has passed."""

    settings: MemorySettings
    kinds: Mapping[str, KindSettings]

    def relevance(self, row: MemoryRow) -> float:
        if row.cherished or row.lasting:
            return row.relevance
        half_lives = (row.today - row.anchor_day) / self.kinds[row.kind].half_life_days
        return float(row.relevance * 0.5**half_lives)

    @property
    def relevance_sql(self) -> str:
        """`relevance` for `memories m`, given `:today`."""
        rates = (
            f"WHEN '{name}' THEN {1 / kind.half_life_days}" for name, kind in self.kinds.items()
        )
        half_lives = f"(:today - m.anchor_day) * CASE m.kind {' '.join(rates)} END"
        return f"m.relevance * iif(m.cherished OR m.lasting, 1, pow(0.5, {half_lives}))"

    def resolution(self, row: MemoryRow) -> float:
        if row.composted_day is None:
            return 1.0
        half_lives = (row.today - row.composted_day) / self.settings.resolution_half_life_days
        return float(max(0.5**half_lives, self.settings.min_resolution))

    def state(self, row: MemoryRow, now: int, *, asleep: bool = False) -> pb.State.ValueType:
        if row.composted_day is not None or row.hidden_at(now):
            return pb.STATE_COMPOSTING
        if row.used_at > self.dormant_before(now):
            return pb.STATE_ACTIVE
        return pb.STATE_DREAMING if asleep else pb.STATE_DORMANT

    def is_perishing(self, memory: pb.Memory) -> bool:
        """Whether sleep is about to prune a memory, unless somebody shows that it is wanted."""
        is_late = memory.resolution < self.settings.min_resolution**0.5  # Halfway there.
        return is_late and self.kinds[memory.kind].perishable and not (memory.key or memory.hidden)

    def dormant_before(self, now: int) -> int:
        return now - int(self.settings.dormant_minutes * MINUTE)

"""The settings under [style]."""

from __future__ import annotations

from dataclasses import dataclass

from hypnod_daemon.engine.config import between


@dataclass(frozen=True)
class StyleSettings:
    """The settings under [style]."""

    false_positive_factor: float = between(0, 1, default=0.85)
    active_from: float = between(0.01, 1, default=0.5)
    scan_from_characters: int = 50
    max_scan_seconds: float = 5
    passes_from: float = between(0, 100, default=70)
    retries_from: float = between(0, 100, default=40)
    detection_days: float = 30
    max_patterns: int = 500
    max_records: int = 100_000

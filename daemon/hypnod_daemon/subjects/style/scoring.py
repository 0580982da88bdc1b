"""A text's score, from its fingerprint and its hits."""

from __future__ import annotations

from hypnod_daemon.subjects.style.prose import Fingerprint, words_of
from hypnod_daemon.subjects.style.settings import StyleSettings

FULL_PART = 20
_BEST_VARIANCE = 30


def parts_of(fingerprint: Fingerprint, hits: int, likeness: float | None) -> dict[str, float]:
    """`likeness` to the original is from 0 to 1."""
    passives, fillers = fingerprint.passives_per_sentence, fingerprint.fillers_per_thousand
    parts = {
        "lexical_diversity": 40 * fingerprint.type_token_ratio,
        "structural_variation": 20 - 0.3 * abs(fingerprint.sentence_variance - _BEST_VARIANCE),
        "voice": 20 - min(10, 40 * passives) - min(10, 0.5 * fillers),
        "pattern_absence": 20 - 3 * hits,
    }
    if likeness is not None:
        parts["meaning_kept"] = 20 * likeness
    return {name: float(min(max(part, 0), FULL_PART)) for name, part in parts.items()}


def total_of(parts: dict[str, float]) -> float:
    return round(100 * sum(parts.values()) / (FULL_PART * len(parts)), 6)


def verdict_on(total: float, settings: StyleSettings) -> str:
    if total >= settings.passes_from:
        return "pass"
    return "retry" if total >= settings.retries_from else "escalate"


def shared_words(one: str, other: str) -> float:
    """The likeness of two texts when there is no model."""
    these, those = set(words_of(one)), set(words_of(other))
    return 2 * len(these & those) / max(len(these) + len(those), 1)

"""How each kind of memory starts, fades and ends."""

from __future__ import annotations

import math
from dataclasses import dataclass

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.config import Config, between, nearest


@dataclass(frozen=True)
class KindSettings:
    """The settings under [kinds.<name>]: how memories of one kind fade and end."""

    start: float = between(0.01, 1, default=1.0)
    half_life_days: float = between(0.1, math.inf, default=60.0)
    reinforcement: float = between(0, 1, default=0.1)
    # Pruned once it has faded. Others go only when their namespace is over budget.
    perishable: bool = False
    # Retention, which is off unless set: sleep prunes what is older, or past this many.
    keep_days: float | None = None
    keep_count: int | None = None


_LASTING = KindSettings(half_life_days=math.inf)
_ORDINARY = KindSettings()
_FLEETING = KindSettings(start=0.8, half_life_days=7, perishable=True)

DEFAULTS: dict[str, KindSettings] = {
    Kind.BELIEF: _LASTING,
    Kind.DECISION: _LASTING,
    Kind.MISTAKE: _LASTING,
    Kind.CONVENTION: _LASTING,
    Kind.NOTE: _ORDINARY,
    Kind.FACT: _ORDINARY,
    Kind.PREFERENCE: _ORDINARY,
    Kind.INSIGHT: _ORDINARY,
    Kind.MESSAGE: _ORDINARY,
    Kind.PATTERN: KindSettings(start=0.7, half_life_days=30, reinforcement=0.15),
    Kind.CONTEXT: _FLEETING,
    Kind.TOOL_OUTCOME: _FLEETING,
    Kind.WORKFLOW_OUTCOME: _FLEETING,
    Kind.SEED: KindSettings(start=0.4, half_life_days=7, reinforcement=0.2, perishable=True),
}


def configured(config: Config) -> dict[str, KindSettings]:
    return {str(kind): config.section(f"kinds.{kind}", usual) for kind, usual in DEFAULTS.items()}


def require_kind(kind: str) -> str:
    if kind not in DEFAULTS:
        raise InvalidArgument(
            f"{kind!r} is not a kind; the nearest is '{nearest(kind, DEFAULTS)}'. The kinds are "
            f"{', '.join(DEFAULTS)}.",
            "UNKNOWN_KIND",
        )
    return kind

"""Patterns: memories of that kind, and the record of their use."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.json_text import to_json
from hypnod._contract.kinds import Kind
from hypnod.v1 import patterns_pb2 as pb
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.learning import decisions
from hypnod_daemon.subjects.learning.settings import PatternSettings
from hypnod_daemon.subjects.memory import Draft, Lifecycle, MemoryRow, memories, require_visible

LOWEST_CONFIDENCE = 0.1
_USES_FOR_FULL_CREDIT = 100
# A quality as a page token holds it.
QUALITY_STEPS = 10**9


class Use(NamedTuple):
    """A pattern's track record: its confidence, uses and successes."""

    confidence: float = 0.5
    uses: int = 0
    successes: int = 0

    @property
    def success_rate(self) -> float:
        return self.successes / max(self.uses, 1)

    @property
    def quality(self) -> float:
        experience = min(self.uses / _USES_FOR_FULL_CREDIT, 1)
        return round(0.3 * self.confidence + 0.2 * experience + 0.5 * self.success_rate, 9)

    def after(self, settings: PatternSettings, *, succeeded: bool) -> Use:
        moved = self.confidence + (settings.success_adds if succeeded else -settings.failure_takes)
        confidence = min(max(round(moved, 9), LOWEST_CONFIDENCE), 1)
        return Use(confidence, self.uses + 1, self.successes + succeeded)

    def is_proven(self, settings: PatternSettings) -> bool:
        return (
            self.successes >= settings.long_term_successes
            and self.success_rate >= settings.long_term_rate
            and self.confidence >= settings.long_term_confidence
        )


def draft_of(
    text: str,
    domain: str,
    conditions: Sequence[str],
    actions: Sequence[str],
    *,
    avoid: bool,
) -> Draft:
    described = {
        "domain": domain,
        "conditions": list(conditions),
        "actions": list(actions),
        "avoid": avoid,
    }
    metadata = {name: value for name, value in described.items() if value}
    return Draft.of(text, kind=Kind.PATTERN.value, metadata=to_json(metadata) if metadata else "")


def use_of(view: View, id: str) -> Use | None:
    row = view.row("SELECT confidence, uses, successes FROM pattern_records WHERE id = :id", id=id)
    return Use(*row) if row else None


def save(tx: Transaction, id: str, use: Use) -> None:
    tx.connection.execute(
        "REPLACE INTO pattern_records VALUES (?, ?, ?, ?, ?)", (id, tx.namespace, *use)
    )


def record_use(
    tx: Transaction, id: str, lifecycle: Lifecycle, settings: PatternSettings, *, succeeded: bool
) -> MemoryRow:
    row = memories.require(tx, id)
    if row.kind != Kind.PATTERN:
        raise FailedPrecondition(f"Memory {id} is a {row.kind}, not a pattern.", "WRONG_KIND")
    require_visible(tx, row)
    use = (use_of(tx, id) or Use()).after(settings, succeeded=succeeded)
    save(tx, id, use)
    tx.emit("pattern.used", id)
    if not succeeded:
        return row
    if use.is_proven(settings) and not row.lasting:
        tx.emit("pattern.promoted", id)
        return lifecycle.reinforce(tx, row, lasting=True)
    return lifecycle.reinforce(tx, row)


def get(view: View, id: str) -> pb.Pattern | None:
    row = memories.by_id(view, id)
    is_there = row and row.kind == Kind.PATTERN and not row.hidden_at(view.now)
    return present(view, row) if row and is_there else None


def best_first(
    view: View, domain: str, before: tuple[int, int]
) -> Iterator[tuple[tuple[int, int], pb.Pattern]]:
    sql = "SELECT id, confidence, uses, successes FROM pattern_records WHERE namespace = :namespace"
    uses = {id: Use(*use) for id, *use in view.scan(sql)}
    places = {
        (round(uses.get(id, Use()).quality * QUALITY_STEPS), seq): id
        for seq, id in memories.of_kind(view, Kind.PATTERN)
    }
    for place in sorted((place for place in places if place < before), reverse=True):
        pattern = present(view, memories.require(view, places[place]))
        if domain in ("", pattern.domain):
            yield place, pattern


def present(view: View, row: MemoryRow) -> pb.Pattern:
    use, metadata = use_of(view, row.id) or Use(), json.loads(row.metadata or "{}")
    return pb.Pattern(
        id=row.id,
        namespace=row.namespace,
        agent=row.agent,
        text=row.text,
        domain="".join(_strings(metadata.get("domain"))[:1]),
        conditions=_strings(metadata.get("conditions")),
        actions=_strings(metadata.get("actions")),
        avoid=metadata.get("avoid") is True,
        success_rate=use.success_rate,
        quality=use.quality,
        long_term=bool(row.lasting),
        evidence=decisions.evidence_for(view, row.id),
        **use._asdict(),
    )


def _strings(value: Any) -> list[str]:
    """`remember` can make a pattern with any metadata at all."""
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    ]

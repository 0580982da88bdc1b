"""Fits a statement into the history of a source's relations, in whatever order it arrives."""

from __future__ import annotations

import json
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.graph import relations
from hypnod_daemon.subjects.graph.entities import Named
from hypnod_daemon.subjects.graph.relations import HOLDS, Relation
from hypnod_daemon.subjects.graph.settings import GraphSettings

_REPEATS_KEPT = 100
_RIVALS = "source = :source AND type = :type AND +target != :target"


@dataclass(frozen=True)
class Statement:
    source: Named
    type: str
    target: Named
    at: int
    until: int | None = None
    exclusive: bool = False
    weight: float | None = None
    derived: bool = False

    @property
    def ends(self) -> dict[str, Any]:
        return {
            "source": self.source.entity.seq,
            "type": self.type,
            "target": self.target.entity.seq,
        }


def record(tx: Transaction, said: Statement, settings: GraphSettings) -> Relation:
    if said.exclusive:
        rivals = f"{_RIVALS} AND exclusive IN (0, 1) AND {HOLDS}"
        for rival in list(relations.select(tx, rivals, at=said.at, **said.ends)):
            _cut(tx, rival, said.at)
    spans = [span for span in relations.between(tx, **said.ends) if span.valid_until > said.at]
    if spans and spans[0].valid_from <= said.at:
        span = _repeated(spans.pop(0), said, settings)
        if said.until is not None and said.until < span.valid_until:
            span = _cut(tx, span, said.until)
        elif said.until is not None:
            span = span._replace(valid_until=_end_of(tx, said), own_until=None)
    else:
        span = _add(tx, _first(tx, said, settings))
        if not spans:
            return span
    for later in spans:
        if later.valid_from <= span.valid_until and later.valid_from < later.valid_until:
            span = _joined(span, later)
            tx.delete("relations", later.seq)
    return _save(tx, span)


def _first(tx: Transaction, said: Statement, settings: GraphSettings) -> Relation:
    return Relation(
        seq=0,
        namespace=tx.namespace,
        stated_source=said.source.owner,
        stated_target=said.target.owner,
        weight=said.weight or settings.first_weight,
        evidence=1,
        valid_from=said.at,
        valid_until=_end_of(tx, said),
        own_until=None,
        repeats="[]",
        exclusive=said.exclusive,
        derived=said.derived,
        agent=tx.agent,
        **said.ends,
    )


def _repeated(span: Relation, said: Statement, settings: GraphSettings) -> Relation:
    # Nothing exclusive competes with a derived edge, so its times would only take room.
    times = [*json.loads(span.repeats), *([] if said.derived else [said.at])]
    return span._replace(
        weight=said.weight or min(round(span.weight + settings.repeat_weight, 9), 1),
        evidence=span.evidence + 1,
        repeats=_packed(times, span.valid_from),
        exclusive=span.exclusive or said.exclusive,
        derived=span.derived and said.derived,
    )


def _joined(span: Relation, later: Relation) -> Relation:
    times = [*json.loads(span.repeats), later.valid_from, *json.loads(later.repeats)]
    return span._replace(
        weight=max(span.weight, later.weight),
        evidence=span.evidence + later.evidence,
        # The later statement knows better when it ends.
        valid_until=later.valid_until,
        repeats=_packed(times, span.valid_from),
        exclusive=span.exclusive or later.exclusive,
    )


def _end_of(view: View, said: Statement) -> int:
    """When it was said to end, or else when an exclusive rival is next said to hold."""
    # Exclusive spans do not overlap, so the first to end are also the first to begin.
    successors = f"{_RIVALS} AND exclusive = 1 AND valid_until > :at ORDER BY valid_until LIMIT 2"
    times = [
        time
        for rival in relations.select(view, successors, at=said.at, **said.ends)
        for time in (rival.valid_from, *json.loads(rival.repeats))
        if time > said.at
    ]
    return min([FOREVER if said.until is None else said.until, *times])


def _cut(tx: Transaction, span: Relation, at: int) -> Relation:
    """End a span. If it was said again later, it resumes then."""
    times = json.loads(span.repeats)
    if later := [time for time in times if time > at]:
        resumed = span._replace(valid_from=later[0], repeats=_packed(later, later[0]))
        _add(tx, resumed._replace(evidence=len(later)))
    ended = span._replace(
        valid_until=at,
        own_until=None,
        evidence=span.evidence - len(later),
        repeats=_packed([time for time in times if time <= at], span.valid_from),
    )
    return _save(tx, ended)


def reconcile(tx: Transaction, source: int) -> None:
    """After a merge or a split: let each exclusive relation end just those now before it."""
    tx.execute(
        "UPDATE relations SET valid_until = own_until, own_until = NULL "
        "WHERE source = :source AND own_until IS NOT NULL",
        source=source,
    )
    in_order = relations.select(
        tx, "source = :source ORDER BY type, valid_from, seq", source=source
    )
    for _, spans in groupby(list(in_order), lambda span: span.type):
        running: list[Relation] = []
        for span in spans:
            if span.exclusive and span.valid_from < span.valid_until:
                for earlier in running:
                    if earlier.valid_until > span.valid_from:
                        ended = {"valid_until": span.valid_from, "own_until": earlier.valid_until}
                        tx.update("relations", earlier.seq, **ended)
                running = []
            running.append(span)


def _packed(times: list[int], start: int) -> str:
    return str(sorted({time for time in times if time > start})[-_REPEATS_KEPT:])


def _add(tx: Transaction, span: Relation) -> Relation:
    return span._replace(seq=tx.insert("relations", **span._asdict() | {"seq": None}))


def _save(tx: Transaction, span: Relation) -> Relation:
    changing = ("weight", "evidence", "valid_until", "own_until", "repeats", "exclusive", "derived")
    tx.update("relations", span.seq, **{name: getattr(span, name) for name in changing})
    return span

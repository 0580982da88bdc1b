"""Fits a statement into the history of a source's relations, in whatever order it arrives."""

from __future__ import annotations

import heapq
import json
from collections.abc import Iterable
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
# By the ends as they were named: what was said of two merged entities must stay apart.
_RIVALS = (
    "source = :source AND type = :type "
    "AND (stated_source, stated_target) != (:stated_source, :stated_target)"
)


@dataclass(frozen=True)
class Statement:
    """A caller's claim that a relation holds from some time on."""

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

    @property
    def stated_ends(self) -> dict[str, Any]:
        return {"stated_source": self.source.owner, "stated_target": self.target.owner}


def record(tx: Transaction, said: Statement, settings: GraphSettings) -> Relation:
    if said.exclusive:
        rivals = f"{_RIVALS} AND exclusive IN (0, 1) AND {HOLDS}"
        for rival in list(
            relations.select(tx, rivals, at=said.at, **said.ends, **said.stated_ends)
        ):
            _cut(tx, rival, said.at)
    spans = []
    for span in relations.between(tx, **said.ends, after=said.at):
        if span.stated_ends == (said.source.owner, said.target.owner):
            spans.append(span)
        elif said.until is not None and span.valid_from < said.until < span.valid_until:
            _cut(tx, span, said.until, for_good=True)  # Its twin from before a merge ends too.
    if spans and spans[0].valid_from <= said.at:
        span = _repeated(spans.pop(0), said, settings)
        if said.until is not None and said.until < span.valid_until:
            span = _cut(tx, span, said.until, for_good=True)[0]
        elif said.until is not None:
            span = span.ending(_end_of(tx, said), said.until)
    else:
        span = add(tx, first_span(tx, said, settings))
        if not spans:
            return span
    for later in spans:
        if later.valid_from <= span.valid_until and later.valid_from < later.valid_until:
            span = _joined(span, later)
            tx.delete("relations", later.seq)
    return _save(tx, span)


def first_span(tx: Transaction, said: Statement, settings: GraphSettings) -> Relation:
    return Relation(
        seq=0,
        namespace=tx.namespace,
        weight=said.weight or settings.first_weight,
        evidence=1,
        valid_from=said.at,
        valid_until=FOREVER,
        own_until=None,
        repeats="[]",
        exclusive=said.exclusive,
        derived=said.derived,
        agent=tx.agent,
        **said.ends,
        **said.stated_ends,
    ).ending(_end_of(tx, said), FOREVER if said.until is None else said.until)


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
        own_until=later.own_until,
        repeats=_packed(times, span.valid_from),
        exclusive=span.exclusive or later.exclusive,
    )


def _end_of(view: View, said: Statement) -> int:
    """When it was said to end, or else when an exclusive rival is next said to hold."""
    # Exclusive spans do not overlap, so the first to end are also the first to begin.
    successors = f"{_RIVALS} AND exclusive = 1 AND valid_until > :at ORDER BY valid_until LIMIT 2"
    times = [
        time
        for rival in relations.select(view, successors, at=said.at, **said.ends, **said.stated_ends)
        for time in (rival.valid_from, *json.loads(rival.repeats))
        if time > said.at
    ]
    return min([FOREVER if said.until is None else said.until, *times])


def _cut(tx: Transaction, span: Relation, at: int, *, for_good: bool = False) -> list[Relation]:
    """End a span. If it was said again later it resumes then, and both parts are returned."""
    times = json.loads(span.repeats)
    later = [time for time in times if time > at]
    resumed = []
    if later:
        rest = span._replace(valid_from=later[0], repeats=_packed(later, later[0]))
        resumed.append(add(tx, rest._replace(evidence=len(later))))
    ended = span.ending(at, at if for_good else min([*later, span.stated_until]))._replace(
        evidence=span.evidence - len(later),
        repeats=_packed([time for time in times if time <= at], span.valid_from),
    )
    return [_save(tx, ended), *resumed]


def reconcile(tx: Transaction, source: int) -> None:
    """Work a source's history out again, after a merge, a split or a deletion."""
    by_type = "source = :source ORDER BY type, valid_from, seq"
    for _, group in groupby(list(relations.select(tx, by_type, source=source)), lambda r: r.type):
        waiting = [(span.valid_from, span.seq, span) for span in _as_stated(tx, group)]
        running: list[Relation] = []
        while waiting:
            start, _, span = heapq.heappop(waiting)
            if span.exclusive:
                for earlier in running:
                    for rest in _cut(tx, earlier, start)[1:] if earlier.valid_until > start else ():
                        heapq.heappush(waiting, (rest.valid_from, rest.seq, rest))
                running = []
            running.append(span)


def _as_stated(tx: Transaction, in_order: Iterable[Relation]) -> list[Relation]:
    """Take back all that successors did to some spans."""
    whole: list[Relation] = []
    latest: dict[tuple[int, int], int] = {}
    for stored in in_order:
        span = stored.ending(stored.stated_until, stored.stated_until)
        place = latest.get(span.stated_ends)
        if place is not None and span.valid_from <= whole[place].valid_until:
            whole[place] = _save(tx, _joined(whole[place], span))
            tx.delete("relations", span.seq)
        else:
            latest[span.stated_ends] = len(whole)
            whole.append(span if span == stored else _save(tx, span))
    return whole


def _packed(times: list[int], start: int) -> str:
    return str(sorted({time for time in times if time > start})[-_REPEATS_KEPT:])


def add(tx: Transaction, span: Relation) -> Relation:
    return span._replace(seq=tx.insert("relations", **span._asdict() | {"seq": None}))


def _save(tx: Transaction, span: Relation) -> Relation:
    changing = ("weight", "evidence", "valid_until", "own_until", "repeats", "exclusive", "derived")
    tx.update("relations", span.seq, **{name: getattr(span, name) for name in changing})
    return span

"""The SQL of relations."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from typing import Any, NamedTuple

from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.store.transaction import View

HOLDS = "valid_from <= :at AND valid_until > :at"


class Relation(NamedTuple):
    """An edge of the graph, with the time in which it holds."""

    seq: int
    namespace: str
    source: int
    type: str
    target: int
    stated_source: int
    stated_target: int
    weight: float
    evidence: int
    valid_from: int
    valid_until: int
    own_until: int | None
    repeats: str
    exclusive: bool
    derived: bool
    agent: str
    claimed: bool = False

    @property
    def stated_ends(self) -> tuple[int, int]:
        return self.stated_source, self.stated_target

    @property
    def stated_until(self) -> int:
        return self.valid_until if self.own_until is None else self.own_until

    def ending(self, at: int, stated: int) -> Relation:
        return self._replace(valid_until=at, own_until=None if at == stated else stated)

    def other_than(self, entity: int) -> int:
        return self.target if self.source == entity else self.source


def select(view: View, condition: str, /, **values: Any) -> Iterator[Relation]:
    """The condition must name an entity or the namespace."""
    return map(Relation._make, view.scan(f"SELECT * FROM relations WHERE {condition}", **values))


def around(view: View, entity: int, at: int) -> Iterator[Relation]:
    """An entity's relations at a time, strongest first. Lazy, since hubs have thousands."""
    sides = (
        select(view, f"{end} = :entity AND {HOLDS} ORDER BY weight DESC", entity=entity, at=at)
        for end in ("source", "target")
    )
    return heapq.merge(*sides, key=lambda relation: -relation.weight)


def touching(view: View, entity: int) -> list[Relation]:
    """All relations from or to an entity, whenever they held."""
    return list(select(view, "source = :entity OR target = :entity", entity=entity))


def between(
    view: View, source: int, type: str, target: int, after: int = -FOREVER
) -> list[Relation]:
    """The relations of a type between two entities that end after a time, earliest first."""
    # The plus keeps SQLite from an index that would read all of a hub's relations of this type.
    condition = "source = :source AND target = :target AND valid_until > :after AND +type = :type"
    found = select(view, condition, source=source, type=type, target=target, after=after)
    return sorted(found, key=lambda span: (span.valid_from, span.seq))


def listed(
    view: View,
    source: int | None,
    type: str,
    target: int | None,
    at: int | None,
    after: tuple[int, int],
) -> Iterator[Relation]:
    conditions = {
        "source = :source": source,
        "target = :target": target,
        "namespace = :namespace": not source and not target,
        "type = :type": type,
        HOLDS: at is not None,
        "(valid_from, seq) > (:start, :seq) ORDER BY valid_from, seq": True,
    }
    condition = " AND ".join(sql for sql, wanted in conditions.items() if wanted)
    return select(
        view,
        condition,
        source=source,
        type=type,
        target=target,
        at=at,
        start=after[0],
        seq=after[1],
    )

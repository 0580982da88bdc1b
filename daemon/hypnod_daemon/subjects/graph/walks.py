"""Neighbours and shortest paths."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from hypnod._contract.errors import ResourceExhausted
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.graph import relations
from hypnod_daemon.subjects.graph.relations import HOLDS, Relation

_MOST_REACHED = 500_000
_FRONTIER_AT_ONCE = 500


class Reached(NamedTuple):
    """An entity that a walk came to, with its distance and the relation that led there."""

    entity: int
    distance: int
    # The product of the weights on the way.
    strength: float
    relation: Relation


def neighbours(view: View, start: int, at: int, depth: int, limit: int) -> list[Reached]:
    """The entities near one, nearest first and then strongest. It reads no more than needed."""
    found: dict[int, Reached] = {}
    frontier = [(start, 1.0)]
    for distance in range(1, depth + 1):
        onward = (_steps(view, entity, at, distance, strength) for entity, strength in frontier)
        steps = heapq.merge(*onward, key=lambda step: -step.strength)
        level = []
        for step in steps:
            if step.entity != start and step.entity not in found:
                found[step.entity] = step
                level.append((step.entity, step.strength))
                if len(found) == limit:
                    return list(found.values())
        frontier = level
    return list(found.values())


def _steps(view: View, entity: int, at: int, distance: int, strength: float) -> Iterator[Reached]:
    for relation in relations.around(view, entity, at):
        yield Reached(relation.other_than(entity), distance, strength * relation.weight, relation)


class _Side:
    """One end of a search that grows from both."""

    def __init__(self, start: int, ways: list[tuple[str, str]]) -> None:
        self.frontier = [start]
        # For each entity reached: the one before it, and the relation between them.
        self.came_from: dict[int, tuple[int, int] | None] = {start: None}
        self._ways = ways

    def grow(self, view: View, at: int, other: _Side) -> int | None:
        """Take one more step, and return where it met the other side."""
        frontier, self.frontier = self.frontier, []
        for first in range(0, len(frontier), _FRONTIER_AT_ONCE):
            for near, far in self._ways:
                for here, there, seq in view.scan(
                    f"SELECT {near}, {far}, seq FROM relations "
                    f"WHERE {near} IN (SELECT value FROM json_each(:some)) AND {HOLDS}",
                    some=str(frontier[first : first + _FRONTIER_AT_ONCE]),
                    at=at,
                ):
                    if there not in self.came_from:
                        self.came_from[there] = here, seq
                        self.frontier.append(there)
                        if there in other.came_from:
                            return int(there)
            if len(self.came_from) > _MOST_REACHED:
                raise ResourceExhausted(
                    f"The search gave up after {_MOST_REACHED:,} entities. A path may yet exist.",
                    "SEARCH_TOO_WIDE",
                )
        return None

    def way_back(self, entity: int) -> Iterator[int]:
        while step := self.came_from[entity]:
            entity, seq = step
            yield seq


def shortest_path(
    view: View, source: int, target: int, at: int, *, directed: bool
) -> list[Relation] | None:
    if source == target:
        return []
    along, against = [("source", "target")], [("target", "source")]
    ahead = _Side(source, along if directed else along + against)
    behind = _Side(target, against if directed else along + against)
    while ahead.frontier and behind.frontier:
        smaller, larger = sorted((ahead, behind), key=lambda side: len(side.frontier))
        if (met := smaller.grow(view, at, larger)) is not None:
            way = [*reversed(list(ahead.way_back(met))), *behind.way_back(met)]
            return [each for seq in way for each in relations.select(view, "seq = :seq", seq=seq)]
    return None

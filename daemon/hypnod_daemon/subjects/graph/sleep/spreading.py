"""Spreading activation: which unjoined nodes does the graph tie closely together?"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from hypnod_daemon.subjects.graph.settings import DreamSettings

# A node with more neighbours than this divides what it passes on: a hub ties nothing closely.
_FULL_FAN = 16
_MOST_WORK_PER_NODE = 5000

# For a node, the weight to each neighbour.
Edges = Callable[[int], Mapping[int, float]]


class Association(NamedTuple):
    # The strongest way from one to the other, with both ends.
    path: tuple[int, ...]
    activation: float
    # All the nodes that passed activation straight to the far end.
    bridges: frozenset[int]
    rank: float

    @property
    def pair(self) -> frozenset[int]:
        return frozenset((self.path[0], self.path[-1]))


class Spreading:
    def __init__(self, settings: DreamSettings) -> None:
        self._settings = settings
        # Edges followed so far.
        self.work = 0
        self._found: dict[frozenset[int], Association] = {}

    def activate(self, source: int, edges: Edges, degree: Callable[[int], int]) -> None:
        for node, level, senders, came_from in self._spread(source, edges):
            path = [node]
            while path[-1] != source:
                path.append(came_from[path[-1]])
            rank = level / math.sqrt(max(degree(source) * degree(node), 1))
            found = Association(tuple(reversed(path)), level, frozenset(senders), rank)
            known = self._found.get(found.pair)
            if known is None or known.activation < level:
                self._found[found.pair] = found

    def _spread(
        self, source: int, edges: Edges
    ) -> Iterator[tuple[int, float, list[int], dict[int, int]]]:
        """Each node fires once, and only at those that have not. Echoes would fill any graph."""
        settings = self._settings
        levels: defaultdict[int, float] = defaultdict(float)
        senders: defaultdict[int, list[int]] = defaultdict(list)
        strongest: defaultdict[int, float] = defaultdict(float)
        came_from: dict[int, int] = {}
        firing, fired = {source: 1.0}, {source}
        stops = self.work + _MOST_WORK_PER_NODE
        for _ in range(settings.rounds):
            reached = set()
            for node, level in firing.items():
                around = edges(node) if self.work < stops else {}
                self.work += len(around)
                share = 1 if node == source else _FULL_FAN / max(len(around), _FULL_FAN)
                for other, weight in around.items():
                    if other not in fired:
                        passed = level * share * weight * settings.spread * settings.fade
                        levels[other] += passed
                        senders[other].append(node)
                        reached.add(other)
                        if passed > strongest[other]:
                            strongest[other], came_from[other] = passed, node
            firing = {
                n: min(levels[n], 1) for n in sorted(reached) if levels[n] >= settings.fires_at
            }
            fired |= firing.keys()
            if not firing:
                break
        joined = edges(source)
        for node, level in levels.items():
            if level >= settings.associates_at and node not in joined:
                yield node, level, senders[node], came_from

    def associations(self) -> list[Association]:
        """Best first, and each once.

        If two nodes are tied through three others, any two of those are tied through them. That is
        the same finding seen from the side, and only the strongest view of it counts.
        """
        kept: list[Association] = []
        bridging: defaultdict[int, list[Association]] = defaultdict(list)
        for found in sorted(self._found.values(), key=lambda a: (-a.activation, -a.rank, a.path)):
            if not any(found.path[-1] in each.bridges for each in bridging[found.path[0]]):
                kept.append(found)
                for bridge in found.bridges if len(found.bridges) > 1 else ():
                    bridging[bridge].append(found)
        return sorted(kept, key=lambda found: (-found.rank, found.path))

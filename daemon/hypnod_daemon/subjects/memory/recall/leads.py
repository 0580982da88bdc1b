"""How a subject above tells recall what else a query is about."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from hypnod_daemon.engine.search.arrays import Floats, Ints, positions_of
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory.recall.index import MemoryIndex, Visible
from hypnod_daemon.subjects.memory.recall.keywords import rarity_of
from hypnod_daemon.subjects.memory.recall.query import Query

_FEW_MENTIONS = 25


@dataclass(frozen=True)
class Lead:
    """Names that a query is indirectly about, such as a related entity's, with a strength."""

    # The keywords of each name of one thing. A memory mentions it if it has all of some name's.
    names: Sequence[frozenset[int]]
    # 1 is as good as being named in the query.
    strength: float
    # It is not followed if this names an author, whose own words answer for them.
    unless_author: str = ""
    # What the query names, if this is only related to it. The more that memories say of that, the
    # less a question needs the detour.
    instead_of: Lead | None = None
    # Memories that it points to outright, by their documents.
    documents: Sequence[int] = ()

    def slots(self, index: MemoryIndex) -> Ints:
        found = [index.postings.holding_all(list(name)) for name in self.names if name]
        if self.documents:
            found.append(positions_of(np.unique(self.documents), index["document"]))
        return reduce(np.union1d, found) if found else np.zeros(0, np.int64)


Guide = Callable[[View, Query], Iterable[Lead]]


def follow(leads: Iterable[Lead], index: MemoryIndex, visible: Visible) -> Floats | None:
    """For each slot, its best lead, weighted by how much that narrows down. None without any."""
    linked = None
    for lead in leads:
        if index.authors.named_in(lead.unless_author):
            continue
        slots = lead.slots(index)
        if holders := np.count_nonzero(visible.mask[slots]):
            linked = np.zeros(index.size, np.float32) if linked is None else linked
            worth = lead.strength * rarity_of(np.array(holders), visible.memories) ** 2
            if lead.instead_of:
                worth *= _FEW_MENTIONS / max(len(lead.instead_of.slots(index)), _FEW_MENTIONS)
            linked[slots] = np.maximum(linked[slots], worth)
    return linked

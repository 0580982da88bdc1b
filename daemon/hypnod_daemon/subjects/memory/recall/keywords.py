"""BM25 for one query in one namespace. Every statistic counts its visible memories alone."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hypnod_daemon.engine.search.arrays import Floats, Ints
from hypnod_daemon.subjects.memory.recall.index import MemoryIndex, Visible
from hypnod_daemon.subjects.memory.recall.query import Query

_SATURATION = 0.9
_LENGTH_NORMALIZATION = 0.75
_FAVOUR_RARE = 1.4
# A few memories cannot tell a rare word from a common one, so words are judged as if there were
# this many more memories without them.
_PRIOR_MEMORIES = 20
# Of a long query, only this many of the rarest terms count.
_MOST_TERMS = 64


def rarity_of(holders: Ints, memories: int) -> Floats:
    """From 0, for a word that all memories hold, to 1."""
    everyone = memories + _PRIOR_MEMORIES + 1
    odds = np.log(everyone / (np.maximum(holders, 1) + 0.5), dtype=np.float32)
    rarity: Floats = odds / math.log(everyone / 1.5)
    return rarity


class Keywords:
    def __init__(self, index: MemoryIndex, query: Query, visible: Visible) -> None:
        self._index = index
        found = index.postings.find([term.hash for term in query.terms])
        memories = visible.count
        if memories < index.size:
            found = [
                (slots[keep], counts[keep])
                for slots, counts in found
                for keep in [visible.mask[slots]]
            ]
        holders = np.array([len(slots) for slots, _ in found])
        # Terms that nothing holds come last, as they can only lower `coverage`.
        kept = np.lexsort((holders, holders == 0))[:_MOST_TERMS].tolist()
        holders = holders[kept]

        self.terms = [query.terms[position] for position in kept]
        self._found = [found[position] for position in kept]
        # Each weight is from 0 to 1, so a score means the same in a namespace of any size.
        self.rarity = rarity_of(holders, memories)
        weights = self.rarity**_FAVOUR_RARE
        self._weights = weights / max(math.sqrt(np.linalg.norm(weights)), 1e-6)
        self.exactness = np.array([query.exactness(term) for term in self.terms], np.float32)
        self.is_topical = np.array([term.hash not in query.date_terms for term in self.terms], bool)
        self._usual_length = max(visible.keywords / max(memories, 1), 1)

    def counts(self, slots: Ints) -> Floats:
        """How often each term (rows) occurs in each slot (columns). Slot -1 has none."""
        counts = np.zeros((len(self._found), *slots.shape), np.float32)
        everywhere = np.zeros(self._index.size + 1, np.uint8)
        for row, (holders, occurrences) in enumerate(self._found):
            if len(holders):
                everywhere[holders] = occurrences
                counts[row] = everywhere.take(slots)
                everywhere[holders] = 0
        return counts

    def score(self, counts: Floats, lengths: Floats, length_scale: float | Floats = 1) -> Floats:
        score: Floats = self._weights @ self._saturated(counts, lengths / length_scale)
        return score

    def add_to_all(self, scores: Floats, scales: Floats, bonuses: Sequence[float]) -> None:
        """Add BM25 without neighbours to every slot's score, and a bonus for each term held."""
        lengths = self._index["length"]
        for (slots, counts), weight, bonus in zip(self._found, self._weights, bonuses, strict=True):
            saturated = self._saturated(counts.astype(np.float32), lengths.take(slots))
            scores[slots] += saturated * scales.take(slots) * weight + np.float32(bonus)

    def _saturated(self, counts: Floats, lengths: Floats) -> Floats:
        damping = lengths * (_SATURATION * _LENGTH_NORMALIZATION / self._usual_length)
        damping += _SATURATION * (1 - _LENGTH_NORMALIZATION)
        saturated: Floats = counts * (_SATURATION + 1) / (counts + damping)
        return saturated

"""BM25 for one query in one namespace. Every statistic counts its visible memories alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from hypnod_daemon.engine.search.arrays import Floats, Ints
from hypnod_daemon.engine.search.terms import Term
from hypnod_daemon.subjects.memory.cues import BY_ASSISTANT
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
# Of text that was pasted around a question, the rarest among the first so many, and their worth.
_MOST_PASTED, _PASTE_READ, _PASTED_WORD = 8, 200, 0.08
_FUNCTION_WORD = 0.15
# A word with more holders than this weighs so little that a rough score counts each the same:
# the mean of a sample of them.
_COMMON, _SAMPLED = 5000, 100


def rarity_of(holders: Ints, memories: int) -> Floats:
    """How rare a word is: from 0, if all memories hold it, to 1."""
    everyone = memories + _PRIOR_MEMORIES + 1
    odds = np.log(everyone / (np.maximum(holders, 1) + 0.5), dtype=np.float32)
    rarity: Floats = odds / math.log(everyone / 1.5)
    return rarity


class Keywords:
    """A query's terms, their weights, and which slots hold them."""

    def __init__(self, index: MemoryIndex, query: Query, visible: Visible) -> None:
        self._index = index
        memories = visible.memories
        asked = _rarest(index, visible, query.terms, query.forms)[:_MOST_TERMS]
        pasted = _rarest(index, visible, query.pasted_terms[:_PASTE_READ], {})[:_MOST_PASTED]
        self.terms = [term for term, _ in asked + pasted]
        self._found = [found for _, found in asked + pasted]
        is_asked = np.arange(len(self.terms)) < len(asked)
        is_minor = np.array([term.hash in query.function_terms for term in self.terms], bool)
        is_date = np.array([term.hash in query.date_terms for term in self.terms], bool)
        self.is_topical = is_asked & ~is_minor & ~is_date
        self.exactness = np.array([query.exactness(term) for term in self.terms], np.float32)
        self.exactness *= is_asked

        # Each weight is from 0 to 1, so a score means the same in a namespace of any size.
        self.rarity = rarity_of(np.array([len(slots) for slots, _ in self._found]), memories)
        weights = self.rarity**_FAVOUR_RARE
        weights[is_minor] *= _FUNCTION_WORD
        weights[~is_asked] *= _PASTED_WORD
        self._weights = weights / max(math.sqrt(np.linalg.norm(weights[is_asked])), 1e-6)
        # An assistant writes at many times a person's length, so each is measured by their own.
        self._usual_lengths = (
            _usual(visible.keywords - visible.assistants_keywords, memories - visible.by_assistant),
            _usual(visible.assistants_keywords, visible.by_assistant),
        )

    def relative_lengths(self, slots: Ints) -> Floats:
        """Each slot's number of keywords, over the usual number for that sort of speaker."""
        by_assistant = self._index["cues"].take(slots) & BY_ASSISTANT > 0
        person, assistant = self._usual_lengths
        usual = np.where(by_assistant, assistant, person)
        relative: Floats = self._index["length"].take(slots) / usual
        return relative

    def counts(self, slots: Ints) -> Floats:
        """How often each term (rows) occurs in each slot (columns). Slot -1 has none."""
        counts = np.zeros((len(self._found), *slots.shape), np.float32)
        for row, (holders, occurrences) in enumerate(self._found):
            if len(holders):
                places = holders.searchsorted(slots)
                is_held = holders.take(places, mode="clip") == slots
                counts[row] = occurrences.take(places, mode="clip") * is_held
        return counts

    def score(self, counts: Floats, relative_lengths: Floats) -> Floats:
        score: Floats = self._weights @ _saturated(counts, relative_lengths)
        return score

    def add_to_all(
        self, scores: Floats, scales_of: Callable[[Ints], Floats], bonuses: Sequence[float]
    ) -> None:
        """Add BM25 without neighbours to every slot's score, and a bonus for each term held."""
        found = list(zip(self._found, self._weights, bonuses, strict=True))
        for (slots, _), weight, bonus in found:
            if len(slots) > _COMMON:
                scale = scales_of(slots[:: len(slots) // _SAMPLED]).mean()
                np.add.at(scores, slots, np.float32(scale * weight + bonus))
        if rare := [(*held, *rest) for held, *rest in found if 0 < len(held[0]) <= _COMMON]:
            holders, counts, weights, extras = zip(*rare, strict=True)
            slots, sizes = np.concatenate(holders), list(map(len, holders))
            gains = _saturated(
                np.concatenate(counts, dtype=np.float32), self.relative_lengths(slots)
            )
            gains *= scales_of(slots) * np.repeat(weights, sizes)
            np.add.at(scores, slots, gains + np.repeat(np.float32(extras), sizes))


def _rarest(
    index: MemoryIndex, visible: Visible, terms: list[Term], forms: Mapping[int, set[int]]
) -> list[tuple[Term, tuple[Ints, Ints]]]:
    """Each term with the visible slots that hold it, and how often they do."""
    found = index.postings.find_any([{term.hash, *forms.get(term.hash, ())} for term in terms])
    if visible.memories < index.size:
        found = [
            (slots[keep], counts[keep]) for slots, counts in found for keep in [visible.mask[slots]]
        ]
    # Terms that nothing holds come last, as they can only lower the coverage.
    return sorted(zip(terms, found, strict=True), key=lambda each: len(each[1][0]) or math.inf)


def _usual(keywords: int, memories: int) -> np.float32:
    return np.float32(max(keywords / max(memories, 1), 1))


def _saturated(counts: Floats, relative_lengths: Floats) -> Floats:
    damping = relative_lengths * (_SATURATION * _LENGTH_NORMALIZATION)
    damping += _SATURATION * (1 - _LENGTH_NORMALIZATION)
    saturated: Floats = counts * (_SATURATION + 1) / (counts + damping)
    return saturated

"""What the signals look at. Each quantity is worked out once, when first asked for."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from hypnod_daemon.engine.search.arrays import Floats, Ints, Mask
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory import activity
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.recall.index import KINDS, NOBODY, MemoryIndex
from hypnod_daemon.subjects.memory.recall.keywords import Keywords
from hypnod_daemon.subjects.memory.recall.leads import Lead, follow
from hypnod_daemon.subjects.memory.recall.query import Query

# The spread of a namespace's cosines is taken from about this many of them.
_SAMPLE = 300
# Three cosines have no spread to speak of, so each namespace is given this many more: unrelated
# ones, with a usual spread.
_PRIOR_COSINES, _USUAL_SPREAD = 20, 0.1


class Search:
    """One query in one namespace."""

    def __init__(
        self, view: View, index: MemoryIndex, query: Query, decay: Decay, leads: Iterable[Lead]
    ) -> None:
        self.index = index
        self.query = query
        self.decay = decay
        self.today = activity.today(view)
        self.visible = index.visible(view.now, query.as_of)
        self.allowed = index.passing(view, query.filter, self.visible.mask)
        self.keywords = Keywords(index, query, self.visible)
        self.linked = follow(leads, index, self.visible)
        self.authors = index.authors.named_in(query.text)
        self.has_conversations = len(index.sessions.of) > 1
        # None if this search goes by keyword only.
        self.vectors = index.vectors if query.vector and query.space == index.space else None

    @property
    def vector(self) -> Floats:
        """The query's. Ask as late as possible, so that the model has the most time."""
        assert self.query.vector
        return self.query.vector()

    @cached_property
    def exactness(self) -> Floats:
        """For each term, from 0 to 1: whether it is an identifier, and how much it narrows down."""
        keywords = self.keywords
        weights: Floats = keywords.exactness * keywords.rarity**2
        return weights / max(float(weights.sum()), 1)

    @cached_property
    def sample(self) -> tuple[Ints, Floats]:
        """Some visible slots that have vectors, and their centred cosines."""
        vectors, size = self.vectors, self.index.size
        assert vectors
        if self.visible.count > size // 2:
            slots = _spread_over(size)
            slots = slots[self.visible.mask[slots]]
        else:
            slots = np.flatnonzero(self.visible.mask)
            slots = slots[_spread_over(len(slots))]
        slots = slots[vectors.has(slots)]
        return slots, vectors.cosines(self.vector, slots)[1]

    def standout(self, centred: Floats) -> Floats:
        """Cosines as z-scores within the namespace."""
        assert self.vectors and self.index.space
        baseline, (_, sample) = self.index.space.baseline, self.sample
        count = len(sample) + _PRIOR_COSINES
        unrelated = baseline * (1 - self.vectors.centring)
        mean = (sample.sum() + _PRIOR_COSINES * unrelated) / count
        prior = _PRIOR_COSINES * (_USUAL_SPREAD * (1 - baseline)) ** 2
        spread = np.sqrt((np.square(sample - mean).sum() + prior) / count)
        standout: Floats = (centred - mean) / spread
        return standout


def _spread_over(size: int) -> Ints:
    """Steps of the golden ratio cover a range evenly, and fall in with no rhythm in the data."""
    if size <= _SAMPLE:
        return np.arange(size)
    return (np.arange(_SAMPLE) * 0.6180339887 % 1 * size).astype(np.int64)


class Slots:
    """Some or all slots of a search. `slots["at"]` is a column for just these."""

    def __init__(self, search: Search, slots: Ints | slice) -> None:
        self.search = search
        self.index = search.index
        self._selection = slots

    def __getitem__(self, column: str) -> Any:
        return self.index[column][self._selection]

    @property
    def linked(self) -> Floats | None:
        linked = self.search.linked
        return None if linked is None else linked[self._selection]

    @cached_property
    def has_vector(self) -> Mask:
        """Whether a slot's meaning can be compared with the query's."""
        if self.search.vectors is None:
            return np.zeros(len(self["cues"]), bool)
        return self.search.vectors.has(self._selection)


class Candidates(Slots):
    """The slots that are scored in full, ascending. All are visible; not all pass the filter."""

    # The sum of the signals of matching, where positive. Ranking sets it.
    match: Floats

    def __init__(self, search: Search, slots: Ints) -> None:
        super().__init__(search, slots)
        self.slots = slots
        # The raw cosine, which is NaN where there is no vector.
        self.similarity: Floats = np.full(len(slots), np.nan, np.float32)
        self.standout: Floats = np.zeros(len(slots), np.float32)
        if search.vectors:
            known = self.has_vector
            raw, centred = search.vectors.cosines(search.vector, slots[known])
            self.similarity[known] = raw
            self.standout[known] = search.standout(centred)

    @cached_property
    def counts(self) -> Floats:
        return self.search.keywords.counts(self.slots)

    @cached_property
    def neighbours(self) -> Ints:
        return neighbours_of(self.search, self.slots)

    def match_at(self, slots: Ints) -> Floats:
        """Zero for nobody, and for a slot that matched too poorly to be a candidate."""
        everywhere = np.zeros(self.index.size + 1, np.float32)
        everywhere[self.slots] = self.match
        return everywhere.take(slots)

    @cached_property
    def is_faded(self) -> Mask:
        decay, anchors = self.search.decay, self["anchor_day"]
        half_lives = np.array([decay.kinds[kind].half_life_days for kind in KINDS])[self["kind"]]
        relevance = self["relevance"] * np.exp2((anchors - self.search.today) / half_lives)
        faded: Mask = (anchors >= 0) & (relevance < decay.settings.fade_below)
        return faded


def neighbours_of(search: Search, slots: Ints) -> Ints:
    """Four rows: the visible messages two before, one before, one after and two after."""

    def step(column: str, start: Ints) -> Ints:
        found = search.index[column][start]
        return np.where((start != NOBODY) & search.visible.mask[found], found, NOBODY)

    previous, following = step("previous", slots), step("following", slots)
    return np.stack([step("previous", previous), previous, following, step("following", following)])

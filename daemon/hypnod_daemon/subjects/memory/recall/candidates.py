"""What the signals look at. Each quantity is worked out once, when first asked for."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, reduce
from typing import Any

import numpy as np

from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.search.arrays import Floats, Ints, Mask
from hypnod_daemon.engine.search.languages import LANGUAGES
from hypnod_daemon.engine.search.vectors import Cosines, Vectors, normalized
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory.cues import ASKS, BY_ASSISTANT, ONLY_ASKS
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.recall.index import KIND_CODES, KINDS, NOBODY, MemoryIndex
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
        self.today = active_days.today(view)
        self.visible = index.visible(view.now, query.as_of)
        self.allowed = index.passing(view, query.filter, self.visible.mask)
        self.keywords = Keywords(index, query, self.visible)
        self.linked = follow(leads, index, self.visible)
        self.authors = index.authors.named_in(query.text)
        self.has_conversations = len(index.sessions.of) > 1
        self.has_assistant = self.visible.by_assistant > 0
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
        if self.visible.memories > size // 2:
            slots = _spread_over(size)
            slots = slots[self.visible.mask[slots]]
        else:
            slots = np.flatnonzero(self.visible.mask)
            slots = slots[_spread_over(len(slots))]
        slots = slots[vectors.has(slots)]
        cosines = vectors.cosines(self.vector, slots)
        return slots, cosines.best(cosines.centred)

    def standout(self, centred: Floats) -> Floats:
        """Centred cosines as z-scores within the namespace."""
        mean, spread = self._usual_cosine
        standout: Floats = (centred - mean) / spread
        return standout

    @cached_property
    def _usual_cosine(self) -> tuple[float, float]:
        assert self.vectors and self.index.space
        baseline, (_, sample) = self.index.space.baseline, self.sample
        count = len(sample) + _PRIOR_COSINES
        unrelated = baseline * (1 - self.vectors.centring)
        mean = (sample.sum() + _PRIOR_COSINES * unrelated) / count
        prior = _PRIOR_COSINES * (_USUAL_SPREAD * (1 - baseline)) ** 2
        return float(mean), float(np.sqrt((np.square(sample - mean).sum() + prior) / count))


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

    def has(self, cues: int) -> Mask:
        """Whether each slot has any of these cues."""
        found: Mask = self["cues"] & cues > 0
        return found

    @cached_property
    def is_message(self) -> Mask:
        found: Mask = self["kind"] == KIND_CODES[Kind.MESSAGE]
        return found

    @cached_property
    def only_asks(self) -> Mask:
        """Whether a slot is only a question or request, and the query is not after those."""
        # A note that reads as a request, such as "Check the oven", is a reminder.
        asks = self.has(ONLY_ASKS) & (self.is_message | self.has(ASKS))
        return asks & ~self.has(BY_ASSISTANT) & (not self.search.query.wants.own_questions)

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

    @cached_property
    def is_understood(self) -> Mask:
        """Whether a slot has a vector, from a model that can read both it and the query."""
        read = self.index.space.languages if self.index.space else frozenset()
        if self.search.query.language not in read:
            return np.zeros_like(self.has_vector)
        codes = [code for code, language in enumerate(LANGUAGES) if language in read]
        if len(codes) == len(LANGUAGES):
            return self.has_vector
        understood: Mask = reduce(np.logical_or, (self["language"] == code for code in codes))
        return understood & self.has_vector


class Candidates(Slots):
    """The slots that are scored in full, ascending. All are visible; not all pass the filter."""

    # The sum of the signals of matching, where positive. Ranking sets it.
    match: Floats

    def __init__(self, search: Search, slots: Ints) -> None:
        super().__init__(search, slots)
        self.slots = slots
        # The best raw cosine of a passage or sentence, which is NaN where there is no vector.
        self.similarity: Floats = np.full(len(slots), np.nan, np.float32)
        # How far the best passage stands out, and the best passage or sentence.
        self.standout: Floats = np.zeros(len(slots), np.float32)
        self.sharpest: Floats = self.standout
        self.passages: Cosines | None = None
        self.sentences: Cosines | None = None
        self.has_sentences: Mask = np.zeros(len(slots), bool)
        if search.vectors and self.index.sentences:
            self._compare(search.vectors, self.index.sentences)

    def _compare(self, passages: Vectors, sentences: Vectors) -> None:
        search, known = self.search, self.has_vector
        self.passages = found = passages.cosines(search.vector, self.slots[known])
        self.similarity[known] = found.best(found.raw)
        self.standout[known] = search.standout(found.best(found.centred))
        self.has_sentences = known = sentences.has(self.slots)
        if known.any():
            found = sentences.cosines(search.vector, self.slots[known], passages.centre)
            self.sentences, self.sharpest = found, self.standout.copy()
            sharpest = search.standout(found.best(found.centred))
            self.sharpest[known] = np.maximum(self.standout[known], sharpest)
            self.similarity[known] = np.maximum(self.similarity[known], found.best(found.raw))

    @cached_property
    def counts(self) -> Floats:
        return self.search.keywords.counts(self.slots)

    @cached_property
    def neighbours(self) -> Ints:
        return neighbours_of(self.search, self.slots)

    @cached_property
    def previous_match(self) -> Floats:
        return self.match_at(self.neighbours[1])

    def previous_has(self, cues: int) -> Mask:
        """Whether the message before each slot has any of these cues."""
        previous = self.neighbours[1]
        found: Mask = (previous != NOBODY) & (self.index["cues"].take(previous) & cues > 0)
        return found

    def cosines_of(self, position: int) -> tuple[list[float], list[float]]:
        """The raw cosines of one candidate's passages, and of its sentences."""
        return (
            _rows_at(self.passages, self.has_vector, position),
            _rows_at(self.sentences, self.has_sentences, position),
        )

    def match_at(self, slots: Ints) -> Floats:
        """Zero for nobody, and for a slot that matched too poorly to be a candidate."""
        return self._at(self.match, slots)

    def similarity_at(self, slots: Ints) -> Floats:
        """Like `match_at`."""
        return self._at(self.similarity, slots)

    def _at(self, values: Floats, slots: Ints) -> Floats:
        everywhere = np.zeros(self.index.size + 1, np.float32)
        everywhere[self.slots] = values
        return everywhere.take(slots)

    def gists(self, positions: Ints) -> Floats:
        """For each, the centred unit vector of what in it is closest to the query, or zeros."""
        passages, sentences = self.search.vectors, self.index.sentences
        assert passages and sentences
        gists = np.zeros((len(positions), len(self.search.vector)), np.float32)
        for vectors, known in ((passages, self.has_vector), (sentences, self.has_sentences)):
            if (have := known[positions]).any():
                closest = vectors.closest_rows(self.search.vector, self.slots[positions[have]])
                gists[have] = closest - passages.centre
        return normalized(gists)

    @cached_property
    def is_faded(self) -> Mask:
        decay, anchors = self.search.decay, self["anchor_day"]
        half_lives = np.array([decay.kinds[kind].half_life_days for kind in KINDS])[self["kind"]]
        relevance = self["relevance"] * np.exp2((anchors - self.search.today) / half_lives)
        faded: Mask = (anchors >= 0) & (relevance < decay.settings.fade_below)
        return faded


def _rows_at(cosines: Cosines | None, known: Mask, position: int) -> list[float]:
    if cosines is None or not known[position]:
        return []
    number = np.count_nonzero(known[:position])
    rows: list[float] = cosines.raw[cosines.starts[number] : cosines.ends[number]].tolist()
    return rows


def neighbours_of(search: Search, slots: Ints) -> Ints:
    """Three rows: the visible messages two before, one before and one after."""

    def step(column: str, start: Ints) -> Ints:
        found = search.index[column][start]
        return np.where((start != NOBODY) & search.visible.mask[found], found, NOBODY)

    previous = step("previous", slots)
    return np.stack([step("previous", previous), previous, step("following", slots)])

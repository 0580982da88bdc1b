"""Tells a hit that answers the query from one that is merely the best there is.

Scores cannot: they are relative, and something always stands out. This goes by raw evidence.
"""

from __future__ import annotations

import math

import numpy as np

from hypnod_daemon.engine.search.arrays import Floats, Ints, Mask
from hypnod_daemon.subjects.memory import cues
from hypnod_daemon.subjects.memory.recall import signals
from hypnod_daemon.subjects.memory.recall.candidates import Candidates, Slots

# The more memories there are, the closer the closest comes by chance: this much for each e-fold.
_CHANCE = 0.022
# What holding all of the query's keywords adds to closeness.
_KEYWORDS_AS_CLOSENESS = 0.3
# Talk touches on many things in passing, so a message must come closer than a note, unless the
# query is about its speaker.
_IN_PASSING = 0.025
# "Do I have any phobias?" is about the person, however far it is from their words.
_ABOUT_THE_PERSON = 0.15
_NEARLY_ALL_KEYWORDS = 0.75
# Beside a named author's own name, this much of the query is enough.
_SOME_KEYWORDS = 0.15
# A link through the graph stands in for this much of the query.
_LINK_AS_KEYWORDS = 0.4


class Support:
    """For some candidates, whether each `answers` the query, and whether it is `on_topic`."""

    def __init__(
        self, c: Candidates, chosen: Ints, least_closeness: float, least_coverage: float
    ) -> None:
        self._search = search = c.search
        self._hits = hits = Slots(search, c.slots[chosen])
        self._topical = search.keywords.rarity * search.keywords.is_topical
        held, similarity = c.counts[:, chosen] > 0, c.similarity[chosen]
        if search.has_conversations:
            # A reply is as good as the question that it answers.
            replies, previous = c.previous_has(cues.ASKS)[chosen], c.neighbours[1, chosen]
            replies = replies & hits.has(cues.LEANS_BACK | cues.BY_ASSISTANT) | hits.has(cues.PICKS)
            held = held | replies & (search.keywords.counts(previous) > 0)
            similarity = np.fmax(similarity, np.where(replies, c.similarity_at(previous), np.nan))
        coverage = self._coverage(held)
        lead = self._lead(similarity, coverage, least_closeness)

        least = np.where(signals.author(hits) > 0, _SOME_KEYWORDS, least_coverage)
        plain = coverage >= np.where(hits.is_understood, _NEARLY_ALL_KEYWORDS, least)
        plain |= self._is_named(held)
        is_personal = search.query.wants.personal
        in_passing = (0 if is_personal else _IN_PASSING) * hits.is_message
        self.on_topic: Mask = plain | (lead >= in_passing)
        self.answers: Mask = self.on_topic & ~hits.only_asks
        if is_personal:
            is_theirs = hits.has(cues.ABOUT_SELF | cues.SPECIFIC) & ~hits.has(cues.BY_ASSISTANT)
            self.on_topic |= is_theirs & (lead >= -_ABOUT_THE_PERSON)

    def _coverage(self, held: Mask) -> Floats:
        """The share of the query's keywords that each hit holds, by their rarity."""
        coverage: Floats = self._topical @ held / max(float(self._topical.sum()), 1e-6)
        linked = self._hits.linked
        return coverage if linked is None else coverage + _LINK_AS_KEYWORDS * linked

    def _lead(self, similarity: Floats, coverage: Floats, least_closeness: float) -> Floats:
        """How much closer each hit is than a stranger may be. The model must be able to read it."""
        search = self._search
        if search.index.space is None:
            return np.full(len(coverage), -np.inf)
        closeness = search.index.space.closeness(similarity) + _KEYWORDS_AS_CLOSENESS * coverage
        bar = least_closeness + _CHANCE * math.log(max(search.visible.memories, 5))
        return np.where(
            self._hits.is_understood, closeness - bar * search.index.space.noise, -np.inf
        )

    def _is_named(self, held: Mask) -> Mask:
        """Whether the query picks a hit out by an identifier, an entity, or nothing but a date."""
        search = self._search
        named: Mask = search.exactness @ held >= 0.5
        if (linked := self._hits.linked) is not None:
            named |= linked >= 1
        if search.query.periods and np.count_nonzero(self._topical) <= 1:
            named |= signals.date(self._hits) >= signals.DATE  # As in "what happened yesterday?"
        return named

"""Gives one place to memories that differ only in a number or a date that is not asked about."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hypnod_daemon.engine.search.terms import terms_of
from hypnod_daemon.subjects.memory import cues
from hypnod_daemon.subjects.memory.analysis import NO_TEMPLATE, is_figure
from hypnod_daemon.subjects.memory.recall import signals
from hypnod_daemon.subjects.memory.recall.ranking import Ranking

# Where the figures are asked for, each further repeat loses this much, so that others get a turn.
_DEMOTION = 0.35


class Place(NamedTuple):
    """A candidate that stands for `times` memories."""

    position: int
    score: float
    times: int = 1


class Repeats:
    """Groups a ranking's hits by their template and their author."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self._c = ranking.candidates

    def best(self, count: int) -> list[Place]:
        """The best places, best first."""
        c, scores = self._c, self._ranking.scores
        ranked = self._ranking.best(len(c.slots))
        keys = c["template"][ranked].astype(np.int64) << 31 | c["author"][ranked]
        # Each "yes" answers another question.
        is_reply = (c.has(cues.LEANS_BACK) & c.previous_has(cues.ASKS))[ranked]
        is_single = is_reply | (c["template"][ranked] == NO_TEMPLATE)
        keys[is_single] = -1 - ranked[is_single]
        _, firsts, sizes = np.unique(keys, return_index=True, return_counts=True)
        places: list[Place] = []
        for group in np.argsort(firsts)[:count].tolist():
            first = int(ranked[firsts[group]])
            if sizes[group] == 1:
                places.append(Place(first, scores[first]))
            else:
                places += self._places(ranked[keys == keys[firsts[group]]].tolist(), count)
        return sorted(places, key=lambda place: -place.score)[:count]

    def _places(self, group: list[int], most: int) -> list[Place]:
        """The latest stands for the group, beside those that the query picks out from it."""
        c, wants = self._c, self._c.search.query.wants
        score = float(self._ranking.scores[group[0]])
        latest, *earlier = (group[n] for n in np.lexsort((group, c["said_at"][group]))[::-1])
        in_period = np.broadcast_to(signals.date(c), len(c.slots))
        holds_more = ((c.counts[:, earlier] > 0) > (c.counts[:, [latest]] > 0)).any(axis=0)
        is_picked = holds_more | (in_period[earlier] > in_period[latest])
        picked = sorted(np.compress(is_picked, earlier).tolist(), key=group.index)
        if picked:
            return [Place(each, self._ranking.scores[each]) for each in [*picked[:most], latest]]
        if wants.figures or wants.the_past or self._names_a_figure(latest):
            kept = [latest, *earlier[:most]]
            return [Place(each, score - _DEMOTION * n) for n, each in enumerate(kept)]
        alike = (c.index["template"] == c["template"][latest]) & c.search.allowed
        alike &= c.index["author"] == c["author"][latest]
        return [Place(latest, score, int(np.count_nonzero(alike)))]

    def _names_a_figure(self, position: int) -> bool:
        """Whether a keyword of the query labels one of a text's figures, as in "port 443"."""
        (hit,) = self._ranking.read([int(self._c.slots[position])])
        words = cues.words_of(hit.row.text[: cues.READ_CHARACTERS])
        labels = " ".join(word for word, after in pairwise(words) if is_figure(after))
        asked = {term.hash for term in self._c.search.query.terms}
        return any(term.hash in asked for term in terms_of(labels))

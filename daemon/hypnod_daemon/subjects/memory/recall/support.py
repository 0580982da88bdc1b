"""Tells a hit that answers the query from one that is merely the best there is.

Scores cannot: they are relative, and something always stands out. This goes by raw evidence.
"""

from __future__ import annotations

import math

import numpy as np

from hypnod_daemon.engine.search.arrays import Ints, Mask
from hypnod_daemon.subjects.memory.recall import signals
from hypnod_daemon.subjects.memory.recall.candidates import Candidates, Slots

# The more memories there are, the closer the closest comes by chance: this much for each e-fold.
_CHANCE = 0.022
# What holding all of the query's keywords adds to closeness.
_KEYWORDS_AS_CLOSENESS = 0.3
_NEARLY_ALL_KEYWORDS = 0.75
# Beside a named author's own name, this much of the query is enough.
_SOME_KEYWORDS = 0.15
# A link through the graph stands in for this much of the query.
_LINK_AS_KEYWORDS = 0.4


def is_supported(
    c: Candidates, chosen: Ints, least_closeness: float, least_coverage: float
) -> Mask:
    search, held = c.search, c.counts[:, chosen] > 0
    hits = Slots(search, c.slots[chosen])
    topical = search.keywords.rarity * search.keywords.is_topical
    coverage = topical @ held / max(float(topical.sum()), 1e-6)
    if (linked := hits.linked) is not None:
        coverage = coverage + _LINK_AS_KEYWORDS * linked

    by_keywords = coverage >= np.where(signals.author(hits) > 0, _SOME_KEYWORDS, least_coverage)
    by_meaning = coverage >= _NEARLY_ALL_KEYWORDS
    if space := c.index.space:
        closeness = space.closeness(c.similarity[chosen]) + _KEYWORDS_AS_CLOSENESS * coverage
        by_meaning |= closeness >= least_closeness + _CHANCE * math.log(
            max(search.visible.count, 5)
        )
    supported: Mask = np.where(hits.has_vector, by_meaning, by_keywords)
    supported |= search.exactness @ held >= 0.5
    if linked is not None:
        supported |= linked >= 1
    if search.query.periods and np.count_nonzero(topical) <= 1:
        supported |= signals.date(hits) >= signals.DATE  # As in "what happened yesterday?"
    return supported

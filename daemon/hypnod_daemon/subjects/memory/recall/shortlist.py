"""Picks the slots of a large namespace that are worth scoring in full."""

from __future__ import annotations

import numpy as np

from hypnod_daemon.engine.search.arrays import Floats, Ints, Mask, best
from hypnod_daemon.subjects.memory.recall import signals
from hypnod_daemon.subjects.memory.recall.candidates import Search, Slots, neighbours_of
from hypnod_daemon.subjects.memory.recall.index import NOBODY

# Of the shortlist, this share also brings its neighbours along.
_SHARE_WITH_NEIGHBOURS = 0.15
# Repeats of one text that take more than this share of it must not keep others off.
_FLOOD = 0.2
_MOST_FLOODS = 8


def shortlist(search: Search, size: int) -> Ints:
    """The best by a rough score, and the messages that they draw on, ascending."""
    if search.visible.count <= 4 * size:
        return np.flatnonzero(search.visible.mask)
    chosen: Ints
    leaders: Ints
    if np.count_nonzero(search.allowed) <= size:
        chosen = leaders = np.flatnonzero(search.allowed)
    else:
        rough = _rough_scores(search)
        chosen = _best_despite_floods(search, rough, size)
        leaders = chosen[best(rough[chosen], int(size * _SHARE_WITH_NEIGHBOURS))]
    if not search.has_conversations:
        return np.sort(chosen)
    around = neighbours_of(search, leaders)
    return np.union1d(chosen, around[around != NOBODY])


def _best_despite_floods(search: Search, rough: Floats, size: int) -> Ints:
    """The best, and for each flood among them its latest, and as many others as it displaced."""
    allowed, templates = search.allowed, search.index["template"]
    chosen = latest = _best_of(allowed, rough, size)
    for _ in range(_MOST_FLOODS):
        values, counts = np.unique(templates[latest], return_counts=True)
        if counts.max(initial=0) <= size * _FLOOD:
            break
        flood = allowed & (templates == values[counts.argmax()])
        allowed, repeats = allowed & ~flood, np.flatnonzero(flood)
        latest = _best_of(allowed, rough, size)
        chosen = np.union1d(chosen, [*latest, repeats[search.index["at"][repeats].argmax()]])
    return chosen


def _best_of(allowed: Mask, rough: Floats, size: int) -> Ints:
    if allowed.all():
        return best(rough, size)
    slots = np.flatnonzero(allowed)
    return slots[best(rough.take(slots), size)]


def _rough_scores(search: Search) -> Floats:
    size = search.index.size
    everything = Slots(search, slice(size))
    rough: Floats = np.zeros(size, np.float32)
    bonuses = signals.IDENTIFIER / signals.MATCH_GAIN * search.exactness
    search.keywords.add_to_all(rough, signals.keyword_weight(everything), bonuses.tolist())
    for prior in signals.PRIORS:
        if (boost := prior(everything)) is not signals.NOTHING:
            rough += boost / signals.MATCH_GAIN
    if search.vectors and len(search.sample[0]) > 1:
        estimates = search.vectors.estimates(search.vector, size)
        sampled = estimates[search.sample[0]]
        if (sentences := search.index.sentences) and sentences.count:
            sharpest = sentences.estimates(search.vector, size)
            np.maximum(estimates, sharpest, out=estimates, where=sentences.has(slice(size)))
        estimates -= sampled.mean()
        estimates *= signals.meaning_weight(everything) / max(float(sampled.std()), 1)
        np.add(rough, estimates, out=rough, where=everything.has_vector)
    return rough

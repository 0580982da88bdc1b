"""Picks the slots of a large namespace that are worth scoring in full."""

from __future__ import annotations

import numpy as np

from hypnod_daemon.engine.search.arrays import Floats, Ints, best
from hypnod_daemon.subjects.memory.analysis import NO_TEMPLATE
from hypnod_daemon.subjects.memory.recall import signals
from hypnod_daemon.subjects.memory.recall.candidates import Search, Slots, neighbours_of
from hypnod_daemon.subjects.memory.recall.index import NOBODY

# Of the shortlist, this share also brings its neighbours along.
_SHARE_WITH_NEIGHBOURS = 0.3
# Repeats of one text that take more than this share of it must not keep others off.
_FLOOD = 0.2
_MOST_FLOODS = 8
# Sessions are told apart by this many of the best matches.
_PEAKS = 100
# Scores are added this many at a time, which stays in the processor's cache.
_STRIDE = 1 << 16


def shortlist(search: Search, size: int) -> Ints:
    """The best by a rough score, and the messages that they draw on, ascending."""
    if search.visible.memories <= 4 * size:
        return np.flatnonzero(search.visible.mask)
    chosen: Ints
    leaders: Ints
    if np.count_nonzero(search.allowed) <= size:
        chosen = leaders = np.flatnonzero(search.allowed)
    else:
        rough = _rough_scores(search)
        chosen = _best_despite_floods(search, rough, size)
        few = int(size * _SHARE_WITH_NEIGHBOURS)
        leaders = chosen[best(rough[chosen], few)]
        if search.has_conversations and search.allowed is not search.visible.mask:
            # A match that the filter hides still lifts its session.
            chosen = np.union1d(chosen, best(rough, few, search.visible.mask))
    if not search.has_conversations:
        return np.sort(chosen)
    around = neighbours_of(search, leaders)
    return np.union1d(chosen, around[around != NOBODY])


def _best_despite_floods(search: Search, rough: Floats, size: int) -> Ints:
    """The best, and for each flood among them its latest, and as many others as it displaced."""
    allowed, templates = search.allowed, search.index["template"]
    chosen = latest = best(rough, size, allowed)
    for _ in range(_MOST_FLOODS):
        values, counts = np.unique(templates[latest], return_counts=True)
        counts[values == NO_TEMPLATE] = 0
        if counts.max(initial=0) <= size * _FLOOD:
            break
        flood = allowed & (templates == values[counts.argmax()])
        allowed, repeats = allowed & ~flood, np.flatnonzero(flood)
        latest = best(rough, size, allowed)
        chosen = np.union1d(chosen, [*latest, repeats[search.index["at"][repeats].argmax()]])
    return chosen


def _rough_scores(search: Search) -> Floats:
    size = search.index.size
    everything = Slots(search, slice(size))
    rough: Floats = np.zeros(size, np.float32)
    gain = 1 + signals.STANDALONE + (session_weight := signals.session_weight(search))
    bonuses = signals.IDENTIFIER / gain * search.exactness
    search.keywords.add_to_all(
        rough, lambda slots: signals.keyword_weight(Slots(search, slots)), bonuses.tolist()
    )
    # All that needs no vector comes first, while the model is at work on the query.
    boosts = [
        boost for prior in signals.PRIORS if (boost := prior(everything)) is not signals.NOTHING
    ]
    priors = sum(boosts) / np.float32(gain)
    if search.vectors:
        _add_meaning(rough, everything)
    if search.has_conversations:
        # A note's match counts `gain` times. A message gets part of that from its session.
        sessions, leaders = everything["session"], best(rough, _PEAKS, search.visible.mask)
        peaks = np.zeros(len(search.index.sessions.of), np.float32)
        np.maximum.at(peaks, sessions[leaders], rough[leaders])
        peaks = np.maximum(peaks, rough[leaders].min()) * np.float32(session_weight / gain)
        of_a_message = rough * (1 - session_weight / gain) + peaks.take(sessions)
        rough = np.where(sessions > 0, of_a_message, rough)
    if boosts:
        rough += priors
    return rough


def _add_meaning(rough: Floats, everything: Slots) -> None:
    """Add an estimate of the signal `meaning` from sign bits, give or take a constant."""
    search, size = everything.search, everything.index.size
    assert search.vectors
    # Those that the model cannot read, or has not yet.
    others = np.flatnonzero(~everything.is_understood)
    shares = np.float32(signals.UNREAD_SHARE) * everything.has_vector[others]
    if len(search.sample[0]) < 2:
        return
    estimates = search.vectors.estimates(search.vector, size)
    sampled = estimates[search.sample[0]]
    if (sentences := search.index.sentences) and sentences.count:
        sharpest = sentences.estimates(search.vector, size)
        np.maximum(estimates, sharpest * sentences.has(slice(size)), out=estimates)
    usual, weight = sampled.mean(), np.float32(signals.MEANING / max(float(sampled.std()), 1))
    estimates[others] = np.rint(usual + shares * (estimates[others] - np.float32(usual)))
    for start in range(0, size, _STRIDE):
        rough[start : start + _STRIDE] += estimates[start : start + _STRIDE] * weight

"""Ranks one namespace: shortlist if it is large, add up the signals, and read the best rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hypnod_daemon.engine.config import between
from hypnod_daemon.engine.search.arrays import Floats, Ints, best
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.recall import signals
from hypnod_daemon.subjects.memory.recall.candidates import Candidates, Search, Slots, neighbours_of
from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.index import NOBODY
from hypnod_daemon.subjects.memory.recall.support import is_supported

# Of the shortlist, this share also brings its neighbours along.
_SHARE_WITH_NEIGHBOURS = 0.15


@dataclass(frozen=True)
class RecallSettings:
    # How many memories are scored in full. A namespace of up to four times as many is scored whole.
    shortlist: int = 500
    weak_similarity: float = between(0, 1, default=0.19)
    weak_coverage: float = between(0, 1, default=0.45)


def rank(view: View, search: Search, count: int, settings: RecallSettings) -> list[Found]:
    """The best `count` memories, in no order."""
    slots = _shortlist(search, max(settings.shortlist, 3 * count))
    if not len(slots):
        return []
    c = Candidates(search, slots)
    parts = {signal.__name__: signal(c) for signal in signals.MATCH}
    c.match = np.maximum(sum(parts.values()), 0)
    further = [*signals.CONTEXT, *signals.CONVERSATION * search.has_conversations, *signals.PRIORS]
    parts |= {signal.__name__: signal(c) for signal in further}
    table = np.empty((len(parts), len(slots)), np.float32)
    for row, part in zip(table, parts.values(), strict=True):
        row[:] = part
    scores = table.sum(axis=0, dtype=np.float64)

    # Without a vector, a memory that shares nothing with the query is no hit at all.
    has_evidence = c.has_vector | (parts["keywords"] + parts["date"] + parts["graph"] > 0)
    eligible = np.flatnonzero(search.allowed[slots] & has_evidence)
    # A hair for being written later, so that ties always break the same way.
    chosen = eligible[best(scores[eligible] + slots[eligible] * 1e-13, count)]
    return _describe(view, c, chosen, list(parts), table[:, chosen], settings)


def _shortlist(search: Search, size: int) -> Ints:
    """The slots worth scoring in full: the best by a rough score, and what they draw on."""
    if search.visible.count <= 4 * size:
        return np.flatnonzero(search.visible.mask)
    chosen: Ints
    leaders: Ints
    if np.count_nonzero(search.allowed) <= size:
        chosen = leaders = np.flatnonzero(search.allowed)
    else:
        rough = _rough_scores(search)
        chosen = _best_allowed(search, rough, size)
        leaders = chosen[best(rough[chosen], int(size * _SHARE_WITH_NEIGHBOURS))]
    if not search.has_conversations:
        return np.sort(chosen)
    around = neighbours_of(search, leaders)
    return np.union1d(chosen, around[around != NOBODY])


def _best_allowed(search: Search, rough: Floats, size: int) -> Ints:
    if search.allowed.all():
        return best(rough, size)
    allowed = np.flatnonzero(search.allowed)
    return allowed[best(rough.take(allowed), size)]


def _rough_scores(search: Search) -> Floats:
    everything = Slots(search, slice(search.index.size))
    rough: Floats = np.zeros(search.index.size, np.float32)
    bonuses = signals.IDENTIFIER / signals.MATCH_GAIN * search.exactness
    search.keywords.add_to_all(rough, signals.keyword_weight(everything), bonuses.tolist())
    for prior in signals.PRIORS:
        if (boost := prior(everything)) is not signals.NOTHING:
            rough += boost / signals.MATCH_GAIN
    if search.vectors and len(search.sample[0]) > 1:
        estimates = search.vectors.estimates(search.vector, search.index.size)
        sampled = estimates[search.sample[0]]
        estimates -= sampled.mean()
        estimates *= signals.MEANING / max(float(sampled.std()), 1)
        np.add(rough, estimates, out=rough, where=everything.has_vector)
    return rough


def _describe(
    view: View,
    c: Candidates,
    chosen: Ints,
    names: list[str],
    table: Floats,
    settings: RecallSettings,
) -> list[Found]:
    search, index = c.search, c.index
    slots, similarity, held = (
        c.slots[chosen],
        c.similarity[chosen].tolist(),
        c.counts[:, chosen] > 0,
    )
    has_vector = c.has_vector[chosen].tolist()
    supported = is_supported(c, chosen, settings.weak_similarity, settings.weak_coverage)
    openings = search.vectors.openings(slots) if search.vectors else None

    documents = index["document"][slots].tolist()
    by_document = rows.by_documents(view, documents)
    return [
        Found(
            row=by_document[document],
            explanation={name: part for name, part in zip(names, parts, strict=True) if part},
            similarity=similarity[n] if has_vector[n] else None,
            weak=not supported[n],
            terms=[term for term, has in zip(search.keywords.terms, holds, strict=True) if has],
            vector=openings[n] if openings is not None and has_vector[n] else None,
            best_passage=search.vectors.best_passage(search.vector, slots[n])
            if search.vectors
            else 0,
        )
        for n, (document, parts, holds) in enumerate(
            zip(documents, table.T.tolist(), held.T.tolist(), strict=True)
        )
    ]

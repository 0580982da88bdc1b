"""Finds entities by meaning and keyword."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.search.arrays import Floats, Mask, best
from hypnod_daemon.engine.search.terms import terms_of
from hypnod_daemon.engine.search.text_index import TextIndex
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.graph import entities
from hypnod_daemon.subjects.graph.entities import Entity

# What holding all of a query's keywords adds to a cosine.
_KEYWORDS = 0.5
_SHORTLIST = 2000
_MOST_TERMS = 64


class EntityIndex(TextIndex):
    """The keywords and vectors of a namespace's entities."""

    corpus = entities.CORPUS


def search(
    view: View, index: EntityIndex, query: str, vector: Floats | None, type: str, limit: int
) -> Iterator[tuple[Entity, float]]:
    allowed = index.alive & _of_type(view, index, type) if type else index.alive
    scores = _KEYWORDS * _coverage(index, query)
    eligible = allowed & (scores > 0)
    if index.vectors and vector is not None and len(vector) == len(index.vectors.centre):
        slots = np.flatnonzero(allowed & index.vectors.has(slice(index.size)))
        if len(slots) > _SHORTLIST:
            estimates = index.vectors.estimates(vector, index.size)
            slots = np.union1d(*(slots[best(by[slots], _SHORTLIST)] for by in (estimates, scores)))
        cosines = index.vectors.cosines(vector, slots)
        scores[slots] += cosines.best(cosines.raw)
        eligible[slots] = True
    slots = np.flatnonzero(eligible)
    slots = slots[best(scores[slots], limit)]
    for slot in slots[np.argsort(-scores[slots], kind="stable")].tolist():
        for entity in list(entities.select(view, "document = :id", id=int(index.documents[slot]))):
            yield entity, float(scores[slot])


def _coverage(index: EntityIndex, query: str) -> Floats:
    """Each slot's share of the query's keywords, by rarity. Of equals, the shorter wins."""
    coverage, total = np.zeros(index.size, np.float32), 1e-6
    hashes = list(dict.fromkeys(term.hash for term in terms_of(query)))[:_MOST_TERMS]
    for slots, _ in index.postings.find(hashes):
        rarity = np.log1p(index.size / (len(slots) + 1))
        coverage[slots] += rarity
        total += rarity
    shares: Floats = coverage / total * (1 - 0.001 * np.minimum(index.lengths, 100))
    return shares


def _of_type(view: View, index: EntityIndex, type: str) -> Mask:
    found = entities.newest_first(view, type, FOREVER)
    mask = np.zeros(index.size, bool)
    mask[index.slots_of([each.document or 0 for each in found])] = True
    return mask

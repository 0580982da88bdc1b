"""Puts the newer first where two hits nearly restate each other.

Likeness alone is not enough. "Ann's locker is 12" and "Bob's locker is 15" are very alike, and a
question about Ann must still get hers. So the newer hit must also answer the query as well.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from hypnod_daemon.engine.search.terms import Term, terms_of
from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.query import Query

# Only the top of a long list is reordered: this compares all pairs.
WINDOW = 20

_ALIKE, _ALIKE_IF_CHANGED = 0.8, 0.6
_SHARED_WORDS, _SHARED_WORDS_IF_CHANGED = 0.6, 0.5
# How much less like the query the newer one may be.
_SIMILARITY_SLACK = 0.08
_LONGEST = 2000
_MARGIN = 0.001

_ANNOUNCES_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|moved|changed|switched|upgraded|downgraded|migrated"
    r"|replaced|renamed|updated|rescheduled|postponed|correction)\b",
    re.IGNORECASE,
)


def newer_first(hits: list[Found], query: Query) -> list[Found]:
    """Sort hits by score, once each has been lifted over the older ones that it restates."""
    hits.sort(key=_standing, reverse=True)
    top = [hit for hit in hits[:WINDOW] if len(hit.row.text) <= _LONGEST]
    words = cache(lambda text: frozenset(term.hash for term in terms_of(text)))
    scores = {id(hit): hit.score for hit in top}
    top.sort(key=lambda hit: (hit.row.at, hit.row.document))
    for position, newer in enumerate(top):
        for older in top[:position]:
            lead = scores[id(older)] - scores[id(newer)]
            if lead >= 0 and _supersedes(newer, older, query, words):
                newer.explanation["newer"] = newer.explanation.get("newer", 0) + lead + _MARGIN
                newer.weak &= older.weak
                scores[id(newer)] += lead + _MARGIN
    return sorted(hits, key=_standing, reverse=True)


def _standing(hit: Found) -> tuple[float, int, int]:
    return hit.score, hit.row.at, hit.row.document


def _supersedes(
    newer: Found, older: Found, query: Query, words: Callable[[str], frozenset[int]]
) -> bool:
    if newer.row.author != older.row.author:
        return False
    if newer.explanation.get("date", 0) < older.explanation.get("date", 0):
        return False  # The query asks about the older one's time.
    if not older.terms and "keywords" in older.explanation:
        return False  # The older one was found through the talk around it.
    missed = [term for term in older.terms if term not in newer.terms]
    if len(missed) > 1:
        return False
    changed = bool(_ANNOUNCES_CHANGE.search(newer.row.text))
    if missed and not (changed and newer.terms and not _is_name(missed[0], query)):
        return False
    if query.space and newer.vector is not None and older.vector is not None:
        lag = (older.similarity or 0) - (newer.similarity or 0)
        keeps_up = changed or lag <= _SIMILARITY_SLACK * (1 - query.space.baseline)
        alike = query.space.closeness(newer.vector @ older.vector)
        return bool(keeps_up and alike >= (_ALIKE_IF_CHANGED if changed else _ALIKE))
    old, new = words(older.row.text), words(newer.row.text)
    if changed:
        return len(old & new) >= _SHARED_WORDS_IF_CHANGED * len(old)
    return len(old & new) >= _SHARED_WORDS * max(len(old), len(new))


def _is_name(term: Term, query: Query) -> bool:
    capitalized = " ".join(word for word in query.text.split() if word[0].isupper())
    return query.is_exact(term) or term.hash in {each.hash for each in terms_of(capitalized)}

"""Puts the newer first where two hits nearly restate each other.

Likeness alone is not enough. "Ann's locker is 12" and "Bob's locker is 15" are very alike, and a
question about Ann must still get hers. So the newer hit must also answer the query as well.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from hypnod_daemon.engine.search.terms import Term, terms_of
from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.query import Query

# Only the top of a long list is reordered: this compares all pairs.
WINDOW = 20

_ALIKE, _ALIKE_IF_CHANGED = 0.8, 0.6
# How much less like the query the newer one may be.
_SIMILARITY_SLACK = 0.08
_LONGEST = 2000

_ANNOUNCES_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|moved|changed|switched|upgraded|downgraded|migrated"
    r"|replaced|renamed|updated|rescheduled|postponed|correction)\b"
)
# They say how a subject relates to its value, and are seldom the subject.
LIGHT_WORDS = {
    term.hash
    for term in terms_of("run use live work keep store prefer like favourite favorite current")
}


def newer_first(hits: list[Found], query: Query) -> list[Found]:
    """Sort hits by score, once each has been lifted over the older ones that it restates."""
    hits.sort(key=_standing, reverse=True)
    top = [hit for hit in hits[:WINDOW] if len(hit.row.text) <= _LONGEST]
    top.sort(key=lambda hit: (hit.row.said_at, hit.row.document))
    for new, old, likeness in _alike_pairs(top, query):
        if top[old].score >= top[new].score and _supersedes(top[new], top[old], likeness, query):
            top[new].lift_over(top[old])
    return sorted(hits, key=_standing, reverse=True)


def _standing(hit: Found) -> tuple[float, int, int]:
    return hit.score, hit.row.said_at, hit.row.document


def _alike_pairs(hits: list[Found], query: Query) -> Iterator[tuple[int, int, float]]:
    """Positions of a newer and an older hit, and their likeness: by vectors if all have one."""
    vectors = [hit.vector for hit in hits if hit.vector is not None]
    if query.space and vectors and len(vectors) == len(hits):
        stacked = np.stack(vectors)
        likeness = query.space.closeness(stacked @ stacked.T)
    else:
        words = [_hashes(hit.row.text) for hit in hits]
        shared = [[len(new & old) / max(len(old), 1) for old in words] for new in words]
        likeness = np.array(shared).reshape(len(hits), len(hits))
    for new, old in np.argwhere(np.tril(likeness >= _ALIKE_IF_CHANGED, -1)).tolist():
        yield new, old, likeness[new, old]


def _supersedes(newer: Found, older: Found, likeness: float, query: Query) -> bool:
    if newer.row.author != older.row.author:
        return False
    if newer.explanation.get("date", 0) < older.explanation.get("date", 0):
        return False  # The query asks about the older one's time.
    if not older.terms and "keywords" in older.explanation:
        return False  # The older one was found through the talk around it.
    missed = [term for term in older.terms if term not in newer.terms]
    if len(missed) > 1:
        return False
    if _ANNOUNCES_CHANGE.search(newer.row.text.lower()):
        return not missed or _keeps_the_subject(newer, older, missed[0], query)
    if query.space is None or newer.similarity is None or older.similarity is None:
        return not missed
    lag = (older.similarity - newer.similarity) / (1 - query.space.baseline)
    return not missed and likeness >= _ALIKE and lag <= _SIMILARITY_SLACK


def _keeps_the_subject(newer: Found, older: Found, missed: Term, query: Query) -> bool:
    """The newer "We moved to 16" may lack the "run" of "We run 14", but not its subject."""
    if missed.hash in LIGHT_WORDS:
        return bool(newer.terms)
    old_answer = _hashes(older.row.text) - {term.hash for term in query.terms}
    names_it = bool(old_answer) and old_answer <= _hashes(newer.row.text)
    return names_it and not _is_name(missed, query)


def _hashes(text: str) -> set[int]:
    return {term.hash for term in terms_of(text)}


def _is_name(term: Term, query: Query) -> bool:
    capitalized = " ".join(word for word in query.text.split() if word[0].isupper())
    return query.exactness(term) > 0 or term.hash in _hashes(capitalized)

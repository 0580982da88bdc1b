"""Finds what was said later than a hit and may have changed it, so that both are shown.

A change seldom repeats the words of the question: "We moved off MySQL" has no "database". So it is
looked for from the old statement, by its meaning and by its rare words.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from hypnod_daemon.engine.search.arrays import Floats, Ints, Mask
from hypnod_daemon.engine.search.terms import Term, terms_of
from hypnod_daemon.subjects.memory import cues
from hypnod_daemon.subjects.memory.recall.candidates import Candidates
from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.quotes import quote
from hypnod_daemon.subjects.memory.recall.ranking import Ranking

_ANNOUNCES = cues.CHANGE | cues.CORRECTS
_CHANGES_NOTHING = cues.BY_ASSISTANT | cues.ONLY_ASKS
# How close two statements must be, if the later announces a change and if it does not.
_CLOSE_IF_ANNOUNCED, _CLOSE = 0.4, 0.65
# The best hits are those that an agent will act on, so for them less is enough.
LEADERS, _CLOSE_TO_A_LEADER = 3, 0.27
# Without vectors, the share of the query's keywords in the old statement that the new one holds.
_SHARED_KEYWORDS = 0.5
# Changes are looked for by meaning among this many of the best hits.
_DEPTH = 120
_MOST_FOR_ONE = 2
# A word is rare if, beside an assistant's messages, no more memories than this hold it.
_RARE = 4
_GIST_CHARACTERS = 200


def by_meaning(ranking: Ranking, chosen: Ints) -> dict[int, list[int]]:
    """For the positions of those hits that have changes, the positions of the changes."""
    c, deep = ranking.candidates, ranking.best(_DEPTH)
    later = np.union1d(chosen, deep)
    later = later[~c.has(_CHANGES_NOTHING)[later]]
    if not (len(later) and len(chosen)):
        return {}
    later = later[np.argsort(c["said_at"][later], kind="stable")]
    is_later = _is_later(c, c.slots[chosen, None], c.slots[later])
    closeness = np.where(is_later, _closeness(c, chosen, later), 0)
    found = closeness >= np.where(c.has(_ANNOUNCES)[later], _CLOSE_IF_ANNOUNCED, _CLOSE)
    changes = {
        position: later[row][-_MOST_FOR_ONE:].tolist()
        for position, row in zip(chosen.tolist(), found, strict=True)
        if row.any()
    }
    for rank, (position, row) in enumerate(zip(chosen[:LEADERS].tolist(), closeness, strict=False)):
        if not c.is_message[position]:
            continue  # A note names its subject, so a change to it is a hit itself.
        elsewhere = (
            row
            * (c["session"][later] != c["session"][position])
            * c.has(cues.SPECIFIC | _ANNOUNCES)[later]
        )
        closest = np.argsort(-elsewhere)[: 1 if rank else _MOST_FOR_ONE]
        sequels = later[closest[elsewhere[closest] >= _CLOSE_TO_A_LEADER]].tolist()
        changes[position] = list(dict.fromkeys([*sequels, *changes.get(position, [])]))
    return changes


def by_rare_words(c: Candidates, slot: int, hit: Found) -> Iterator[tuple[int, Term]]:
    """The later slots that announce a change and share a rare word with a hit, and that word."""
    terms = list({term.hash: term for term in terms_of(quote(hit, _GIST_CHARACTERS))}.values())
    index_cues = c.index["cues"]
    found: dict[int, Term] = {}
    for term, (slots, _) in zip(terms, c.index.postings.find(_hashes(terms)), strict=True):
        if 1 < len(slots) <= 8 * _RARE:
            stated = slots[c.search.allowed[slots] & (index_cues[slots] & _CHANGES_NOTHING == 0)]
            if len(stated) <= _RARE:
                changes = stated[(index_cues[stated] & _ANNOUNCES > 0) & _is_later(c, slot, stated)]
                found |= dict.fromkeys(changes.tolist(), term)
    yield from sorted(found.items())[-_MOST_FOR_ONE:]


def _hashes(terms: Sequence[Term]) -> list[int]:
    return [term.hash for term in terms]


def _is_later(c: Candidates, old: Ints | int, new: Ints) -> Mask:
    at = c.index["said_at"]
    is_later: Mask = (at[new] > at[old]) | (at[new] == at[old]) & (new > old)
    return is_later


def _closeness(c: Candidates, old: Ints, new: Ints) -> Floats:
    """Of each old statement (rows) to each new one, about the namespace's centre."""
    understood = c.is_understood[old, None] & c.is_understood[new]
    if understood.all():
        return c.gists(old) @ c.gists(new).T
    held = (c.counts[:, old] > 0) * c.search.keywords.rarity[:, None]
    shared = held.T @ (c.counts[:, new] > 0) / np.maximum(held.sum(axis=0), 1e-6)[:, None]
    by_keywords: Floats = np.where(shared >= _SHARED_KEYWORDS, _CLOSE_IF_ANNOUNCED, 0)
    if not understood.any():
        return by_keywords
    return np.where(understood, c.gists(old) @ c.gists(new).T, by_keywords)

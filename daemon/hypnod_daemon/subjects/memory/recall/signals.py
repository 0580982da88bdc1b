"""The signals that add up to a score. Each is a function of the candidates, and only boosts.

Scores are in standard deviations of the namespace's cosines with the query. The weights were
fitted on conversations and on stand-alone notes; docs/performance.md says what each adds.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.search.arrays import Floats, Mask
from hypnod_daemon.subjects.memory.cues import ASKS, TELLS_TIME
from hypnod_daemon.subjects.memory.recall.candidates import Candidates, Slots

MEANING = 0.7
KEYWORDS = 3.0
# A note says what it is about, so its vector is good evidence. A turn of talk often does not.
KEYWORDS_BESIDE_A_NOTES_VECTOR = 1.0
# What a word of the previous and of the next message counts, beside one of the message itself.
PREVIOUS_WORDS, FOLLOWING_WORDS = 0.5, 0.25
IDENTIFIER = 10.0
# For the messages two and one before, and one and two after.
NEIGHBOURS = (0.1, 0.1, 0.2, 0.1)
SESSION = 0.4
AUTHOR = 2.5
DATE = 4.0
# People tell of things in the days after they happened.
DATE_AFTERMATH, AFTERMATH_DAYS = 3.0, 7
SUBSTANCE, ENOUGH_WORDS = 0.5, 30
REPLY = 0.35
QUESTION = 0.6
TELLS_WHEN = 1.5
STANDALONE = 0.7
FADED = 0.15
GRAPH = 5.0

# What a point of matching comes to in the end, with the context that it brings.
MATCH_GAIN = 2.0


def meaning(c: Candidates) -> Floats:
    """How far the cosine with the query stands out from the namespace's others."""
    return MEANING * c.standout


def keywords(c: Candidates) -> Floats:
    """BM25, where a message borrows some of the words around it: "Yes, twice" needs them."""
    if not c.search.has_conversations:
        return keyword_weight(c) * c.search.keywords.score(c.counts, c["length"])
    around = c.neighbours[1:3]
    weights = np.array([PREVIOUS_WORDS, FOLLOWING_WORDS], np.float32)
    counts = c.counts + weights @ c.search.keywords.counts(around)
    present = around >= 0
    lengths = c["length"] + weights @ (c.index["length"][around] * present)
    score = c.search.keywords.score(counts, lengths, 1 + weights @ present)
    return keyword_weight(c) * score


def keyword_weight(c: Slots) -> Floats:
    alone = c.has_vector & (c["session"] == 0)
    return KEYWORDS - _where(alone, KEYWORDS - KEYWORDS_BESIDE_A_NOTES_VECTOR)


def identifier(c: Candidates) -> Floats:
    """Holds an exact name from the query. To a model, PAY-4412 and PAY-4413 are the same."""
    held: Floats = (IDENTIFIER * c.search.exactness) @ (c.counts > 0)
    return held


def neighbours(c: Candidates) -> Floats:
    """Stands near messages that match."""
    boost: Floats = np.array(NEIGHBOURS, np.float32) @ c.match_at(c.neighbours)
    return boost


def session(c: Candidates) -> Floats:
    """Belongs to a session that has a good match."""
    sessions = c["session"]
    peaks = np.zeros(sessions.max(initial=0) + 1, np.float32)
    np.maximum.at(peaks, sessions, c.match)
    return np.where(sessions > 0, SESSION * peaks[sessions], 0)


def reply(c: Candidates) -> Floats:
    """Follows a question that matches."""
    previous = c.neighbours[1]
    boost: Floats = REPLY * c.match_at(previous) * (c.index["cues"][previous] & ASKS > 0)
    return boost


def standalone(c: Candidates) -> Floats:
    """Has no conversation to draw on, and must not lose to messages for that."""
    return np.where(c["session"] == 0, (SESSION + STANDALONE) * c.match, 0)


def faded(c: Candidates) -> Floats:
    """Has gone unused for long. It follows from time, not from sleep, so sleep moves no rank."""
    return -FADED * c.is_faded.astype(np.float32)


def author(c: Slots) -> Floats:
    """Was said by the one author whom the query names."""
    named = c.search.authors
    return _where(c["author"] == min(named), AUTHOR) if len(named) == 1 else NOTHING


def graph(c: Slots) -> Floats:
    """Mentions an entity that the query names, or one that is related to it."""
    linked = c.linked
    return NOTHING if linked is None else GRAPH * linked


def date(c: Slots) -> Floats:
    """Dates from a period that the query names, or from just after it."""
    boost = NOTHING
    for start, end in c.search.query.periods:
        started = c["at"] >= start
        within, soon_after = c["at"] < end, c["at"] < end + AFTERMATH_DAYS * DAY
        boost = np.maximum(boost, _where(started & within, DATE))
        boost = np.maximum(boost, _where(started & soon_after, DATE_AFTERMATH))
    return boost


def substance(c: Slots) -> Floats:
    """A short turn of a conversation, such as "Thanks!", seldom holds an answer."""
    if not c.search.has_conversations:
        return NOTHING
    brevity = np.log(np.minimum(c["length"] + 1, ENOUGH_WORDS) / np.float32(ENOUGH_WORDS))
    penalty: Floats = SUBSTANCE * brevity * (c["session"] > 0)
    return penalty


def question(c: Slots) -> Floats:
    """A turn that asks resembles the query, and seldom answers it."""
    if not c.search.has_conversations:
        return NOTHING
    return _where((c["cues"] & ASKS > 0) & (c["session"] > 0), -QUESTION)


def tells_when(c: Slots) -> Floats:
    """Mentions a time, and the query asks for one."""
    if not c.search.query.asks_when:
        return NOTHING
    return _where(c["cues"] & TELLS_TIME > 0, TELLS_WHEN)


NOTHING: Floats = np.zeros(1, np.float32)


def _where(condition: Mask, weight: float) -> Floats:
    return condition * np.float32(weight)


# How well a memory itself matches. The signals of context build on their sum.
MATCH: list[Callable[[Candidates], Floats]] = [meaning, keywords]
CONTEXT: list[Callable[[Candidates], Floats]] = [identifier, standalone, faded]
CONVERSATION: list[Callable[[Candidates], Floats]] = [neighbours, session, reply]
# Cheap enough to work out for every slot, so the shortlist can take them into account.
PRIORS: list[Callable[[Slots], Floats]] = [author, graph, date, tells_when, substance, question]

"""The signals that add up to a score. Each is a function of the candidates.

Scores are in standard deviations of the namespace's cosines with the query. The weights were
fitted on four kinds of conversation and on notes; docs/performance.md says what each adds.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

import numpy as np

from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.search.arrays import Floats, Mask
from hypnod_daemon.subjects.memory import cues
from hypnod_daemon.subjects.memory.recall.candidates import Candidates, Search, Slots

MEANING = 0.7
# The share of that which goes to the best sentence, where a message has several.
SENTENCE_SHARE = 0.7
# Of a text in a language that it cannot read, a model still sees the spelling.
UNREAD_SHARE = 0.3
KEYWORDS, KEYWORDS_BESIDE_A_MESSAGES_VECTOR, KEYWORDS_BESIDE_A_NOTES_VECTOR = 3.0, 1.4, 1.0
# What a word of the previous and of the next message counts, beside one of the message itself.
PREVIOUS_WORDS, FOLLOWING_WORDS = 0.5, 0.25
IDENTIFIER = 10.0
PREVIOUS, FOLLOWING = 0.32, 0.15
# People keep to a subject for a sitting. With an assistant they jump from one to the next.
SESSION, SESSION_WITH_AN_ASSISTANT = 0.9, 0.2
REPLY, SHORT_REPLY = 0.15, 0.4
CORRECTION = 0.5
STANDALONE = 0.9
RULE = 0.35
ASSISTANT = 2.9
QUESTION, ONLY_A_QUESTION = 0.4, 0.3
UNSPECIFIC, IMPERSONAL = 0.55, 0.3
BREVITY, ENOUGH_WORDS = 0.65, 30
TASTE = 1.2
AUTHOR = 2.2
DATE = 3.6
# People tell of things in the days after they happened.
DATE_AFTERMATH, AFTERMATH_DAYS = 2.7, 7
TELLS_WHEN = 1.5
FADED = 0.15
GRAPH = 5.0
FACT = 0.1


def meaning(c: Candidates) -> Floats:
    """How far the cosine with the query stands out from the namespace's others."""
    standout = SENTENCE_SHARE * c.sharpest + (1 - SENTENCE_SHARE) * c.standout
    weights = _where(c.is_understood, MEANING * (1 - UNREAD_SHARE)) + MEANING * UNREAD_SHARE
    weighted: Floats = weights * standout
    return weighted


def keywords(c: Candidates) -> Floats:
    """BM25, where a message borrows some of the words around it: "Yes, twice" needs them."""
    found = c.search.keywords
    counts, lengths = c.counts, found.relative_lengths(c.slots)
    if c.search.has_conversations:
        around = c.neighbours[1:3]
        weights = np.array([PREVIOUS_WORDS, FOLLOWING_WORDS], np.float32)
        present = around >= 0
        counts = counts + weights @ found.counts(around)
        lengths = lengths + weights @ (found.relative_lengths(around) * present)
        lengths /= 1 + weights @ present
    return keyword_weight(c) * found.score(counts, lengths)


def keyword_weight(c: Slots) -> Floats:
    """A note says what it is about, so its vector is better evidence than a message's."""
    beside_a_vector = KEYWORDS - KEYWORDS_BESIDE_A_NOTES_VECTOR
    if not c.search.has_conversations:
        return KEYWORDS - _where(c.is_understood, beside_a_vector)
    further = KEYWORDS_BESIDE_A_MESSAGES_VECTOR - KEYWORDS_BESIDE_A_NOTES_VECTOR
    return KEYWORDS - c.is_understood * (beside_a_vector - _where(c["session"] > 0, further))


def identifier(c: Candidates) -> Floats:
    """Holds an exact name from the query. To a model, PAY-4412 and PAY-4413 are the same."""
    held: Floats = (IDENTIFIER * c.search.exactness) @ (c.counts > 0)
    return held


def neighbours(c: Candidates) -> Floats:
    """Follows a person's message that matches, or is followed by any that does."""
    previous = np.where(c.previous_has(cues.BY_ASSISTANT), 0, c.previous_match)
    boost = PREVIOUS * previous + FOLLOWING * c.match_at(c.neighbours[2])
    return np.where(c.only_asks, 0, boost)


def session(c: Candidates) -> Floats:
    """Belongs to a session that has a good match."""
    sessions = c["session"]
    peaks = np.zeros(sessions.max(initial=0) + 1, np.float32)
    np.maximum.at(peaks, sessions, c.match)
    return np.where((sessions > 0) & ~c.only_asks, session_weight(c.search) * peaks[sessions], 0)


def session_weight(search: Search) -> float:
    """What the best match in a session adds to each of its messages."""
    between_people = search.has_conversations and not search.has_assistant
    return SESSION if between_people else SESSION_WITH_AN_ASSISTANT


def reply(c: Candidates) -> Floats:
    """Is a person's answer to a question that matches."""
    answers = c.previous_has(cues.ASKS) | c.has(cues.PICKS)
    answers &= ~c.has(cues.BY_ASSISTANT) & ~c.only_asks
    weights = REPLY + _where(c.has(cues.LEANS_BACK), SHORT_REPLY)
    return np.where(answers, weights * c.previous_match, 0)


def correction(c: Candidates) -> Floats:
    """Takes back what was just said, which matches."""
    corrects = c.has(cues.CORRECTS) & ~c.has(cues.BY_ASSISTANT)
    return np.where(corrects, CORRECTION * c.match_at(c.neighbours[:2]).max(axis=0), 0)


def standalone(c: Candidates) -> Floats:
    """Has no conversation to draw on, and must not lose to messages for that."""
    alone = (c["session"] == 0) & ~c.only_asks
    return np.where(alone, (session_weight(c.search) + STANDALONE) * c.match, 0)


def rule(c: Candidates) -> Floats:
    """Says how a person wants things done, which bears on more than its own words."""
    return np.where(c.has(cues.RULE) & c.is_message & ~c.has(cues.BY_ASSISTANT), RULE * c.match, 0)


def fact(c: Candidates) -> Floats:
    """Is a message with a fact that stands, or with one that stood if the past is asked for."""
    query, standing = c.search.query, c["standing"]
    is_about_the_past = query.wants.the_past or query.as_of is not None
    has_one = standing != 0 if is_about_the_past else standing > 0
    return np.where(has_one & c.is_message, FACT * c.match, 0)


def question(c: Candidates) -> Floats:
    """A message that asks resembles the query, and seldom answers it."""
    asks = c.has(cues.ASKS) & c.is_message & ~c.has(cues.BY_ASSISTANT)
    return _where(asks, -QUESTION) - ONLY_A_QUESTION * c.match * c.only_asks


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
    for (start, end), column in product(c.search.query.periods, ("at", "said_at")):
        started = c[column] >= start
        within, soon_after = c[column] < end, c[column] < end + AFTERMATH_DAYS * DAY
        boost = np.maximum(boost, _where(started & within, DATE))
        boost = np.maximum(boost, _where(started & soon_after, DATE_AFTERMATH))
    return boost


def assistant(c: Slots) -> Floats:
    """An assistant mostly advises, or repeats what it was told. Unless the query asks for that."""
    if not c.search.has_assistant or c.search.query.wants.the_assistants_words:
        return NOTHING
    return _where(c.has(cues.BY_ASSISTANT), -ASSISTANT)


def substance(c: Slots) -> Floats:
    """A message seldom holds an answer without a name, a number or a word about its speaker."""
    if not c.search.has_conversations:
        return NOTHING
    lack = _where(~c.has(cues.SPECIFIC), UNSPECIFIC) + _where(~c.has(cues.ABOUT_SELF), IMPERSONAL)
    if not c.search.has_assistant:  # To an assistant, people state facts in a few words.
        lack -= BREVITY * np.log(np.minimum(c["length"] + 1, ENOUGH_WORDS) / ENOUGH_WORDS)
    penalty: Floats = -lack * (c["session"] > 0)
    return penalty


def taste(c: Slots) -> Floats:
    """Says what a person likes or dislikes, and the query asks for a suggestion."""
    if not c.search.query.wants.a_suggestion:
        return NOTHING
    return _where(c.has(cues.TASTE) & ~c.has(cues.BY_ASSISTANT), TASTE)


def tells_when(c: Slots) -> Floats:
    """Mentions a time, and the query asks for one."""
    if not c.search.query.wants.a_time:
        return NOTHING
    return _where(c.has(cues.TELLS_TIME), TELLS_WHEN)


NOTHING: Floats = np.zeros(1, np.float32)


def _where(condition: Mask, weight: float) -> Floats:
    return condition * np.float32(weight)


# How well a memory itself matches. The signals of context build on their sum.
MATCH: list[Callable[[Candidates], Floats]] = [meaning, keywords]
CONTEXT: list[Callable[[Candidates], Floats]] = [
    identifier,
    standalone,
    rule,
    fact,
    question,
    faded,
]
CONVERSATION: list[Callable[[Candidates], Floats]] = [neighbours, session, reply, correction]
# Cheap enough to work out for every slot, so the shortlist can take them into account.
PRIORS: list[Callable[[Slots], Floats]] = [
    author,
    graph,
    date,
    tells_when,
    assistant,
    substance,
    taste,
]

"""Finds, without an LLM, the statements in a memory that will matter later."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.search.sentences import is_code, sentences_of
from hypnod_daemon.engine.search.terms import terms_of
from hypnod_daemon.subjects.facts.claims import claim_of, relative_mentions
from hypnod_daemon.subjects.facts.clauses import (
    clauses_of,
    is_conditional,
    states_something,
    without_quotations,
)
from hypnod_daemon.subjects.facts.topics import CHANGES, Topic, topic_of
from hypnod_daemon.subjects.facts.when import with_dates
from hypnod_daemon.subjects.memory import (
    MemoryRow,
    is_assistant,
    is_short_answer,
    is_specific,
    local_date,
    only_steers,
)

# The other kinds are derived, or meant to perish.
_TOPIC_OF_KIND: dict[str, Topic | None] = {
    Kind.MESSAGE: None,
    Kind.NOTE: None,
    Kind.FACT: Topic.DETAIL,
    Kind.PREFERENCE: Topic.TASTE,
    **dict.fromkeys((Kind.DECISION, Kind.CONVENTION, Kind.BELIEF), Topic.RULE),
}
LONGEST_FACT = 400
# A longer text is a document, or was pasted, and its "I" need not be the speaker.
READ_CHARACTERS = 3000
_MOST_FROM_ONE = 6
_POINTS_BACK = re.compile(r"(?i)(?:he|she|his|her)\b")
_OWN_CLAUSE = re.compile(r"(?i)(?:i|we|my|our)\b")
_QUALIFIES = re.compile(r"(?i)\W*(?:but|though|although|except|unless)\b")
_QUOTES_OTHERS = re.compile(r"\s*>|.*\b(?:wrote|writes|says|said):\s*$")


class Triple(NamedTuple):
    """A relation that a fact states, between two things that have a name and perhaps a type."""

    source: str
    source_type: str
    type: str
    target: str
    target_type: str


class Turn(NamedTuple):
    """A memory to read, and the message before it in its session."""

    row: MemoryRow
    previous: MemoryRow | None = None


class Statement(NamedTuple):
    """A fact as one memory tells it."""

    text: str
    topic: Topic
    # The id of the turn whose question is part of the text, or ''.
    prompt: str = ""
    # None is for the rules to find them.
    triples: tuple[Triple, ...] | None = None


def is_lasting(row: MemoryRow) -> bool:
    """Whether a memory can bear a fact. One with a ttl cannot, or the fact would outlive it."""
    return not row.hidden and row.expires_at is None


def is_a_source(row: MemoryRow) -> bool:
    """Whether facts may be drawn from a memory: a person's words, which are meant to last."""
    is_kept = row.kind in _TOPIC_OF_KIND and is_lasting(row) and row.until is None
    return is_kept and not is_assistant(row.author, row.metadata)


def statements_in(row: MemoryRow, previous: MemoryRow | None = None) -> list[Statement]:
    """What a memory tells, in its speaker's words. `previous` is the turn before a message."""
    text, is_note = row.text[:READ_CHARACTERS].strip(), row.kind != Kind.MESSAGE
    found = list(_by_sentence(text, is_note=is_note))[:_MOST_FROM_ONE]
    topic = _TOPIC_OF_KIND[row.kind] or (found[0].topic if found and is_note else None)
    if topic and len(text) <= LONGEST_FACT and len(found) <= 1:
        # Someone chose a short note's words, and its last clause may limit the rest.
        is_plain = found and topic == Topic.DETAIL and found[0].topic != Topic.EVENT
        found = [Statement(text, found[0].topic if is_plain else topic)]
    elif not found and previous and (question := _answered(previous, row)):
        found = [Statement(f"{question} {text}", Topic.DETAIL, previous.id)]
    day = local_date(row.at, None)
    return [each._replace(text=with_dates(" ".join(each.text.split()), day)) for each in found]


def _by_sentence(text: str, *, is_note: bool) -> Iterator[Statement]:
    sentences = [each.strip() for each in sentences_of(text)]
    for number, sentence in enumerate(sentences):
        if _QUOTES_OTHERS.match(sentence):
            return
        if is_code(sentence) or is_conditional(sentence):
            continue
        before = sentences[number - 1] if number else ""
        if (
            before
            and _POINTS_BACK.match(sentence)
            and (found := _told_of_someone(before, sentence))
        ):
            parts = [found]
        else:
            parts = list(_statements(sentence, is_note=is_note))
        after = sentences[number + 1] if number + 1 < len(sentences) else ""
        if parts and _QUALIFIES.match(after) and states_something(after):
            parts[-1] = parts[-1]._replace(text=f"{parts[-1].text} {after}")
        yield from (each for each in parts if len(each.text) <= LONGEST_FACT)


def _told_of_someone(before: str, sentence: str) -> Statement | None:
    """A sentence such as "He's a beagle", with the one that says who."""
    spans = [span for span in clauses_of(sentence) if states_something(sentence[slice(*span)])]
    says_who = re.match(r"(?i)(?:he|she)(?:'s| is) an? |(?:his|her) name", sentence)
    if spans and says_who and states_something(before):
        return Statement(f"{before} {sentence[: spans[0][1]]}", Topic.PEOPLE)
    return None


def _statements(sentence: str, *, is_note: bool) -> Iterator[Statement]:
    """Each run of clauses that are worth keeping, with what limits it."""
    spans = clauses_of(sentence)
    clauses = [sentence[start:end] for start, end in spans]
    topics = [topic_of(c, is_note=is_note) if states_something(c) else None for c in clauses]
    kept = [number for number, topic in enumerate(topics) if topic]
    if not kept:
        # Even a request takes for granted who someone's people are.
        for mention in relative_mentions(without_quotations(sentence)):
            yield Statement(mention, Topic.PEOPLE)
    runs: list[list[int]] = []
    for number in kept:
        if runs and not _stands_alone(clauses[runs[-1][-1]], clauses[number]):
            runs[-1].append(number)
        else:
            runs.append([number])
    for run in runs:
        first, last = run[0], run[-1]
        while run is runs[-1] and last + 1 < len(spans):
            if _QUALIFIES.match(sentence, spans[last][1]):
                last = len(spans) - 1
            elif CHANGES.search(clauses[last + 1]):
                last += 1
            else:
                break
        if run is runs[0] and first and _introduces(clauses[first - 1], clauses[first]):
            first -= 1
        text = sentence[spans[first][0] : spans[last][1]].rstrip(" ,;")
        lasting = (topic for n in run if (topic := topics[n]) and topic != Topic.EVENT)
        if len(terms_of(text)) > 1 or Topic.IDENTITY in topics or Topic.TASTE in topics:
            yield Statement(text, next(lasting, Topic.EVENT))


def _stands_alone(before: str, clause: str) -> bool:
    """Whether one of two clauses sets an attribute, which may change without the other."""
    one, other = claim_of(before), claim_of(clause)
    if other.announces_change or other.leans_on_context or not _OWN_CLAUSE.match(clause):
        return False
    return bool(one.attributes or other.attributes) and not one.attributes.keys() & other.attributes


def _introduces(before: str, clause: str) -> bool:
    """Whether a clause may say who or what the next is about."""
    is_needed = not clause.lower().startswith(("i ", "i'")) or claim_of(clause).leans_on_context
    return is_needed and is_specific(before) and states_something(before)


def _answered(previous: MemoryRow, row: MemoryRow) -> str:
    """The question to which a message is a short answer, or ''."""
    asked = sentences_of(previous.text[-READ_CHARACTERS:].strip())
    if previous.author == row.author != "" or not asked or not asked[-1].endswith("?"):
        return ""
    is_a_word = row.text.strip(" .!").istitle() and not only_steers(
        row.text.lower().strip(" .!").split()
    )
    if not (
        (is_short_answer(row.text) or (is_a_word and len(row.text) < 40))
        and states_something(row.text)
    ):
        return ""
    question = "".join(asked[-2:] if len(terms_of(asked[-1])) < 3 else asked[-1:]).strip()
    return question if len(question) < LONGEST_FACT - len(row.text) else ""

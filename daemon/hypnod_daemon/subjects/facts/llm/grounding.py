"""Keeps of the LLM's facts only those that their source bears out."""

from __future__ import annotations

import re
from typing import Any

from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.search.english import STOP_WORDS
from hypnod_daemon.engine.search.sentences import sentences_of
from hypnod_daemon.engine.search.terms import PLAIN_WORD, terms_of
from hypnod_daemon.subjects.facts.clauses import clauses_of, is_conditional
from hypnod_daemon.subjects.facts.extraction import LONGEST_FACT, Statement, Triple
from hypnod_daemon.subjects.facts.llm.wording import ENTITY_TYPES, Draft, Passage
from hypnod_daemon.subjects.facts.topics import Topic, topic_of
from hypnod_daemon.subjects.memory import only_asks

_LONGEST_NAME = 80
_NUMBER = re.compile(
    r"(?i)\d+(?:[.,:]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|hundred|thousand|million)\b"
)
_DENIES = re.compile(r"(?i)\b(?:not|never|no longer|cannot|dont|cant)\b|n['’]t\b")
_IMPLIES_DENIAL = re.compile(r"(?i)\b(?:no|dislike|hate|avoid|stop|quit|gave up|left|used to)")
_RELATION = re.compile(r"[a-z]+(?:_[a-z]+){0,3}")
_PLAIN_MARKS = str.maketrans("‘’“”", "''\"\"")


def _keywords(text: str) -> set[str]:
    words = re.sub(r"(?i)n['’]t\b|['’](?:s|m|re|ve|ll|d)\b|(?<=\d),(?=\d)", "", text)
    return {term.text for term in terms_of(words) if term.text not in STOP_WORDS}


# What it takes to make a sentence of a fragment.
_LINKING = _keywords("live work like dislike prefer use own name call plan want now longer")
_HAS = _keywords("has own")
_DESCRIBES = re.compile(r"(?i)(?:my|our|his|her|their) ")


def grounded(
    draft: Draft, passage: Passage, *, speaker: str, previous_id: str, redactor: Redactor
) -> Statement | None:
    """The draft as a statement, or None if it says more than the passage does."""
    if len(draft.text) > LONGEST_FACT or not _quotes(draft.quote, passage.message):
        return None
    text = " ".join(redactor.text(_printable(draft.text)).split())
    shown = f"{passage.previous}\n{passage.message}"
    words, own = _keywords(text), _keywords(passage.message)
    # "Yes" has no word in common with what it confirms.
    is_an_answer = "?" in passage.previous and len(own) < 3
    is_about_the_quote = bool(words & _keywords(draft.quote)) or is_an_answer
    if not (is_about_the_quote and _adds_nothing(text, shown)) or _distorts(text, passage.message):
        return None
    found = (_triple(each, text, shown, speaker, redactor) for each in draft.relations)
    triples = tuple(dict.fromkeys(each for each in found if each))
    said = " ".join([text, *(f"{each.source} {each.type} {each.target}" for each in triples)])
    borrows = (_keywords(said) - own) & _keywords(passage.previous)
    borrows |= _numbers(said) - _numbers(passage.message)
    prompt = previous_id if borrows or is_an_answer else ""
    # A move that is taken for a plan would leave the profile once its date has passed.
    is_identity = topic_of(text, is_note=False) == Topic.IDENTITY
    return Statement(text, Topic.IDENTITY if is_identity else draft.topic, prompt, triples or None)


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() or each in "\u200c\u200d" else " " for each in text)


def _quotes(quote: str, source: str) -> bool:
    """Whether the words are in the source, whatever their case, spacing and style of quotes."""
    part, whole = (
        " ".join(each.translate(_PLAIN_MARKS).casefold().split()) for each in (quote, source)
    )
    part = part.strip(".,;!")
    pattern = rf"(?<![a-z0-9]){re.escape(part)}(?![a-z0-9])" if part.isascii() else re.escape(part)
    return part in whole and bool(PLAIN_WORD.search(part) and re.search(pattern, whole))


def _numbers(text: str) -> set[str]:
    return {each.lower().replace(",", "") for each in _NUMBER.findall(text)}


def _adds_nothing(text: str, source: str) -> bool:
    """Whether every name and number is the source's, and three in four of the other keywords."""
    known, words = _keywords(source), _keywords(text)
    names = _keywords(" ".join(word for word in text.split() if word != word.lower()))
    is_exact = names <= known and _numbers(text) <= _numbers(source)
    return is_exact and bool(words & known) and 4 * len(words - known - _LINKING) <= len(words)


def _distorts(text: str, message: str) -> bool:
    """Whether the clause that a fact draws on most only asks or supposes it, or denies it."""
    words = _keywords(text)
    readings = []
    for sentence in sentences_of(message):
        for start, end in clauses_of(sentence):
            clause = sentence[start:end]
            is_denied = bool(_DENIES.search(clause))
            if _DENIES.search(text):
                is_reversed = not is_denied and _keywords(clause) == words - _keywords("never")
            else:
                is_reversed = is_denied and not _IMPLIES_DENIAL.search(text)
            is_sound = not (is_reversed or is_conditional(sentence) or only_asks(clause))
            readings.append((len(words & _keywords(clause)), is_sound))
    shared, is_sound = max(readings, default=(0, True))
    return shared > 0 and not is_sound


def _triple(
    relation: Any, text: str, shown: str, speaker: str, redactor: Redactor
) -> Triple | None:
    def name(given: str) -> str:
        given = " ".join(_printable(given).split())
        if given.lower() in ("i", "me"):
            return speaker
        if _DESCRIBES.match(given):
            return ""
        is_a_name = len(given) <= _LONGEST_NAME and _keywords(given) and "[" not in given
        return (
            given if is_a_name and _quotes(given, shown) and redactor.text(given) == given else ""
        )

    def type_of(end: str) -> str:
        given = relation.get(f"{end}_type")
        return str(given) if given in ENTITY_TYPES and given != "other" else ""

    match relation:
        case {"source": str(source), "type": str(type), "target": str(target)}:
            source, type, target = name(source), "_".join(type.lower().split()), name(target)
            is_plain = len(type) <= _LONGEST_NAME and _RELATION.fullmatch(type)
            # A small model gives every pair the relation of the example.
            is_stated = _keywords(type.replace("_", " ")) <= _keywords(f"{text} {shown}") | _HAS
            if source and target and source != target and is_plain and is_stated:
                return Triple(source, type_of("source"), type, target, type_of("target"))
    return None

"""A recall's question, taken apart once for all the namespaces that it is put to."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo

from hypnod._contract.frame import without_blocks
from hypnod_daemon.engine.search import languages
from hypnod_daemon.engine.search.arrays import Floats
from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.search.english import STOP_WORDS
from hypnod_daemon.engine.search.terms import Term, other_forms, terms_of
from hypnod_daemon.subjects.memory.filters import Filter
from hypnod_daemon.subjects.memory.recall.dates import Period, find_periods
from hypnod_daemon.subjects.memory.recall.intent import Intent
from hypnod_daemon.subjects.memory.recall.pasted import split_prompt

# "Locker 37" is a name, and "top 3" or "2nd" is not.
_QUANTITY = re.compile(r"\d{1,3}(?:\.\d\d?)?(?:[a-z]{1,2}|-[a-z]+)?")
_MAY_BE_A_QUANTITY = 0.4
# How a request is put, as against what it is about.
_FRAMING = re.compile(
    r"(?i)\b(?:please|(?:tell|remind|give|show|help|walk) (?:me|us)|you (?:remember|recall|know)"
    r"|suggest(?:ions?|ed)?|recommend(?:ations?|ed)?|looking for|i (?:said|say|mention(?:ed)?))\b"
)
# Japanese writes its endings and particles in hiragana.
_KANA = re.compile("[\u3041-\u3096]").search
_STEMMED_CHARACTERS = 600


@dataclass(frozen=True)
class Query:
    """What is searched for, and how."""

    # The question itself, without the text that was pasted around it.
    text: str
    terms: list[Term]
    # The further terms of the pasted text.
    pasted_terms: list[Term]
    periods: list[Period]
    # The hashes of the terms that only named a period.
    date_terms: frozenset[int]
    wants: Intent
    language: str
    # For a term's hash, those of its stems in languages other than English.
    forms: dict[int, set[int]]
    # The hashes of the terms that are function words in the query's language.
    function_terms: frozenset[int]
    filter: Filter = field(default_factory=Filter)
    as_of: int | None = None
    # Gives the unit vector, and may block while the model is still at work on it.
    vector: Callable[[], Floats] | None = None
    space: Space | None = None

    @classmethod
    def parse(cls, prompt: str, now: int, zone: tzinfo | None) -> Query:
        prompt, blocks = without_blocks(prompt)
        text, pasted = split_prompt(prompt)
        periods, rest = find_periods(text, now, zone)
        topic = _FRAMING.sub(" ", text)
        terms = _distinct(terms_of(topic if _has_keywords(topic) else text))
        date_terms = terms.keys() - _distinct(terms_of(rest)) if periods else set()
        further = [term for hash, term in _distinct(terms_of(pasted)).items() if hash not in terms]
        wants = Intent(nothing=True) if blocks and not text.strip() else Intent.of(text)
        language = languages.guess(text)
        may_be_foreign = language.language != languages.ENGLISH or not _has_english(text)
        return cls(
            text,
            list(terms.values()),
            further,
            periods,
            frozenset(date_terms),
            wants,
            language.certain,
            other_forms(text[:_STEMMED_CHARACTERS]) if may_be_foreign else {},
            _function_terms(text, terms, language.language),
        )

    def exactness(self, term: Term) -> float:
        """From 0 to 1: how surely the term names one thing."""
        if not term.is_identifier or term.hash in self.date_terms:
            return 0
        return _MAY_BE_A_QUANTITY if _QUANTITY.fullmatch(term.text) else 1


def _has_keywords(text: str) -> bool:
    return not STOP_WORDS.issuperset(re.findall(r"\w+", text.lower()))


def _has_english(text: str) -> bool:
    return len(STOP_WORDS.intersection(text.lower().split())) > 2


def _function_terms(text: str, terms: dict[int, Term], language: str) -> frozenset[int]:
    """The query's terms that are function words of its language, unless it has no others.

    English function words never become terms.
    """
    if language == languages.ENGLISH:
        return frozenset()
    listed = languages.function_words_of(language)
    words = " ".join(listed.intersection(re.findall(r"\w+", text.lower())))
    found = set(_distinct(terms_of(words)))
    found |= {hash for hash, term in terms.items() if term.text in listed or _KANA(term.text)}
    return frozenset(found if terms.keys() - found else ())


def _distinct(terms: list[Term]) -> dict[int, Term]:
    return {term.hash: term for term in sorted(terms, key=lambda term: term.is_identifier)}

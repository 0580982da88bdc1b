"""A recall's question, taken apart once for all the namespaces that it is put to."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo

from hypnod_daemon.engine.search.arrays import Floats
from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.search.terms import Term, terms_of
from hypnod_daemon.subjects.memory.cues import asks_when
from hypnod_daemon.subjects.memory.filters import Filter
from hypnod_daemon.subjects.memory.recall.dates import Period, find_periods

# "Locker 37" is a name, and "top 3" or "2nd" is not.
_QUANTITY = re.compile(r"\d{1,3}(?:\.\d\d?)?(?:[a-z]{1,2}|-[a-z]+)?")
_MAY_BE_A_QUANTITY = 0.4


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[Term]
    periods: list[Period]
    # The hashes of the terms that only named a period.
    date_terms: frozenset[int]
    asks_when: bool
    filter: Filter = field(default_factory=Filter)
    as_of: int | None = None
    # Gives the unit vector, and may block while the model is still at work on it.
    vector: Callable[[], Floats] | None = None
    space: Space | None = None

    @classmethod
    def parse(cls, text: str, now: int, zone: tzinfo | None) -> Query:
        periods, rest = find_periods(text, now, zone)
        terms = {term.hash: term for term in sorted(terms_of(text), key=lambda t: t.is_identifier)}
        date_terms = terms.keys() - {term.hash for term in terms_of(rest)} if periods else set()
        return cls(text, list(terms.values()), periods, frozenset(date_terms), asks_when(text))

    def exactness(self, term: Term) -> float:
        """From 0 to 1: how surely the term names one thing."""
        if not term.is_identifier or term.hash in self.date_terms:
            return 0
        return _MAY_BE_A_QUANTITY if _QUANTITY.fullmatch(term.text) else 1

"""Finds what a statement chooses for a purpose, as in "use Redis for the cache"."""

from __future__ import annotations

import re
from typing import NamedTuple

_WE = (
    r"(?:^(?:please |no,? |just |only )*|\b(?:let's|lets|we(?:'ll| will| should|'re|'ve| are)?"
    r"|we have|(?:we|i)(?:'ve| have)? (?:decided|agreed|chose) to|decision:|(?:repos?|projects?),?)"
    r" (?:now |just |only |always |gonna |going to )*)"
)
_THING = r"(?!(?:it|this|that|them|these|those|me|your?|an?)\b)[\w`'./+#-]+(?: [\w`'./+#-]+){0,3}?"
_PURPOSE = r"[\w`'./-]+(?: [\w`'./-]+){0,4}?"
_END = (
    r"(?=[.!]?$|[,;:(]| (?:instead|not|now|from|because|since|so|and|but|after all|rather|again)\b)"
)
_TAKES = r"(?:us(?:e|ing)|(?:go|going|went|stick|sticking) with|(?:go|going) back to|switch\w* to)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_WE}{_TAKES} (?P<what>{_THING})(?:,? (?:instead of|not) \S+)? (?:for|as) "
        rf"(?P<purpose>{_PURPOSE}){_END}",
        rf"{_WE}(?:keep|stor(?:e|ing)|host|persist) (?P<purpose>(?!it\b|this\b){_PURPOSE}) "
        rf"(?:in|on|as) (?!mind\b)(?P<what>{_THING}){_END}",
        rf"{_WE}(?:switch|mov|migrat)\w+ (?P<purpose>(?!to\b|it\b){_PURPOSE}) (?:from \S+ )?"
        rf"(?:over |back )?to (?P<what>(?-i:[A-Z])[\w.+#-]*(?: \d+)?){_END}",
    )
]
# A rule for working, without a purpose: "use uv, never pip", "don't touch the migrations".
INSTRUCTION = re.compile(
    rf"(?i){_WE}(?:{_TAKES} {_THING},? (?:never|not|instead|rather)\b"
    rf"|(?:don't|do not) (?:use|touch|edit|modify|commit|push to|import|mock) {_THING})"
    r"|^(?!i\b|it\b)[\w ]{2,40} (?:always|only) [\w -]{2,60}, never \w"
    r"|^(?!i\b|it\b|you\b|there\b)[\w ./-]{2,40} (?:must|should) (?:always|never) \w"
)


class Choice(NamedTuple):
    """What is chosen, and what for, as they are written."""

    what: str
    purpose: str


def choice_in(text: str) -> Choice | None:
    """The first choice that a team or an instruction makes in a text. "I use" is only a habit."""
    for clause in (text, *re.split(r"(?<=[.;:,!]) (?=\w)", text, maxsplit=4)[1:]):
        for form in _FORMS:
            if found := form.search(clause):
                return Choice(found["what"], found["purpose"])
    return None

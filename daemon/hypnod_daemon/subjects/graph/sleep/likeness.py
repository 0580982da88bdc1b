"""Whether two names are likely to be one thing's. It works on phrases; see names.py."""

from __future__ import annotations

import re
from typing import NamedTuple

from rapidfuzz.distance import OSA

_NUMBER = re.compile(
    r"\d+|\b(?:(?=[ivx]{2})x{0,3}(?:ix|iv|v?i{0,3})|zero|one|two|three|four|five|six|seven|eight"
    r"|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)(?:teen|ty)|twenty|forty"
    r"|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|jr|sr)\b"
)
# In a shorter word, one letter is a real difference: "cat" and "car".
_SHORTEST_WITH_A_TYPO = 5


class Likeness(NamedTuple):
    confidence: float
    reason: str


def likeness(one: str, other: str) -> Likeness | None:
    if _NUMBER.findall(one) != _NUMBER.findall(other):
        return None
    if one.replace(" ", "") == other.replace(" ", ""):
        return Likeness(0.95, "their names differ only in spaces, punctuation or accents")
    short, long = sorted((one.split(), other.split()), key=len)
    if len(short) < len(long):
        is_short_form = short in (long[: len(short)], long[-len(short) :], [long[0], long[-1]])
        # "Plan" is not short for "Plan B", nor a word for a whole title.
        if is_short_form and len(long) - len(short) <= 2 and len(long[-1]) > 1:
            return Likeness(0.6, "one name is part of the other")
        return None
    differing = [
        sorted(pair, key=len) for pair in zip(short, long, strict=True) if len(set(pair)) > 1
    ]
    if len(differing) > 1:
        return None
    ((a, b),) = differing
    if len(short) > 1 and len(a) == 1 and len(b) > 2 and b.startswith(a) and short[-1] == long[-1]:
        return Likeness(0.6, "one name has an initial for a word of the other")
    # The words that they share vouch for a shorter one: "Jon Smith" and "John Smith".
    long_enough = len(b) >= _SHORTEST_WITH_A_TYPO - (len(short) > 1)
    if long_enough and OSA.distance(a, b, score_cutoff=1) <= 1:
        return Likeness(0.75, "their names differ by one letter")
    return None

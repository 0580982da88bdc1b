"""Checks that a text has the sort of thing that an English question asks for.

"Letter from the landlord" is as close as can be to "What is my landlord's name?", and has no name.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from hypnod_daemon.engine.search.english import STOP_WORDS
from hypnod_daemon.subjects.memory import cues

_READ_CHARACTERS = 2000

_ASKS_A_NUMBER = re.compile(
    r"(?i)\bhow (?:many|much|old|far|tall|heavy)\b"
    r"|^wh(?:at|ich)\b.*\b(?:number|size|version|price|port|dose|percentage|weight|height|salary)\b"
)
_ASKS_A_TIME = re.compile(
    r"(?i)^(?:when|(?:what|which) (?:time|day|date))(?:'s| is| are| does| do| will)\b"
)
_ASKS_A_NAME = re.compile(r"(?i)^who(?:'s|s)?\b|^what\b.*\b(?:name|called)\b")

_NUMBER_WORDS = cues.phrases("""
    zero none two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million half dozen couple once twice single both only_one just_one free small
    medium large
""")
_TIME_WORDS = cues.phrases("""
    when whenever after before once until every each daily nightly weekly monthly yearly hourly noon
    midnight morning mornings afternoon evening evenings night nights dawn dusk weekend weekends
    first last spring summer autumn fall winter christmas easter
""")
_CAPITALIZED = re.compile(
    r"(?<=[^\s.!?] )[A-Z]\w+|\b[A-Z]\w+(?=(?:'s| [a-z]*(?:s|ed)| and| will| can)\b)"
)


def fits(question: str) -> Callable[[str, int], bool] | None:
    """A test of a text and its cues, or None if the question asks for no particular sort."""
    question = question.strip()
    if _ASKS_A_NUMBER.search(question):
        return _has_a_number
    if _ASKS_A_TIME.search(question):
        return _has_a_time
    if _ASKS_A_NAME.search(question):
        return lambda text, _: _has_a_name(text, set(cues.words_of(question)))
    return None


def _said(text: str) -> set[str]:
    return cues.phrases_in(cues.words_of(text[:_READ_CHARACTERS]))


def _has_a_number(text: str, _: int) -> bool:
    return bool(re.search(r"\d", text)) or not _NUMBER_WORDS.isdisjoint(_said(text))


def _has_a_time(text: str, its_cues: int) -> bool:
    if its_cues & cues.TELLS_TIME or _has_a_number(text, its_cues):
        return True
    return not _TIME_WORDS.isdisjoint(_said(text))


def _has_a_name(text: str, asked: set[str]) -> bool:
    """Whether a text may name something. In a short or lower-case one, any word may."""
    if text.count(" ") < 3 or not text[:1].isupper() or len(text) > _READ_CHARACTERS:
        return True
    names = {name.lower() for name in _CAPITALIZED.findall(text)} - STOP_WORDS
    return bool(names - {word.removesuffix("'s") for word in asked})

"""Tells whether two close texts repeat or contradict each other. A person has the last word."""

from __future__ import annotations

import re

from hypnod_daemon.engine.search.english import STOP_WORDS

_WORDS = re.compile(r"\w+(?:['’.,:-]\w+)*")
_NEGATION = re.compile(r"\b(?:no|not|never|none|nobody|nothing|neither|cannot|without)\b|n['’]t\b")
_READ_CHARACTERS = 4000


def disagreement(one: str, other: str) -> str | None:
    """How they may contradict each other, or None if they seem to say the same."""
    texts = one[:_READ_CHARACTERS], other[:_READ_CHARACTERS]
    first, second = (_WORDS.findall(text) for text in texts)
    if _numbers(first) != _numbers(second):
        return "their numbers differ"
    if len({len(_NEGATION.findall(text.lower())) % 2 for text in texts}) > 1:
        return "one denies what the other says"
    folded = [[word.casefold() for word in words] for words in (first, second)]
    if folded[0] != folded[1] and sorted(folded[0]) == sorted(folded[1]):
        return "the same words stand in another order"
    if _names(first) - set(folded[1]) and _names(second) - set(folded[0]):
        return "they name different things"
    return None


def _numbers(words: list[str]) -> list[str]:
    return [word for word in words if any(map(str.isdigit, word))]


def _names(words: list[str]) -> set[str]:
    return {word.casefold() for word in words if word[0].isupper()} - STOP_WORDS

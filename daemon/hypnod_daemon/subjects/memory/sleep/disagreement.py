"""Tells whether two close texts repeat or contradict each other. A person has the last word."""

from __future__ import annotations

import re

from hypnod_daemon.engine.search.english import STOP_WORDS

_WORDS = re.compile(r"\w+(?:['’.,:-]\w+)*")
_NEGATION = re.compile(r"\b(?:no|not|never|none|nobody|nothing|neither|cannot|without)\b|n['’]t\b")
_TICKET = re.compile(r"\b[A-Z]{2,10}-\d+\b|#\d+\b")


def about_different_things(one: str, other: str) -> bool:
    """Two tickets can be described alike without either being wrong."""
    first, second = (set(_TICKET.findall(text)) for text in (one, other))
    return bool(first and second and first != second)


def disagreement(one: str, other: str) -> str | None:
    """How they may contradict each other, or None if they seem to say the same."""
    first, second = _WORDS.findall(one), _WORDS.findall(other)
    if _numbers(first) != _numbers(second):
        return "their numbers differ"
    if len({len(_NEGATION.findall(text.lower())) % 2 for text in (one, other)}) > 1:
        return "one denies what the other says"
    left, right = _content(first), _content(second)
    if len(left) == len(right):
        differing = [pair for pair in zip(left, right, strict=True) if pair[0] != pair[1]]
        if len(differing) == 1:
            return "they differ in one word"
        if len(differing) == 2 and differing[0] == differing[1][::-1]:
            return "two words have changed places"
    if _names(first) - set(right) and _names(second) - set(left):
        return "they name different things"
    return None


def _numbers(words: list[str]) -> list[str]:
    return [word for word in words if any(map(str.isdigit, word))]


def _content(words: list[str]) -> list[str]:
    return [word for word in map(str.casefold, words) if word not in STOP_WORDS]


def _names(words: list[str]) -> set[str]:
    """The capitalized words, except the first, which may only be starting the text."""
    return set(_content([word for word in words[1:] if word[0].isupper()]))

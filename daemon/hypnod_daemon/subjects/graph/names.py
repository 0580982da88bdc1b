"""The forms in which names are compared. They are stored: a change here needs a migration."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from hypnod_daemon.engine.search.terms import MARKS, UNSPACED

# A character of a script without spaces is a word by itself, so a name is found inside a run.
_WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{MARKS}])+(?:\+\+|#)?")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SLICE = 512
_LONGEST_MENTION = 8


def tidy(name: str) -> str:
    return " ".join(name.split())


def fold(name: str) -> str:
    """Equal for names that differ only in case, spacing or Unicode form."""
    return tidy(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()))


def phrase(text: str) -> str:
    """The bare words, by which a name is found in a sentence."""
    # In slices, since Python takes quadratic time over a long run of combining marks.
    slices = (text[start : start + _SLICE] for start in range(0, len(text), _SLICE))
    plain = "".join(unicodedata.normalize("NFKD", each) for each in slices)
    return " ".join(_WORD.findall(_ACCENTS.sub("", plain.casefold())))


def mentions(text: str, phrases: list[str]) -> bool:
    words = f" {phrase(text)} "
    return any(f" {each} " in words for each in phrases)


def runs_of(words: list[str]) -> Iterator[str]:
    """Every run of words that could be a name."""
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_MENTION, len(words)) + 1):
            yield " ".join(words[start:end])

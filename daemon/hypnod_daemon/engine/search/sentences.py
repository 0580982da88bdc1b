"""Cuts a text into sentences, which get vectors of their own and are quoted on their own."""

from __future__ import annotations

import re

# A sentence longer than this runs several thoughts together, and is cut between its clauses.
_RUN_ON = 240
_SHORTEST_CLAUSE = 60

_END = re.compile(
    r"(?P<code>```.*?(?:```\s*|\Z))"
    r"|[.!?…؟।](?<![.!?…]{2})[.!?…]*+[\"'”’)\]*]*+\s+"
    r"|[。！？]\s*|\n\s*",
    re.DOTALL,
)
# What a full stop follows without ending a sentence: an initial, a title, or a list's number.
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-HJ-Z]|Mrs?|Ms|Dr|Prof|St|Mt|vs|approx|e\.g|i\.e)|^\s*\d\d?)\Z"
)
_CLAUSE = re.compile(r"(?:;|,(?= (?:and|but|so|because|which|can|could|how|what)\b)| [-–—]) ")


def sentences_of(text: str) -> list[str]:
    """Split a text. Joined, the pieces are the text, and a fenced block of code is one piece.

    Stored vectors are numbered by these, so a change to the rules needs a migration.
    """
    pieces: list[str] = []
    start = 0
    for end in _END.finditer(text):
        if end["code"]:
            pieces += [*_clauses_of(text[start : end.start()]), end["code"]]
        elif _is_abbreviation(text[max(start, end.start() - 8) : end.start()], end[0]):
            continue
        else:
            pieces += _clauses_of(text[start : end.end()])
        start = end.end()
    return pieces + _clauses_of(text[start:])


def is_code(sentence: str) -> bool:
    """Whether one of the pieces from `sentences_of` is a fenced block."""
    return sentence.startswith("```")


def _is_abbreviation(before: str, end: str) -> bool:
    return end == ". " and bool(_ABBREVIATION.search(before))


def _clauses_of(sentence: str) -> list[str]:
    if len(sentence) <= _RUN_ON:
        return [sentence] if sentence else []
    clauses, start = [], 0
    for end in (joint.end() for joint in _CLAUSE.finditer(sentence)):
        if end - start >= _SHORTEST_CLAUSE <= len(sentence) - end:
            clauses.append(sentence[start:end])
            start = end
    return [*clauses, sentence[start:]]

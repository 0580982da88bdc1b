"""Finds, in English, the work that a conversation names as open, less what it says is done."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hypnod_daemon.engine.search.sentences import sentences_of
from hypnod_daemon.subjects.facts import words_in
from hypnod_daemon.subjects.memory import MemoryRow

_LABEL = re.compile(
    r"(?i)(?:^\W*|(?<=[.!;,] ))(?:but |what's |what is )?(?:left to do|to[ -]?dos?|outstanding"
    r"|still (?:to do|open|missing|left|pending|needed)|remaining(?: \w+)?|what remains|what's left"
    r"|next(?: steps?| up| time| session)?|open(?: items?| points?)?|pending(?: tasks)?|tomorrow"
    r"|not (?:yet )?done(?: yet)?|follow-?ups?)[*_]*(?::|$)[*_]*\s*"
)
_IS_OPEN = re.compile(
    r"(?i)\b(?:still (?:needs?|ha(?:ve|s) to|to (?:be|do)|open|missing|pending|fail(?:s|ing)|left)"
    r"|(?:haven't|hasn't|have not|has not|didn't|did not) (?:yet|(?:\w+ )?(?:started|touched"
    r"|got(?:ten)? (?:round )?to|get to))|(?:not|\w+n't)\b[^.]{0,60}\byet\b|remains? (?:to be|open)"
    r"|(?:is|are) (?:left|next)\W*$|next step is|left [^.]{0,60}for (?:later|tomorrow|next)"
    r"|(?:we'll|i'll|let's) [^.]{0,60}(?:tomorrow|next time))"
)
_IS_DONE = re.compile(
    r"(?i)\b(?:done|finished|completed?|implemented|added|fixed|resolved|migrated|merged|wrote"
    r"|written|created|updated|removed|converted|ported|shipped|landed|passes|pass now|in place"
    r"|now \w+s|drop(?:ped)?|skip|forget|no longer need\w*)\b|\[x\]|✅|✓"
)
_ALL_DONE = re.compile(
    r"(?i)\bnothing (?:is )?(?:left|remains|open|else to do)|\bthat was the last\b"
)
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(?:\[ \]\s*)?")
_NOTHING = re.compile(r"(?i)\W*(?:none|nothing|n/a)\b")
_VERBS = words_in("add write fix finish do implement migrate create need left yet table")
# A later sentence is about an item if it has this share of the item's words.
_THE_SAME = 0.6
_READ_CHARACTERS, _MOST_IN_A_MESSAGE = 8000, 20


class Item(NamedTuple):
    """A piece of work that was named as open, and where."""

    text: str
    words: frozenset[str]
    row: MemoryRow


def open_items(messages: Iterable[MemoryRow]) -> list[Item]:
    """What is still open after these messages, which are in order. The latest comes last."""
    items: list[Item] = []
    for row in messages:
        for text, is_open in list(_statements(row.text[-_READ_CHARACTERS:])):
            words = words_in(text)
            if not is_open and _ALL_DONE.search(text):
                items = []
            elif is_open or (_IS_DONE.search(text) and not text.endswith("?")):
                items = [each for each in items if not _is_about(words, each)]
            if is_open and words - _VERBS:
                items = [*items[-_MOST_IN_A_MESSAGE:], Item(text, words - _VERBS, row)]
    return items


def _is_about(words: frozenset[str], item: Item) -> bool:
    return len(words & item.words) >= _THE_SAME * len(item.words)


def _statements(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence or point of a text, and whether it names open work."""
    is_in_a_list = False
    for line in filter(str.strip, re.sub(r"(?s)```.*?(?:```|\Z)", "", text).splitlines()):
        bullet = _BULLET.match(line)
        rest = line[bullet.end() if bullet else 0 :].strip()
        if bullet and (is_in_a_list or "[ ]" in bullet[0]) and not _LABEL.match(rest):
            yield rest, not (_NOTHING.match(rest) or rest.lower().startswith("[x]"))
            continue
        is_in_a_list = False
        for sentence in map(str.strip, sentences_of(rest)):
            if not (label := _LABEL.search(sentence)):
                for clause in re.split(r"; |, but ", sentence):
                    yield clause, bool(_IS_OPEN.search(clause)) and not sentence.endswith("?")
            elif (listed := sentence[label.end() :]) and not _NOTHING.match(listed):
                yield sentence[: label.start()], False
                yield from ((each.rstrip("."), True) for each in _points(listed))
            else:
                is_in_a_list = not listed


def _points(listed: str) -> list[str]:
    """The parts of "a, b and c". A part that cannot stand alone keeps the list whole."""
    parts = re.split(r"[;,] (?:and |then )?| and (?=the |\w+_)", listed)
    is_a_list = not any(
        re.match(r"(?i)(?:which|because|but|so|since|it|once|if)\b", p) for p in parts
    )
    return parts if is_a_list and "(" not in listed else [listed]

"""Packs memories into text for a prompt, within a budget of tokens."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, tzinfo

from hypnod._contract.frame import CLOSING, OPENING
from hypnod._contract.kinds import Kind
from hypnod.v1 import memory_pb2 as pb
from hypnod_daemon.subjects.memory.recall import quotes
from hypnod_daemon.subjects.memory.recall.changes import LEADERS
from hypnod_daemon.subjects.memory.recall.dates import local_date
from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.selection import Entry
from hypnod_daemon.subjects.memory.rows import MemoryRow
from hypnod_daemon.subjects.memory.speakers import speaker_of

_OUR_TAG = re.compile(r"<(?=\s*/?\s*memories)", re.IGNORECASE)
# Control characters, and those that change the direction in which text is shown.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIECES = re.compile(r"'(?:[dmst]|ll|re|ve)\b|[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|\d{1,2}|[^ ]")
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_DAY_TOKENS, _YEAR_TOKENS = 2, 2

# With less room than this, a further memory would say nothing.
_LEAST_TOKENS = 12
# A token is taken to have at most this many characters.
_LONGEST_TOKEN = 4
# What a message may take at first, in characters: a few sentences, and more in a large budget.
_LEAST_QUOTE, _QUOTE_PER_TOKEN = 110, 0.12
_PROMPT_CHARACTERS = 240
# After this many entries in a row that did not fit, the context is full.
_PATIENCE = 4


def estimate_tokens(text: str) -> int:
    """On the high side of what language models' tokenizers give, whichever reads the prompt."""
    outside_ascii = len(text.encode()) - len(text) - 2 * text.count("…")
    return max(len(_PIECES.findall(text)), math.ceil(len(text) / _LONGEST_TOKEN)) + math.ceil(
        outside_ascii / 2
    )


def framed(lines: str) -> str:
    """Lines of recalled text, marked as data. Empty if there are none."""
    return OPENING + lines + CLOSING if lines else ""


def one_line(text: str) -> str:
    """Stored text must not be able to close the frame, or to pose as a further memory."""
    return _OUR_TAG.sub("&lt;", " ".join(_CONTROL.sub(" ", text).split()))


@dataclass(frozen=True)
class _Line:
    hit: Found
    day: date
    # The speaker and the words, without the date, which depends on the line above.
    text: str
    tokens: int
    is_whole: bool
    times: int
    # Lines stand in this order.
    place: tuple[int, ...]


class Packer:
    """Collects lines while they fit. The cherished come first, and the rest in order of time."""

    def __init__(self, budget: int, zone: tzinfo | None) -> None:
        self._zone = zone
        self._quote = max(_LEAST_QUOTE, int(budget * _QUOTE_PER_TOKEN))
        self._lines: dict[str, _Line] = {}
        self._said: set[tuple[str, str]] = set()
        self._dated: set[object] = set()
        self._omitted: set[str] = set()
        self._rank = self._misses = 0
        self.room = budget - estimate_tokens(OPENING + CLOSING)

    def add_cherished(self, rows: Iterable[MemoryRow], reserve: int = 0) -> None:
        """Add memories that are shown whatever the query, and leave `reserve` tokens free."""
        for number, row in enumerate(rows):
            if row.id not in self._lines and not self.repeats(row):
                room = self.room - reserve
                line = self._within(Found(row), 1, room - _DAY_TOKENS - _YEAR_TOKENS)
                if not (line and self._add([replace(line, place=(0, number))], room)):
                    self._omitted.add(row.id)

    def add_entries(self, entries: Iterable[Entry]) -> None:
        """Add entries, best first, each with all that belongs to it or not at all."""
        for entry in entries:
            is_full = self._misses >= _PATIENCE or self.room < _LEAST_TOKENS
            is_added = not is_full and self._add_entry(entry, is_leader=self._rank < LEADERS)
            self._rank += 1
            self._misses = 0 if is_added else self._misses + 1
            if not is_added and not entry.hit.weak:
                self._omitted.add(entry.hit.row.id)

    def expand(self) -> None:
        """Spend the room that is left on more of the memories that were cut, best first."""
        for id, line in self._lines.items():
            if self.room >= _LEAST_TOKENS and not (line.is_whole or line.hit.weak):
                longer = self._within(line.hit, line.times, line.tokens + self.room)
                if longer and longer.tokens > line.tokens:
                    self._lines[id] = replace(longer, place=line.place)
                    self.room -= longer.tokens - line.tokens

    def reply(self) -> pb.BuildContextResponse:
        lines = sorted(self._lines.values(), key=lambda line: line.place)
        text = framed("".join(_dated(lines)))
        return pb.BuildContextResponse(
            text=text,
            tokens=estimate_tokens(text),
            ids=[line.hit.row.id for line in lines],
            omitted=len(self._omitted - self._lines.keys()),
        )

    def _add_entry(self, entry: Entry, *, is_leader: bool) -> bool:
        row = entry.hit.row
        if row.id not in self._lines and not entry.prompt and self.repeats(row):
            return True
        sizes = [2 * self._quote, self._quote] if is_leader else [self._quote]
        if row.kind != Kind.MESSAGE:
            # Someone chose a note's words, and its last clause may limit the rest.
            sizes.insert(0, self.room * _LONGEST_TOKEN // (1 if entry.hit.on_topic else 4))
        later = entry.later()
        changes = [line for each in later for line in self._lines_of(each, self._quote)]
        if any(self._add(self._lines_of(entry, size) + changes, self.room) for size in sizes):
            return True
        if not is_leader:
            return False
        # There is too little room for all of it, so show the newest of it as far as that goes.
        for each in [*reversed(later), entry]:
            if not (self._add(self._lines_of(each, self._quote), self.room) or self._add_cut(each)):
                return False
        return True

    def _add_cut(self, entry: Entry) -> bool:
        line = self._within(entry.hit, entry.times, self.room - _DAY_TOKENS - _YEAR_TOKENS)
        return line is not None and not entry.prompt and self._add([line], self.room)

    def _lines_of(self, entry: Entry, characters: int) -> list[_Line]:
        line = self._lines.get(entry.hit.row.id) or self._line(
            entry.hit, quotes.quote(entry.hit, characters), entry.times
        )
        lines = [line]
        if prompt := entry.prompt:
            asked = self._lines.get(prompt.row.id)
            if asked is None or (asked.place[0] and not asked.is_whole):
                asked = self._line(prompt, quotes.ending(prompt, _PROMPT_CHARACTERS), 1)
            if asked.day == line.day and line.place[0] == asked.place[0] == 1:
                line = replace(line, place=(*asked.place, 1))
            lines = [asked, line]
        return lines

    def _line(self, hit: Found, words: str, times: int) -> _Line:
        row = hit.row
        note = f" (the last of {times} alike)" if times > 2 else ""
        note += " (earlier)" if hit.is_outdated(words) else ""
        text = one_line(f"{speaker_of(row)}{note}: {hit.with_remarks(words)}")
        day, place = local_date(row.said_at, self._zone), (1, row.said_at, row.document)
        return _Line(
            hit, day, text, estimate_tokens(f"- {text}\n"), words == row.text, times, place
        )

    def _within(self, hit: Found, times: int, room: int) -> _Line | None:
        """The longest line for a memory that takes at most `room` tokens."""
        characters = min(len(hit.row.text), _LONGEST_TOKEN * room)
        while characters > 0:
            quoted = quotes.quote(hit, characters)
            words = quotes.shorten(quoted, characters)
            if quotes.loses_a_condition(quoted, words):
                break
            line = self._line(hit, words, times)
            if line.tokens <= room:
                return line
            if room < _LEAST_TOKENS:
                break
            characters = min(characters * 9 // 10, characters * room // line.tokens)
        return None

    def _add(self, lines: list[_Line], room: int) -> bool:
        """Add or replace all of some lines, if that takes no more than `room`."""
        by_id = {line.hit.row.id: line for line in lines}
        dates = {
            each: cost for line in lines for each, cost in _dates(line) if each not in self._dated
        }
        cost = sum(dates.values()) + sum(line.tokens for line in by_id.values())
        cost -= sum(self._lines[id].tokens for id in by_id if id in self._lines)
        if cost > room:
            return False
        self.room -= cost
        self._lines |= by_id
        self._dated.update(dates)
        self._said.update(_gist(line.hit.row) for line in lines)
        return True

    def repeats(self, row: MemoryRow) -> bool:
        """Whether a line already says what a memory does."""
        return _gist(row) in self._said


def _gist(row: MemoryRow) -> tuple[str, str]:
    text = row.text.strip().rstrip(".!")
    return row.author, text[:1].lower() + text[1:]


def _dates(line: _Line) -> list[tuple[object, int]]:
    """What a line's date may cost. Among lines in order, each day and year is written once."""
    if line.place[0] == 0:
        return [(line.hit.row.id, _DAY_TOKENS + _YEAR_TOKENS)]
    return [(line.day, _DAY_TOKENS), (line.day.year, _YEAR_TOKENS)]


def _dated(lines: list[_Line]) -> Iterator[str]:
    above = None
    for line in lines:
        day = line.day
        label = "" if day == above else f"{day.day} {_MONTHS.split()[day.month - 1]} "
        if above is None or day.year != above.year:
            label += f"{day.year} "
        yield f"- {label}{line.text}\n"
        above = day

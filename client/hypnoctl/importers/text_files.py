"""Reads rows out of JSON Lines, JSON and CSV, as people's programs save them."""

from __future__ import annotations

import codecs
import csv
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from hypnoctl.importers import numerals
from hypnoctl.importers.headers import Header, header_in
from hypnoctl.importers.rows import TEXT_FIELDS, BadRow, fold
from hypnoctl.importers.target import Skip
from hypnod._contract import limits
from hypnod._contract.decoding import encoding_of

# Each is a place, and its fields or the BadRow that stands for them.
Rows = Iterator[tuple[str, Any]]

SAMPLE_ROWS = 50

_LINE_CHARACTERS = limits.LINES_BYTES
_DOCUMENT_BYTES = 256 * limits.MIB
_SAMPLE_BYTES = 256 * 1024
_UNDECODED = re.compile("[\udc80-\udcff]")
# Around what was copied out of a chat.
_FENCE = "```"
_OTHER_ENCODING = "is not in the encoding that the file was read in. Mend it, or pass --encoding."
# The field under which a document may hold its rows.
_LISTS = ("results", "memories", "messages", "data", "items", "notes")
_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")


class Unreadable(Exception):
    """Raised for a file that cannot be read to its end, with the reason as its message."""


class TextFile:
    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.encoding = codecs.lookup(encoding or encoding_of(_telling_part(path))).name
        self._open: TextIO | None = None

    @property
    def progress(self) -> int:
        """About how many bytes have been read."""
        return self._open.buffer.tell() if self._open and not self._open.closed else 0

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        outer = self._open  # A look ahead must not end the progress of the reading that needs it.
        try:
            with self.path.open(encoding=self.encoding, errors="surrogateescape") as file:
                self._open = file
                if file.read(1) != "\ufeff":
                    file.seek(0)
                yield file
        except UnicodeError:
            raise Unreadable(f"Part of it {_OTHER_ENCODING}") from None
        finally:
            self._open = outer

    def lines(self) -> Iterator[str]:
        with self._opened() as file:
            is_fenced = None
            while line := file.readline(_LINE_CHARACTERS):
                if len(line) == _LINE_CHARACTERS:
                    raise Unreadable("It has a line over the limit of 30 MiB.")
                is_fenced = line.startswith(_FENCE) if is_fenced is None else is_fenced
                yield "\n" if is_fenced and line.startswith(_FENCE) else line

    def whole(self) -> str:
        if self.path.stat().st_size > _DOCUMENT_BYTES:
            raise Unreadable("It is over the limit of 256 MiB. JSON Lines and CSV have none.")
        with self._opened() as file:
            text = file.read()
        if found := _UNDECODED.search(text):
            line = text.count("\n", 0, found.start()) + 1
            raise Unreadable(f"Line {line} {_OTHER_ENCODING}")
        return text

    def start(self) -> str:
        with self._opened() as file:
            return file.read(4096)

    def reader(self, *, may_be_prose: bool) -> Callable[[], Rows] | None:
        """Return a function that reads the file's rows from the start, or None if it has none."""
        start = list(islice((line for line in self.lines() if line.strip()), SAMPLE_ROWS))
        objects = [line.lstrip("\ufeff")[:1] == "{" and _is_object(line) for line in start]
        is_alone = objects == [True] and _rows_in(decode_line(start[0]))
        # A first line may be damaged, but an array with an object to a line is no JSON Lines.
        most_are = 2 * sum(objects) >= len(objects) > 0 and start[0].strip() not in "[{"
        if not is_alone and (objects[:1] == [True] or most_are):
            return self._json_lines
        if re.match(r'\s*(\{\s*["}]|\[\s*([\[\]{"]|$))', "".join(start[:3])[:4096]):
            rows = list(self._document())
            return lambda: iter(rows)
        # In prose, a line that says only "Memory" is no header.
        if not (header := header_in(start)) or (may_be_prose and len(header.cells) == 1):
            return None
        marks = numerals.decimal_marks(fields_in(self._csv(header, {})), header.delimiter)
        return partial(self._csv, header, marks)

    def _json_lines(self) -> Rows:
        for number, line in enumerate(self.lines(), 1):
            if line.strip():
                yield f"line {number}", decode_line(line)

    def _document(self) -> Rows:
        text, end, count = re.sub(f"(?m)^{_FENCE}.*", "", self.whole()), 0, 0
        while (end := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            try:
                value, end = _DECODER.raw_decode(text, end)
            except (ValueError, RecursionError) as error:
                raise Unreadable(f"It is not valid JSON: {error}.") from None
            for row in value if isinstance(value, list) else _rows_in(value) or [value]:
                count += 1
                yield f"item {count}", row
            for name, others in value.items() if (rows := _rows_in(value)) else ():
                if isinstance(others, list) and others is not rows:
                    is_wanted = fold(name) in _LISTS
                    for number, row in enumerate(others, 1):
                        yield (
                            f"{name} {number}",
                            row if is_wanted else Skip(f"in the list {name[:50]!r}"),
                        )

    def _csv(self, found: Header, marks: dict[str, str]) -> Rows:
        csv.field_size_limit(_LINE_CHARACTERS)
        lines, delimiter, header = enumerate(self.lines()), found.delimiter, found.cells
        above = next(islice((n for n, line in lines if line.strip()), found.above, None))
        names = [
            name if name and name not in header[:at] else f"{name or 'column'} {at + 1}"
            for at, name in enumerate(header)
        ]
        reader = csv.reader(
            (line for _, line in lines),
            delimiter=delimiter,
            skipinitialspace=delimiter != "\t",
            strict=True,
        )
        while True:
            before = reader.line_num
            place = f"line {above + before + 2}"
            try:
                cells = [cell.strip() for cell in next(reader)]
            except StopIteration:
                return
            except csv.Error:
                if reader.line_num > before + 1:  # It has swallowed rows, so nothing is certain.
                    raise Unreadable(
                        f"A quote in {place} is not closed. Mend it, and import again."
                    ) from None
                yield place, BadRow("A quote in it is not closed, or is not doubled.")
                continue
            if any(cells[len(names) :]):
                yield place, BadRow(f"It has {len(cells)} cells, and the header {len(names)}.")
            elif _UNDECODED.search("".join(cells)):
                yield place, BadRow(f"It {_OTHER_ENCODING}")
            elif any(cells) and cells != header:
                named = zip(names, cells, strict=False)
                yield place, {name: numerals.marked(its, marks.get(name)) for name, its in named}


def _telling_part(path: Path) -> bytes:
    """What shows a file's encoding: the lines that are not ASCII, however late they come."""
    with path.open("rb") as file:
        if b"\0" in (start := file.read(4096)):  # UTF-16 and UTF-32 cannot be split into lines.
            return start
        file.seek(0)
        sample = bytearray()
        while len(sample) < _SAMPLE_BYTES and (line := file.readline(_LINE_CHARACTERS)):
            if not line.isascii():
                sample += line
        return bytes(sample)


def fields_in(rows: Rows) -> Iterator[dict[str, Any]]:
    """Yield the rows' fields for looking ahead. Faults are reported when they are converted."""
    with suppress(Unreadable):
        yield from (fields for _, fields in rows if isinstance(fields, dict))


def decode_line(line: str) -> Any:
    if not line.isascii() and _UNDECODED.search(line):
        return BadRow(f"It {_OTHER_ENCODING}")
    try:
        return _DECODER.decode(line.lstrip("\ufeff"))  # Files that were joined keep their marks.
    except json.JSONDecodeError as error:
        cause = (
            f"{error.msg}, at column {error.colno}" if line.endswith("\n") else "it is cut short"
        )
        return BadRow(f"It is not valid JSON: {cause}.")
    except (ValueError, RecursionError):
        return BadRow("It is nested too deeply, or has too long a number.")


def _is_object(line: str) -> bool:
    return isinstance(decode_line(line), dict)


def _rows_in(document: Any) -> list[Any]:
    fields = (
        {fold(name): its for name, its in document.items()} if isinstance(document, dict) else {}
    )
    if fields.keys() & set(TEXT_FIELDS):
        return []
    return next((its for name in _LISTS if isinstance(its := fields.get(name), list) and its), [])

"""Finds the header of a CSV file, and what parts its cells."""

from __future__ import annotations

import csv
from typing import NamedTuple

from hypnoctl.importers.rows import TEXT_FIELDS, fold

# For a file of one column, in which no character parts cells.
_NO_DELIMITER = "\x1f"
# At most this many rows stand between a title and the header.
_SUBTITLES = 8
_USUAL_NAMES = {"id", "date", "createdat", "timestamp", "kind", "tags", "author"}


class Header(NamedTuple):
    # How many lines that are not blank stand above it.
    above: int
    delimiter: str
    cells: list[str]

    @property
    def width(self) -> int:
        return _width(self.cells)

    @property
    def usual_names(self) -> int:
        return len(set(map(fold, self.cells)) & _USUAL_NAMES)


def header_in(lines: list[str]) -> Header | None:
    """Find the header among the first lines that are not blank. Titles may stand above it."""
    found = (_header_with(delimiter, lines) for delimiter in f"{_NO_DELIMITER},;\t|")
    return max(filter(None, found), key=lambda each: len(each.cells), default=None)


def _header_with(delimiter: str, lines: list[str]) -> Header | None:
    rows = [_cells(line, delimiter) for line in lines]
    best = None
    for number, cells in enumerate(rows):
        if any(fold(cell) in TEXT_FIELDS for cell in cells):
            header = Header(number, delimiter, cells)
            if best is None or _is_title(best, header, rows):
                best = header
    return best


def _is_title(upper: Header, lower: Header, rows: list[list[str]]) -> bool:
    """Tell whether the upper of two rows that both name a text field is only a title."""
    between = [cells for cells in rows[upper.above + 1 : lower.above] if any(cells)]
    if lower.width == 1:
        first, second = (fold("".join(each.cells)) for each in (upper, lower))
        is_adjacent = upper.width == 1 and not between
        return is_adjacent and TEXT_FIELDS.index(second) < TEXT_FIELDS.index(first)
    if len(between) > _SUBTITLES or any(map(str.isdigit, lower.cells)):
        return False
    if lower.usual_names != upper.usual_names:
        return lower.usual_names > upper.usual_names
    below = [cells for cells in rows[lower.above + 1 :] if any(cells)]
    heads_them = 2 * sum(len(cells) > 1 for cells in below) > len(below)
    return heads_them and upper.width < lower.width


def _width(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != "\t"))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]

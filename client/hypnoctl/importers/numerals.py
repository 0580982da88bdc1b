"""Tells which columns of a CSV file hold numbers, and reads them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping

# For each decimal mark, how a number is written with it. A leading zero makes a code.
_SPELLINGS = {
    mark: re.compile(
        rf"[-−]?(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{group}'’ \xa0\u202f]\d{{3}})+)"
        rf"(?:[{mark}]\d+)?(?:[eE][-+]\d\d?)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
# More digits than this are a card or an account, and would not survive as a float.
_WHOLE_DIGITS = 15
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Names of columns whose digits label something, and do not measure it.
_LABEL = re.compile(
    r"\b(?:id|uu?id|zip|zipcode|postal|postcode|plz|(?:tele)?phone|tel|mobile|fax|sku|isbn|ean)\b"
    r"(?! count)|(?:code|\b(?:no|nr|number|key|ref|pin|account|version|userid))$"
)


class Numeral(str):
    """A cell as it was written, with the number that it stands for."""

    number: int | float


def decimal_marks(rows: Iterable[Mapping[str, str]], delimiter: str) -> dict[str, str]:
    """The columns of numbers, each with its decimal mark. A few cells may be such as "about 5"."""
    possible: dict[str, set[str]] = {}
    lead: Counter[str] = Counter()
    doubtful = set()
    for row in rows:
        for name, cell in row.items():
            if not possible.get(name, True) or not _DIGIT.search(cell):
                continue
            read = {mark: n for mark in _SPELLINGS if (n := _number(cell, mark)) is not None}
            lead[name] += 1 if read else -1
            if read or cell.isdigit():  # Digits that are no number make the column one of codes.
                possible[name] = possible.get(name, set(_SPELLINGS)) & read.keys()
            if len(set(read.values())) > 1:
                doubtful.add(name)
    columns = {
        name: marks
        for name, marks in possible.items()
        if marks and lead[name] > 0 and not _is_label(name)
    }
    # 1,234 is read as the file's other numbers are. Where commas part cells, points part decimals.
    usual = set(_SPELLINGS).intersection(*columns.values())
    usual = usual if len(usual) == 1 or delimiter != "," else {"."}
    return {
        name: max(marks if len(marks) == 1 else usual or marks)
        for name, marks in columns.items()
        if len(marks) == 1 or len(usual) == 1 or name not in doubtful
    }


def marked(cell: str, mark: str | None) -> str:
    """The cell as a Numeral, if its column has a decimal mark and it is a number."""
    if mark is None or (number := _number(cell, mark)) is None:
        return cell
    numeral = Numeral(cell)
    numeral.number = number
    return numeral


def _number(cell: str, mark: str) -> int | float | None:
    if not _SPELLINGS[mark].fullmatch(cell):
        return None
    plain = re.sub(rf"[^-+\deE{mark}]", "", cell.replace("−", "-")).replace(mark, ".")
    if len(re.split("[.eE]", plain.lstrip("-"))[0]) > _WHOLE_DIGITS:
        return None
    return int(plain) if plain.lstrip("-").isdigit() else float(plain)


def _is_label(name: str) -> bool:
    return bool(_LABEL.search(" ".join(_WORD.findall(name)).lower()))

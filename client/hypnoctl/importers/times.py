"""Reads a time however it was written, value by value, and gives microseconds since the epoch."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cached_property
from typing import Any

from hypnod._contract.wire import EPOCH

_DEFAULT, _OTHER_DEFAULT = map(datetime.fromisoformat, ("2000-01-01", "2004-03-02"))
_NO_TIME = "is not a time such as 2026-03-01 09:30:00+01:00"
_NUMBER = re.compile(r"-?\d+(\.\d*)?")
# As seconds this is the year 5138, and as milliseconds 1973.
_LARGEST_SECONDS = 10**11
# Anything less is more likely a spreadsheet's day number, or a year, than a time before 1973.
_LEAST_SECONDS = 10**8
# A date of three numbers that does not start with a whole year.
_SHORT_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])")
# The orders in which such a date is written, each with what stands first.
_ORDERS = {"dmy": "day", "mdy": "month", "ymd": "year"}


class Column:
    """What a column's dates show of the order of their parts. It is read only in case of doubt."""

    def __init__(self, values: Callable[[], Iterable[Any]] = tuple) -> None:
        self._values = values

    @cached_property
    def orders(self) -> dict[tuple[str, int], set[str]]:
        """For each way of writing a date, the orders that fit all that are written so."""
        orders: dict[tuple[str, int], set[str]] = {}
        for value in self._values():
            if (found := _SHORT_DATE.search(str(value))) and (readings := _readings(found)):
                orders.setdefault(_shape(found), set(_ORDERS)).intersection_update(readings)
        return orders


def microseconds(
    value: Any, *, local: bool = False, order: str | None = None, column: Column | None = None
) -> int:
    """Parse a time into microseconds, or raise ValueError. No zone means UTC, unless `local`.

    `order` is "dmy", "mdy" or "ymd", for a date that can be read in more than one.
    """
    while isinstance(value, dict) and len(value) == 1:  # {"$date": {"$numberLong": "1"}}
        (value,) = value.values()
    text = str(value).strip()
    try:
        if _NUMBER.fullmatch(text) and not re.fullmatch(r"\d{8}|20\d{12}", text):
            return _from_number(float(text) if "." in text else int(text))
        moment = _from_text(text, order, column or Column())
        if moment.tzinfo is None:
            moment = moment.astimezone() if local else moment.replace(tzinfo=UTC)
        return (moment - EPOCH) // timedelta(microseconds=1)
    except (OverflowError, OSError):
        raise ValueError("is out of range") from None


def _from_number(number: float) -> int:
    if number and number < _LEAST_SECONDS:
        raise ValueError("is too small for seconds since 1970; write it as 2026-03-01 09:30")
    for per_unit in (10**6, 10**3, 1):
        if number * per_unit < _LARGEST_SECONDS * 10**6:
            return round(number * per_unit)
    return int(number) // 1000


def _from_text(text: str, order: str | None, column: Column) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if found := _SHORT_DATE.search(text):
        text = f"{text[: found.start()]}{_date(found, order, column)}{text[found.end() :]}"
    elif order == "ymd":
        text = re.sub(r"^\d\d(?=\W[^\W\d]+\W\d\d?\b)", lambda year: str(_year(year[0])), text)
    # With other defaults, a part that is missing shows as a difference.
    one = _parse(text, _DEFAULT)
    if one != _parse(text, _OTHER_DEFAULT):
        raise ValueError("lacks a year, a month or a day")
    if not found and not re.search(r"\d{4}\D+\d\d?\D+\d|^\d{8}|[A-Za-z]{3}", text):
        raise ValueError(_NO_TIME)  # Nothing in it says which number is which.
    return one


def _date(found: re.Match[str], order: str | None, column: Column) -> date:
    if not (readings := _readings(found)):
        raise ValueError(_NO_TIME)
    if order in readings:
        return readings[order]
    fitting = set(readings)
    if len(set(readings.values())) > 1:
        fitting = fitting & column.orders.get(_shape(found), fitting) or fitting
    if "dmy" in fitting and _shape(found) == (".", 4):  # Nobody writes the month first so.
        return readings["dmy"]
    if len({readings[each] for each in fitting}) > 1:
        firsts = [first for each, first in _ORDERS.items() if each in fitting]
        flags = " or ".join(f"--{first}-first" for first in firsts)
        raise ValueError(f"could have its {' or its '.join(firsts)} first; pass {flags}")
    return readings[fitting.pop()]


def _readings(found: re.Match[str]) -> dict[str, date]:
    readings = {}
    for order in _ORDERS:
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
        if len(parts["y"]) > 1:
            with suppress(ValueError):
                readings[order] = date(_year(parts["y"]), int(parts["m"]), int(parts["d"]))
    return readings


def _shape(found: re.Match[str]) -> tuple[str, int]:
    return found[2], max(len(found[4]), 2)


def _year(digits: str) -> int:
    from dateutil import parser

    return parser.parserinfo().convertyear(int(digits), century_specified=len(digits) > 2)


def _parse(text: str, default: datetime) -> datetime:
    from dateutil import parser

    if len(text) < 100:
        # To dateutil, GMT+2 is two hours behind.
        text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \(.*\)$", "", text)
        with suppress(ValueError):
            return parser.parse(text, default=default, tzinfos=_zone)
    raise ValueError(_NO_TIME)


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if name and offset is None:
        raise ValueError(name)  # CST is three different zones.
    return None if offset is None else timezone(timedelta(seconds=offset))

"""Reads a time however it was written, value by value, and gives microseconds since the epoch."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any

from hypnod.wire import EPOCH

_DEFAULT, _OTHER_DEFAULT = map(datetime.fromisoformat, ("2000-01-01", "2004-03-02"))
_NUMBER = re.compile(r"-?\d+(\.\d*)?")
# As seconds this is the year 5138, and as milliseconds 1973.
_LARGEST_SECONDS = 10**11
# Anything less is more likely a spreadsheet's day number, or a year, than a time before 1973.
_LEAST_SECONDS = 10**8


def microseconds(value: Any, *, local: bool = False, day_first: bool | None = None) -> int:
    """One without a zone is in UTC unless `local`. Raises ValueError, saying what is wrong."""
    while isinstance(value, dict) and len(value) == 1:  # {"$date": {"$numberLong": "1"}}
        (value,) = value.values()
    text = str(value).strip()
    try:
        if _NUMBER.fullmatch(text) and not re.fullmatch(r"\d{8}|20\d{12}", text):
            return _from_number(float(text) if "." in text else int(text))
        moment = _from_text(text, day_first)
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


def _from_text(text: str, day_first: bool | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if re.match(r"\d{4}", text):
        day_first = False
    elif day_first is None and re.match(r"\d\d?\.\d\d?\.", text):
        day_first = True
    # With other defaults, a part that is missing shows as a difference.
    one = _parse(text, day_first is True, _DEFAULT)
    if one != _parse(text, day_first is True, _OTHER_DEFAULT):
        raise ValueError("lacks a year, a month or a day")
    if day_first is None and one != _parse(text, True, _DEFAULT):
        raise ValueError("could have its day or its month first; pass --day-first or --month-first")
    return one


def _parse(text: str, day_first: bool, default: datetime) -> datetime:
    from dateutil import parser

    if len(text) < 100:
        # To dateutil, GMT+2 is two hours behind.
        text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \(.*\)$", "", text)
        with suppress(ValueError):
            return parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
    raise ValueError("is not a time such as 2026-03-01 09:30:00+01:00")


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if name and offset is None:
        raise ValueError(name)  # CST is three different zones.
    return None if offset is None else timezone(timedelta(seconds=offset))

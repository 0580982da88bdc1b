"""Finds the periods that a query names, in English or as numbers, in the caller's time zone."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hypnod._contract.errors import InvalidArgument
from hypnod_daemon.engine.clock import SECOND

Days = tuple[date, date]
Reader = Callable[[re.Match[str], date], list[Days]]

_MOST_PERIODS = 32
# A month or day without a year may mean that of any recent one.
_YEARS_BACK = 10

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = dict(
    zip(
        "one two three four five six seven eight nine ten eleven twelve".split(),  # noqa: SIM905
        range(1, 13),
        strict=True,
    ),
    a=1,
    an=1,
)

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"


class Period(NamedTuple):
    """From `start` to just before `end`."""

    start: int
    end: int


def zone_named(name: str) -> tzinfo | None:
    """The time zone with this name or offset. None stands for the daemon's own."""
    try:
        if offset := re.fullmatch(r"([+-])(\d\d):?(\d\d)", name):
            sign, hours, minutes = offset.groups()
            return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
        return UTC if name == "UTC" else ZoneInfo(name) if name else None
    except (ValueError, KeyError, OSError):
        raise InvalidArgument(
            f"{name!r} is not a time zone. Give one such as Pacific/Auckland or +13:00.",
            "BAD_VALUE",
        ) from None


def local_date(moment: int, zone: tzinfo | None) -> date:
    return (
        (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=moment)).astimezone(zone).date()
    )


def find_periods(query: str, now: int, zone: tzinfo | None) -> tuple[list[Period], str]:
    """The periods, and the query without the words that named them."""
    periods: list[Period] = []
    if not _MAY_NAME_A_DATE.search(query):
        return periods, query
    today = local_date(now, zone)
    for pattern, read in _PATTERNS:
        for match in list(pattern.finditer(query))[:_MOST_PERIODS]:
            with contextlib.suppress(ValueError, OverflowError):  # Such as the 31st of June.
                periods += [
                    Period(_midnight(first, zone), _midnight(after, zone))
                    for first, after in read(match, today)
                ]
                # Blanked, so that "8 May 2023" is not read again as "May 2023".
                query = query[: match.start()] + " " * len(match[0]) + query[match.end() :]
    return periods[:_MOST_PERIODS], query


def _midnight(day: date, zone: tzinfo | None) -> int:
    return int(datetime.combine(day, time(), zone).timestamp()) * SECOND


def _unit_around(day: date, unit: str, shift: int = 0) -> Days:
    """The calendar day, week (from Monday), month or year that lies `shift` from `day`'s."""

    def start(steps: int) -> date:
        if unit == "day":
            return day + timedelta(days=steps)
        if unit == "week":
            return day + timedelta(days=7 * steps - day.weekday())
        if unit == "month":
            year, month = divmod(day.year * 12 + day.month - 1 + steps, 12)
            return date(year, month + 1, 1)
        return date(day.year + steps, 1, 1)

    return start(shift), start(shift + 1)


def _calendar_date(match: re.Match[str], today: date) -> list[Days]:
    parts = match.groupdict()
    month, day = parts.get("month") or "", parts.get("day")
    unit = "day" if day else "month" if month else "year"
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower() or "jan") + 1

    def in_years(years: range) -> Iterator[Days]:
        for year in years:
            with contextlib.suppress(ValueError):  # The 29th of February.
                yield _unit_around(date(year, number, int(day or 1)), unit)

    if year := parts.get("year"):
        return [_unit_around(date(int(year), number, int(day or 1)), unit)]
    recent = list(in_years(range(today.year, today.year - _YEARS_BACK, -1)))
    if (parts.get("lead") or "").lower() == "last":
        return [days for days in recent if days[1] <= today][:1]
    return recent[:1] if (parts.get("lead") or "").lower() == "this" else recent


def _either_order(match: re.Match[str], today: date) -> list[Days]:
    """3/4/2024 is two dates in two countries. A boost can afford both."""
    readings = []
    for month, day in {(match["first"], match["second"]), (match["second"], match["first"])}:
        with contextlib.suppress(ValueError):
            readings.append(_unit_around(date(int(match["year"]), int(month), int(day)), "day"))
    return readings


def _days_from_today(shift: int) -> Reader:
    return lambda _, today: [_unit_around(today, "day", shift)]


def _this_or_last(match: re.Match[str], today: date) -> list[Days]:
    shift = {"this": 0, "next": 1}.get(match["which"].lower(), -1)
    return [_unit_around(today, match["unit"].lower(), shift)]


def _count(match: re.Match[str]) -> int:
    word = (match["count"] or "1").lower()
    return _COUNTS.get(word) or int(word)


def _ago(match: re.Match[str], today: date) -> list[Days]:
    return [_unit_around(today, match["unit"].lower(), -_count(match))]


def _up_to_today(match: re.Match[str], today: date) -> list[Days]:
    days = {"day": 1, "week": 7, "month": 31, "year": 366}[match["unit"].lower()] * _count(match)
    return [(today - timedelta(days=days), today + timedelta(days=1))]


def _last_weekday(match: re.Match[str], today: date) -> list[Days]:
    back = (today.weekday() - _WEEKDAYS.index(match["weekday"].lower())) % 7
    return [_unit_around(today, "day", -(back or 7 * (match["lead"].lower() == "last")))]


def _last_weekend(_: re.Match[str], today: date) -> list[Days]:
    monday = _unit_around(today, "week")[0]
    return [(monday - timedelta(days=2), monday)]


# The more specific forms come first. A bare month or year needs a word before it, since "may" is
# also a verb and 2048 also a port.
_FORMS: list[tuple[str, Reader]] = [
    (
        rf"{_YEAR}(?P<dash>[-/.])(?P<month>\d\d?)(?P=dash)(?P<day>\d\d?)(?:T[\d:]+Z?)?",
        _calendar_date,
    ),
    (rf"(?P<first>\d\d?)[/.](?P<second>\d\d?)[/.]{_YEAR}", _either_order),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar_date),
    (rf"{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?", _calendar_date),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar_date),
    (rf"{_YEAR}-(?P<month>[01]\d)", _calendar_date),
    (rf"(?P<lead>in|during|of|last|this|early|late|mid)[ -]{_MONTH}", _calendar_date),
    (rf"(?:in|during|of|year|spring|summer|autumn|fall|winter) {_YEAR}", _calendar_date),
    (r"day before yesterday", _days_from_today(-2)),
    (r"yesterday|last night", _days_from_today(-1)),
    (r"today|tonight|this (?:morning|afternoon|evening)", _days_from_today(0)),
    (r"tomorrow", _days_from_today(1)),
    (
        rf"(?:past|the last|last(?! day| week| month| year)) (?:{_COUNT} )?{_UNIT}(?! of| before)",
        _up_to_today,
    ),
    (rf"(?P<which>this|last|previous|next) {_UNIT}(?! of| before)", _this_or_last),
    (rf"{_COUNT} {_UNIT} ago", _ago),
    (rf"(?P<lead>last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})", _last_weekday),
    (r"last weekend", _last_weekend),
]
_PATTERNS = [
    (re.compile(rf"(?<![\w-])(?:{form})(?![\w-])", re.IGNORECASE | re.ASCII), read)
    for form, read in _FORMS
]
_MAY_NAME_A_DATE = re.compile(
    rf"\d|day|week|month|year|night|this|tomorrow|\b(?:{'|'.join(_MONTHS)})", re.IGNORECASE
)

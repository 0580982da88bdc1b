"""Turns "next Tuesday" into a date, so that a fact still makes sense months later."""

from __future__ import annotations

import re
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_DAYS = {"yesterday": -1, "last night": -1, "tomorrow": 1, "the day after tomorrow": 2}
_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
_RELATIVE = re.compile(
    rf"(?i)\b(?:(?P<day>{'|'.join(_DAYS)}|today|tonight|this (?:morning|afternoon|evening))"
    rf"|(?P<which>next|last|this) (?P<unit>{'|'.join(_WEEKDAYS)}|week|month|year)"
    rf"|in (?P<ahead>{_COUNT}) (?P<ahead_unit>day|week|month|year)s?"
    rf"|(?P<ago>{_COUNT}) (?P<ago_unit>day|week|month|year)s? ago)\b(?!'s)"
)
_SHOWN = {"day": "%Y-%m-%d", "week": "week of %Y-%m-%d", "month": "%Y-%m", "year": "%Y"}


def with_dates(text: str, today: date) -> str:
    """The text, with the date that each relative time meant in brackets after it."""

    def dated(found: re.Match[str]) -> str:
        try:
            day, unit = _meant_by(found, today)
        except (OverflowError, ValueError):  # Past the calendar's end.
            return found[0]
        if unit == "week":
            day -= timedelta(day.weekday())
        return f"{found[0]} ({day.strftime(_SHOWN[unit])})"

    return _RELATIVE.sub(dated, text)


def last_date_in(text: str) -> str:
    """The latest of the dates that `with_dates` put in, as written, or ''."""
    return max(re.findall(r"\((?:week of )?(\d{4}(?:-\d\d){0,2})\)", text), default="")


def _meant_by(found: re.Match[str], today: date) -> tuple[date, str]:
    parts = {name: its.lower() for name, its in found.groupdict().items() if its}
    if "day" in parts:
        return today + timedelta(_DAYS.get(parts["day"], 0)), "day"
    if (unit := parts.get("unit", "")) in _WEEKDAYS:
        ahead = (_WEEKDAYS.index(unit) - today.weekday()) % 7
        # Nobody calls today or tomorrow "next".
        days = {"this": ahead, "next": ahead + 7 * (ahead < 2), "last": ahead - 7}[parts["which"]]
        return today + timedelta(days), "day"
    if unit:
        count = {"this": 0, "next": 1, "last": -1}[parts["which"]]
    else:
        way = "ago" if "ago" in parts else "ahead"
        unit, count = parts[f"{way}_unit"], _COUNTS.get(parts[way]) or int(parts[way])
        count = -count if way == "ago" else count
    shift: dict[str, int] = {f"{unit}s": count}
    return today + relativedelta(**shift), unit  # type: ignore[arg-type]

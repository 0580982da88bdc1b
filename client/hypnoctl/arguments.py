"""Reads what people type: times, durations, JSON, and text from a pipe."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Any, TypeVar

import click

from hypnoctl import ids
from hypnod import Kind
from hypnod._contract import limits
from hypnod._contract.decoding import decode

F = TypeVar("F", bound=Callable[..., Any])

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

KIND = click.Choice([kind.value for kind in Kind], case_sensitive=False)


def duration(text: str) -> timedelta:
    if match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhdw])", text.strip().lower()):
        return timedelta(**{_UNITS[match[2]]: float(match[1])})
    raise ValueError(f"{text!r} is not a duration such as 90s, 15m, 12h, 7d or 2w")


def when(text: str) -> datetime:
    """Parse a day, a time, or a duration before now. A time without a zone is local."""
    if day := _day(text):
        return datetime.combine(day, time())
    now = datetime.now().astimezone()
    try:
        return now - duration(text) if text[-1:].lower() in _UNITS else datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise ValueError(
            f"{text!r} is not a time such as 2026-03-01, 2026-03-01T09:30, today, yesterday, "
            "or 7d for seven days ago"
        ) from None


def end(text: str) -> datetime:
    """Parse the exclusive end of a period. A day without a time is still part of the period."""
    day = _day(text)
    if day and day < date.max:
        return datetime.combine(day + timedelta(days=1), time())
    return when(text)


def last_moment(text: str) -> datetime:
    """Parse the moment to look back at. A day without a time means the end of that day."""
    day = _day(text)
    return datetime.combine(day, time.max) if day and day < date.max else when(text)


def _day(text: str) -> date | None:
    days_back = {"today": 0, "yesterday": 1}.get(text.lower())
    if days_back is not None:
        return datetime.now().astimezone().date() - timedelta(days=days_back)
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None


def json_value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f'this is not JSON such as {{"team": "db"}}: {error}') from None


class _Parsed(click.ParamType):  # type: ignore[type-arg]
    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(f"{error}.", param, ctx)


DURATION = _Parsed("duration", duration)
WHEN = _Parsed("when", when)
END = _Parsed("when", end)
JSON = _Parsed("json", json_value)
TEXT_OR_JSON = _Parsed("text", lambda text: json_value(text) if text[:1] in ("{", "[") else text)


def piped(limit: int) -> bytes:
    """Read standard input, and fail as soon as it exceeds `limit` bytes."""
    raw = sys.stdin.buffer.read(limit + 1)
    if len(raw) > limit:
        raise click.ClickException(f"The input is over the limit of {limit // limits.MIB} MiB.")
    return raw


def text_from(words: tuple[str, ...], *, as_it_is: bool = False) -> str:
    """Join the arguments into one text, or read standard input for "-" or for none."""
    if words and words != ("-",):
        return " ".join(words)
    if not words and sys.stdin.isatty():
        raise click.UsageError("Give the text, or pipe it in.")
    try:
        text = decode(piped(4 * limits.TEXT_BYTES))  # UTF-32 may still fit.
        return text if as_it_is else text.strip("\n")
    except ValueError as error:
        raise click.ClickException(f"Cannot read the input: {error}.") from None


def filters(command: F) -> F:
    """Add the options that narrow a recall or a listing, named as the client's arguments are."""
    for add in (
        click.option("--session", type=ids.CONVERSATION, help="Only from this session."),
        click.option("--author", help="Only by this author."),
        click.option(
            "--until", type=END, help="Only up to the end of this day, or before this time."
        ),
        click.option("--since", type=WHEN, help="Only from this time on: 2026-03-01, today, 7d."),
        click.option("--where", type=JSON, help='Only with this metadata: {"team": "db"}.'),
        click.option("--tag", "tags", multiple=True, help="Only with this tag. May be repeated."),
        click.option(
            "--kind", "kinds", type=KIND, metavar="KIND", multiple=True, help="Only of these kinds."
        ),
    ):
        command = add(command)
    return command


def scoped(command: F) -> F:
    """Add the options by which an entry in an agent's settings keeps to certain projects."""
    only = click.option(
        "--only", multiple=True, metavar="FOLDER", help="Act only in this project. May be repeated."
    )
    plugin = click.option(
        "--plugin", is_flag=True, help="Act only where `setup claude-code` has added no hooks."
    )
    return only(plugin(command))


limit = click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=50,
    show_default=True,
    help="At most this many; 0 for all.",
)
as_of = click.option(
    "--as-of",
    type=_Parsed("when", last_moment),
    help="As things stood at the end of this day, or at this time.",
)
yes = click.option("--yes", is_flag=True, help="Do not ask.")
if_version = click.option(
    "--if-version", type=int, help="Only if it is at this version; 0 if absent."
)

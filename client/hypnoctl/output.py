"""Prints results: tables for people, JSON with --json."""

from __future__ import annotations

import base64
import dataclasses
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

import click

from hypnoctl.cli import option
from hypnoctl.terminal import one_line, safe, safe_json
from hypnod import Erasure
from hypnod._contract.files import replacing

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")
# The name of an attribute; or a title, with an attribute or a function that gives the cell.
Column = str | tuple[str, str | Callable[[T], Any]]

# Ids are copied into the next command, so they are never wrapped.
_UNBROKEN = ("id", "when")


def print_json(value: Any) -> None:
    click.echo(safe_json(json.dumps(value, ensure_ascii=False, default=_plain)))


def json_writer(out: IO[bytes]) -> Callable[[bytes], object]:
    """Return a function that writes lines of JSON to `out`, escaped if it is a terminal."""
    if out.isatty():
        return lambda lines: out.write(safe_json(lines.decode()).encode())
    return out.write


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return fields_of(value)


def fields_of(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def result(value: Any, message: str) -> None:
    """Print `message`, or `value` as JSON with --json."""
    if option("json"):
        print_json(value)
    else:
        click.echo(safe(message))


def warn(message: str | None) -> None:
    """Print a warning on standard error, if there is one."""
    if message:
        click.secho(safe(message), err=True, fg="yellow")


def table(items: Iterable[T], columns: Sequence[Column[T]], *, empty: str) -> None:
    """Print a row for each item, the message `empty` if there is none, or JSON with --json."""
    items = list(items)
    if option("json") or not items:
        result(items, empty)
        return
    from rich.table import Table

    grid = Table(box=None, pad_edge=False, header_style="bold")
    cells = []
    for column in columns:
        title, cell = (column, column) if isinstance(column, str) else column
        cells.append(attrgetter(cell) if isinstance(cell, str) else cell)
        grid.add_column(title, no_wrap=title in _UNBROKEN, overflow="fold")
    for item in items:
        grid.add_row(*(shown(cell(item)) for cell in cells))
    _print(grid)


def brief(name: str, width: int = 300) -> Column[Any]:
    """Make a column that shows the attribute `name` on one line, cut to `width`."""
    return name, lambda item: one_line(_text(getattr(item, name)), width)


def details(value: Any, lines: Mapping[str, Any] | None = None) -> None:
    """Print a record, or `lines` in its place, one field to a line and without the empty ones."""
    if option("json"):
        print_json(value)
        return
    from rich.table import Table

    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, content in (lines or fields_of(value)).items():
        if text := shown(content):
            grid.add_row(name.replace("_", " "), text)
    _print(grid)


def shown(value: Any) -> str:
    """Format a value for a person, with what could act on a terminal escaped."""
    return safe(_text(value))


def _text(value: Any) -> str:
    if value is None or value is False or value in ([], {}):
        return ""
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "yes" if value is True else str(value)


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if count < 1024:
            return f"{count:.0f} {unit}"
        count /= 1024
    return f"{count:.1f} GiB"


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    # In a pipe, lines stay whole for grep.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 10_000
    return Console(markup=False, emoji=False, highlight=False, stderr=stderr, width=width)


def _print(renderable: Any) -> None:
    screen = console()
    with screen.capture() as captured:
        screen.print(renderable)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def first(items: Iterable[T], limit: int) -> list[T]:
    """Return up to `limit` items, or all for zero, and warn if there are more."""
    taken = list(islice(items, limit + 1 if limit else None))
    if limit and len(taken) > limit:
        warn(f"Showing the first {limit}. Pass --limit 0 for all.")
    return taken[: limit or None]


def erased(erasure: Erasure, what: str) -> None:
    """Report an erasure, and the backups that still hold what was erased."""
    still = "".join(f"\nThis backup still holds it: {backup}" for backup in erasure.backups)
    result(erasure, f"Erased {what}.{still}")


def found(record: T | None, what: str) -> T:
    """Return `record`, or fail with "There is no `what`." if it is None."""
    if record is None:
        raise click.ClickException(f"There is no {what}.")
    return record


def deleted(existed: bool, what: str) -> None:
    """Report a deletion, or fail if there was nothing to delete."""
    result({"existed": found(existed or None, what)}, "Deleted.")


@contextmanager
def private_file(file: Path) -> Iterator[IO[bytes]]:
    """Open a file that only its owner can read and that appears whole. "-" is standard output."""
    if str(file) == "-":
        yield sys.stdout.buffer
    elif file.exists() and not file.is_file():  # A pipe or a device, which must not be replaced.
        with file.open("wb") as out:
            yield out
    else:
        with replacing(file.resolve()) as aside:
            aside.touch(0o600)
            with aside.open("wb") as out:
                yield out

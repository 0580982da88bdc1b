"""Prints results: tables for people, JSON with --json."""

from __future__ import annotations

import base64
import dataclasses
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

import click

from hypnoctl.cli import option
from hypnoctl.terminal import safe, safe_json
from hypnod import Erasure
from hypnod._contract.files import replacing

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")

# Ids are copied into the next command, so they are never wrapped.
_UNBROKEN = ("id", "when")


def print_json(value: Any) -> None:
    click.echo(safe_json(json.dumps(value, ensure_ascii=False, default=_plain)))


def json_writer(out: IO[bytes]) -> Callable[[bytes], object]:
    """What writes whole lines of JSON: as they are, or for a terminal with escapes."""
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
    if option("json"):
        print_json(value)
    else:
        click.echo(safe(message))


def warn(message: str) -> None:
    click.secho(safe(message), err=True, fg="yellow")


def table(items: Iterable[T], columns: Mapping[str, Callable[[T], Any]], *, empty: str) -> None:
    items = list(items)
    if option("json") or not items:
        result(items, empty)
        return
    from rich.table import Table

    grid = Table(box=None, pad_edge=False, header_style="bold")
    for title in columns:
        grid.add_column(title, no_wrap=title in _UNBROKEN, overflow="fold")
    for item in items:
        grid.add_row(*(shown(cell(item)) for cell in columns.values()))
    _print(grid)


def details(value: Any, lines: Mapping[str, Any] | None = None) -> None:
    """A record, one field to a line, without the empty ones."""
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
    if value is None or value is False or value in ([], {}):
        return ""
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    if isinstance(value, dict):
        return safe(json.dumps(value, ensure_ascii=False))
    return "yes" if value is True else safe(str(value))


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
    """Up to `limit` items, or all for zero. It says so if there are more."""
    taken = list(islice(items, limit + 1 if limit else None))
    if limit and len(taken) > limit:
        warn(f"Showing the first {limit}. Pass --limit 0 for all.")
    return taken[: limit or None]


def erased(erasure: Erasure, what: str) -> None:
    still = "".join(f"\nThis backup still holds it: {backup}" for backup in erasure.backups)
    result(erasure, f"Erased {what}.{still}")


def found(record: T | None, what: str) -> T:
    if record is None:
        raise click.ClickException(f"There is no {what}.")
    return record


def deleted(existed: bool, what: str) -> None:
    result({"existed": found(existed or None, what)}, "Deleted.")


@contextmanager
def private_file(file: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it, and it appears whole or not at all. "-" is standard output."""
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

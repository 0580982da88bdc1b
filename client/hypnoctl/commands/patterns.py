"""The `patterns` group."""

from __future__ import annotations

from typing import Any

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Group, client

domain = click.option("--domain", help="Such as a type of task.")


@click.group(cls=Group)
def patterns() -> None:
    """Keep ways of working, with a record of how they have gone."""


@patterns.command()
@click.argument("text", nargs=-1)
@domain
@click.option("--when", "conditions", multiple=True, help="A condition. May be repeated.")
@click.option("--do", "actions", multiple=True, help="An action. May be repeated.")
@click.option("--avoid", is_flag=True, help="It says what not to do.")
def add(text: tuple[str, ...], **details: Any) -> None:
    """Add TEXT, or standard input, as a pattern."""
    pattern = client().patterns.add(arguments.text_from(text), **details)
    output.result(pattern, pattern.id)


@patterns.command()
@click.argument("id", type=ids.PATTERN)
@click.option("--failed", is_flag=True, help="It did not go well.")
def use(id: str, failed: bool) -> None:
    """Report how it went to follow a pattern."""
    pattern = client().patterns.use(id, not failed)
    output.result(pattern, f"It has worked {pattern.successes} of {pattern.uses} times.")


@patterns.command()
@click.argument("id", type=ids.PATTERN)
def get(id: str) -> None:
    """Show a pattern, its record and its evidence."""
    output.details(output.found(client().patterns.get(id), f"pattern {id!r}"))


@patterns.command("list")
@domain
@arguments.limit
def list_patterns(domain: str | None, limit: int) -> None:
    """List patterns, highest quality first."""
    output.table(
        output.first(client().patterns.list(domain), limit),
        ["id", "quality", "uses", ("long-term", "long_term"), output.brief("text")],
        empty="No patterns.",
    )

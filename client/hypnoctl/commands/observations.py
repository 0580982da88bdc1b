"""The `observations` group."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Group, client
from hypnod._api.session_records import Observation


def _briefly(found: Iterable[Observation]) -> None:
    output.table(found, ["id", ("when", "at"), output.brief("title")], empty="No observations.")


@click.group(cls=Group)
def observations() -> None:
    """Keep what a session found out."""


@observations.command()
@click.argument("session", type=ids.SESSION)
@click.argument("title")
@click.argument("text", default="")
@click.option("--fact", "facts", multiple=True, help="May be repeated.")
@click.option("--concept", "concepts", multiple=True, help="May be repeated.")
@click.option("--file", "files", multiple=True, help="May be repeated.")
def add(session: str, text: str, **details: Any) -> None:
    """Add one to SESSION. A TEXT of - is standard input."""
    observed = client().sessions.open(session).observe(text=arguments.text_from((text,)), **details)
    output.result(observed, observed.id)


@observations.command()
@click.argument("query", nargs=-1)
@click.option("--session", type=ids.SESSION)
def search(query: tuple[str, ...], session: str | None) -> None:
    """Find observations by meaning and keyword."""
    found = client().sessions.search_observations(arguments.text_from(query), session=session)
    output.warn(found.degraded)
    _briefly(found)


@observations.command()
@click.argument("id", type=ids.OBSERVATION)
@click.option("--depth", type=click.IntRange(min=0), default=3, show_default=True)
def timeline(id: str, depth: int) -> None:
    """List an observation among those just before and after it."""
    _briefly(client().sessions.timeline(id, depth))


@observations.command()
@click.argument("id", type=ids.OBSERVATION)
def get(id: str) -> None:
    """Show an observation in full."""
    found = next(iter(client().sessions.observations([id])), None)
    output.details(output.found(found, f"observation {id!r}"))

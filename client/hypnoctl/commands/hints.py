"""The `hints` group."""

from __future__ import annotations

from typing import Any

import click

from hypnoctl import arguments, output
from hypnoctl.cli import Group, client


@click.group(cls=Group)
def hints() -> None:
    """Leave short-lived notes for other agents."""


@hints.command()
@click.argument("key")
@click.argument("value", type=arguments.TEXT_OR_JSON)
@click.option("--ttl", type=arguments.DURATION, help="How long it lasts. By default, 1h.")
def post(**details: Any) -> None:
    """Append VALUE, which is text or a JSON object, under KEY."""
    hint = client().hints.post(**details)
    output.result(hint, f"Posted, until {output.shown(hint.expires_at)}")


@hints.command("list")
@click.argument("prefix", default="")
@arguments.limit
def list_hints(prefix: str, limit: int) -> None:
    """List the hints whose keys start with PREFIX, newest first."""
    output.table(
        output.first(client().hints.list(prefix), limit),
        [("when", "at"), "key", "agent", output.brief("value")],
        empty="No hints.",
    )

"""The `spool` group."""

from __future__ import annotations

import click

from hypnoctl import arguments, output
from hypnoctl.cli import Group, client, confirm


@click.group(cls=Group)
def spool() -> None:
    """Inspect the writes given to `later` that the daemon refused."""


@spool.command()
@arguments.limit
def refused(limit: int) -> None:
    """List them, latest first. With --json, each has its whole line."""
    output.table(
        output.first(client().admin.refused_writes(), limit),
        [("when", "at"), "reason", output.brief("line", 200)],
        empty="No write was refused.",
    )


@spool.command()
@arguments.yes
def clear(yes: bool) -> None:
    """Delete them."""
    confirm("Delete the refused writes for good?", yes=yes)
    removed = client().admin.clear_refused_writes()
    output.result({"removed": removed}, f"Deleted {removed:,}.")

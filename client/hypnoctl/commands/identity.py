"""The `identity` group."""

from __future__ import annotations

import click

from hypnoctl.cli import Group, client
from hypnoctl.commands.memories import print_memories


@click.group(cls=Group)
def identity() -> None:
    """See what this namespace believes and has learned."""


@identity.command()
@click.argument("decision", nargs=-1, required=True)
def beliefs(decision: tuple[str, ...]) -> None:
    """List the beliefs that bear on a DECISION."""
    print_memories(client().identity.beliefs(" ".join(decision)))


@identity.command()
def patterns() -> None:
    """List the ten strongest patterns."""
    print_memories(client().identity.patterns())

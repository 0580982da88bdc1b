"""remember, forget, cherish, and the `memories` group."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import click

from hypnoctl import arguments, output
from hypnoctl.cli import Command, Group, client, confirm
from hypnod import Memory

force = click.option("--force", is_flag=True, help="Change it even if it is cherished.")
at = click.option("--at", type=arguments.WHEN, help="When it happened, if not now.")


def _done(verb: str, memory: Memory) -> None:
    if memory.redactions:
        output.warn(f"{memory.redactions} private or secret part(s) became [REDACTED].")
    output.result(memory, f"{verb} {memory.id} in {memory.namespace}")


@click.command(cls=Command)
@click.argument("text", nargs=-1)
@click.option("--kind", type=arguments.KIND, default="note", show_default=True)
@click.option("--key", help="A name for a fact that changes. The old text goes into its history.")
@click.option("--tag", "tags", multiple=True, help="May be repeated.")
@click.option("--metadata", type=arguments.JSON, help="A JSON object to filter on later.")
@click.option("--author", help="Who said it.")
@click.option("--session", help="The conversation that it belongs to.")
@click.option("--ttl", type=arguments.DURATION, help="Hide it after this long: 15m, 12h, 7d.")
@click.option("--parent", help="The id of what led to it.")
@at
@arguments.if_version
@force
def remember(text: tuple[str, ...], **options: Any) -> None:
    """Store TEXT, or standard input. Put -- before a text that starts with a dash."""
    _done("Remembered", client().remember(arguments.text_from(text), **options))


@click.command(cls=Command)
@click.argument("id")
def forget(id: str) -> None:
    """Hide a memory. `memories restore` brings it back."""
    _done("Forgot", client().forget(id))


@click.command(cls=Command)
@click.argument("id")
def cherish(id: str) -> None:
    """Keep a memory from fading or being forgotten."""
    _done("Cherished", client().cherish(id))


@click.command(cls=Command)
@click.argument("id")
def uncherish(id: str) -> None:
    """Let a cherished memory fade again."""
    _done("Uncherished", client().uncherish(id))


@click.group(cls=Group)
def memories() -> None:
    """List, read, revise, restore and erase memories."""


@memories.command("list")
@arguments.filters
@arguments.limit
@click.option("--hidden", is_flag=True, help="List the forgotten, merged and expired ones.")
def list_memories(limit: int, **options: Any) -> None:
    """List memories, latest first."""
    print_memories(output.first(client().memories.list(**options), limit))


def print_memories(found: Iterable[Memory]) -> None:
    output.table(
        found,
        [
            "id",
            ("when", "at"),
            "kind",
            ("state", lambda memory: memory.hidden or memory.state),
            output.brief("text"),
        ],
        empty="No memories.",
    )


@memories.command()
@click.argument("id", required=False)
@click.option("--key", help="Find it by key instead.")
def get(id: str | None, key: str | None) -> None:
    """Show one memory in full."""
    h = client()
    memory = h.memories.get(id, key=key)
    output.details(output.found(memory, f"memory {id or key!r} in {h.namespace!r}"))


@memories.command()
@click.argument("id")
@click.argument("text", nargs=-1)
@at
@arguments.if_version
@force
def revise(id: str, text: tuple[str, ...], **options: Any) -> None:
    """Give a memory a new TEXT, or standard input."""
    _done("Revised", client().memories.revise(id, arguments.text_from(text), **options))


@memories.command()
@click.argument("id")
def history(id: str) -> None:
    """Show every version of a memory, and when it held."""
    output.table(
        client().memories.history(id),
        [
            ("from", "at"),
            ("until", lambda version: version.until or "now"),
            "agent",
            output.brief("text"),
        ],
        empty="No versions.",
    )


@memories.command()
@click.argument("id")
def reinforce(id: str) -> None:
    """Raise a memory's relevance."""
    _done("Reinforced", client().memories.reinforce(id))


@memories.command()
@click.argument("id")
def restore(id: str) -> None:
    """Bring back a hidden or faded memory."""
    _done("Restored", client().memories.restore(id))


@memories.command()
@click.argument("id")
@arguments.yes
def erase(id: str, yes: bool) -> None:
    """Take a memory and its history off the disk, for good."""
    confirm(f"Erase memory {id} for good?", yes=yes)
    output.erased(client().memories.erase(id), f"memory {id}")

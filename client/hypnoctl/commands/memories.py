"""remember, forget, cherish, and the `memories` group."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Command, Group, client, confirm, option
from hypnoctl.terminal import one_line
from hypnod import Memory

_TITLE_WIDTH = 40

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
@click.argument("id", type=ids.MEMORY, nargs=-1, required=True)
def forget(id: tuple[str, ...]) -> None:
    """Hide one memory or several. `memories restore` brings one back."""
    h = client()
    for memory in map(h.memories.get, id):
        if memory and memory.cherished:  # Checked first, so that it stops the command as a whole.
            raise click.ClickException(f"{memory.id} is cherished. Uncherish it first.")
    forgotten = [h.forget(each) for each in id]
    lines = (f"Forgot {memory.id} in {memory.namespace}" for memory in forgotten)
    output.result(forgotten if len(forgotten) > 1 else forgotten[0], "\n".join(lines))


@click.command(cls=Command)
@click.argument("id", type=ids.MEMORY)
def cherish(id: str) -> None:
    """Keep a memory from fading or being forgotten."""
    _done("Cherished", client().cherish(id))


@click.command(cls=Command)
@click.argument("id", type=ids.MEMORY)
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
    found = list(found)
    columns: list[output.Column[Memory]] = [
        "id",
        ("when", "at"),
        "kind",
        ("state", lambda memory: memory.hidden or memory.state),
    ]
    if titles := session_titles(found):
        columns.append(("session", lambda memory: titles.get(memory.id)))
    if any(memory.author for memory in found):
        columns.append(("speaker", "author"))
    output.table(found, [*columns, output.brief("text")], empty="No memories.")


def session_titles(found: Iterable[Memory]) -> dict[str, str]:
    """Return, by memory id, the title of its session, or else the session's id."""
    if option("json"):
        return {}
    h = client()

    @cache
    def title(namespace: str, id: str) -> str:
        session = h.scoped(namespace).sessions.get(id)
        return one_line((session and session.title) or id, _TITLE_WIDTH)

    return {each.id: title(each.namespace, each.session) for each in found if each.session}


@memories.command()
@click.argument("id", type=ids.MEMORY, required=False)
@click.option("--key", help="Find it by key instead.")
def get(id: str | None, key: str | None) -> None:
    """Show one memory in full."""
    h = client()
    memory = h.memories.get(id, key=key)
    output.details(output.found(memory, f"memory {id or key!r} in {h.namespace!r}"))


@memories.command()
@click.argument("id", type=ids.MEMORY)
@click.argument("text", nargs=-1)
@at
@arguments.if_version
@force
def revise(id: str, text: tuple[str, ...], **options: Any) -> None:
    """Give a memory a new TEXT, or standard input."""
    _done("Revised", client().memories.revise(id, arguments.text_from(text), **options))


@memories.command()
@click.argument("id", type=ids.MEMORY)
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
@click.argument("id", type=ids.MEMORY)
def reinforce(id: str) -> None:
    """Raise a memory's relevance."""
    _done("Reinforced", client().memories.reinforce(id))


@memories.command()
@click.argument("id", type=ids.MEMORY)
def restore(id: str) -> None:
    """Bring back a hidden or faded memory."""
    _done("Restored", client().memories.restore(id))


@memories.command()
@click.argument("id", type=ids.MEMORY)
@arguments.yes
def erase(id: str, yes: bool) -> None:
    """Take a memory and its history off the disk, for good."""
    confirm(f"Erase memory {id} for good?", yes=yes)
    output.erased(client().memories.erase(id), f"memory {id}")

"""profile, and the `facts` group."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import reduce
from typing import Any, TypeVar

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Command, Group, client, option
from hypnoctl.terminal import one_line
from hypnod import Client, Fact

F = TypeVar("F", bound=Callable[..., None])

# Of a fact's sources, the latest are quoted.
_MOST_QUOTED = 10


def _said(fact: Fact) -> str:
    return f"{fact.speaker}: {fact.text}" if fact.speaker else fact.text


def _named(h: Client, id: str) -> str:
    fact = h.facts.get(id)
    return f"{id}  {_said(fact)}" if fact else id


def _source(h: Client, id: str) -> str:
    memory = h.memories.get(id)
    return f"{id}  {output.shown(memory.at)}  {one_line(memory.text, 300)}" if memory else id


def _state(fact: Fact) -> str:
    if fact.rejected:
        return "rejected"
    return f"replaced: {fact.reason}" if fact.replaced_by else "stands"


def _filters(command: F) -> F:
    options = [
        click.option("--history", is_flag=True, help="Also those that were replaced."),
        click.option("--rejected", is_flag=True, help="Only those that were rejected."),
        click.option("--source", type=ids.MEMORY, help="Only those drawn from this memory."),
        arguments.as_of,
        arguments.limit,
    ]
    return reduce(lambda decorated, add: add(decorated), reversed(options), command)


@click.group(cls=Group, invoke_without_command=True)
@_filters
def facts(**filters: Any) -> None:
    """List what sleep has learned from the memories, latest first, or set it right."""
    if not (context := click.get_current_context()).invoked_subcommand:
        context.invoke(list_facts, **filters)


@facts.command("list")
@_filters
def list_facts(
    history: bool, rejected: bool, source: str | None, as_of: datetime | None, limit: int
) -> None:
    """List them, as `facts` alone does."""
    found = client().facts.list(history, as_of=as_of, source=source, rejected=rejected)
    columns: list[output.Column[Fact]] = ["id", ("when", "at"), "topic", ("fact", _said)]
    is_narrowed = rejected or source or as_of
    output.table(
        output.first(found, limit),
        [*columns, ("state", _state)] if history else columns,
        empty="No such facts."
        if is_narrowed
        else "No facts. Sleep draws them from the memories: `hypnoctl consolidate` does it now.",
    )


@facts.command()
@click.argument("id", type=ids.FACT)
def show(id: str) -> None:
    """Show a fact, the words that it came from, and what it replaced."""
    h = client()
    fact = output.found(h.facts.get(id), f"fact {id!r}")
    sources = [_source(h, each) for each in fact.sources[-_MOST_QUOTED:]]
    if earlier := len(fact.sources) - len(sources):
        sources.insert(0, f"{earlier} earlier ones, which --json lists")
    output.details(
        fact,
        {
            "fact": _said(fact),
            "id": fact.id,
            "state": _state(fact),
            "topic": fact.topic,
            "origin": fact.origin + (", then corrected" if fact.corrected else ""),
            "said": fact.at,
            "last said": fact.said_at if fact.said_at != fact.at else None,
            "sources": "\n".join(sources),
            "replaces": "\n".join(_named(h, each) for each in fact.replaces),
            "replaced by": fact.replaced_by and _named(h, fact.replaced_by),
        },
    )


@facts.command()
@click.argument("text", nargs=-1)
@click.option(
    "--source", "sources", type=ids.MEMORY, multiple=True, help="A memory that says it. May repeat."
)
@click.option("--topic", help="identity, people, taste, rule, plan, detail or event.")
def add(text: tuple[str, ...], sources: tuple[str, ...], topic: str | None) -> None:
    """Add a fact. Without a source, TEXT is also remembered."""
    h = client()
    fact = h.facts.add(arguments.text_from(text), sources, topic=topic)
    replaced = "".join(f"\nIt replaces {_named(h, each)}" for each in fact.replaces)
    output.result(fact, f"Added {fact.id}{replaced}")


@facts.command()
@click.argument("id", type=ids.FACT)
@click.argument("text", nargs=-1)
def correct(id: str, text: tuple[str, ...]) -> None:
    """Give a fact other words. Its sources stay as they are."""
    output.result(client().facts.correct(id, arguments.text_from(text)), f"Corrected {id}")


@facts.command()
@click.argument("id", type=ids.FACT)
def reject(id: str) -> None:
    """Set a fact aside, also when it is said again. What it replaced stands again."""
    fact = client().facts.reject(id)
    output.result(fact, f"Rejected {id}. To take that back: hypnoctl facts restore {id}")


@facts.command()
@click.argument("id", type=ids.FACT)
def restore(id: str) -> None:
    """Let a rejected or replaced fact stand."""
    h = client()
    fact = h.facts.restore(id)
    still = f" as history, replaced by {_named(h, fact.replaced_by)}" if fact.replaced_by else ""
    output.result(fact, f"Restored {id}{still}")


@click.command(cls=Command)
@click.option(
    "--budget", type=click.IntRange(min=1), default=300, show_default=True, help="In tokens."
)
@click.option("--speaker", help="Only what this author said.")
def profile(budget: int, speaker: str | None) -> None:
    """Print the standing facts that matter most, ready for a prompt."""
    found = client().profile(budget, speaker=speaker)
    if found or option("json"):
        output.result(found, found.text.rstrip("\n"))
    if found.omitted:
        output.warn(f"{found.omitted:,} more did not fit. Raise --budget to see them.")
    elif not found:
        output.warn("No facts for a profile. `hypnoctl consolidate` draws them from the memories.")

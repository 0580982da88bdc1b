"""recall and context."""

from __future__ import annotations

from typing import Any

import click

from hypnoctl import arguments, output
from hypnoctl.cli import Command, client, option
from hypnoctl.commands.memories import session_titles
from hypnoctl.terminal import one_line
from hypnod import Considered, Context, Hit, Hits

also = click.option(
    "--also", multiple=True, help="A further namespace to rank in. May be repeated."
)
touch = click.option("--touch/--no-touch", default=True, help="Whether this counts as a use.")


@click.command(cls=Command)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), default=5, show_default=True)
@arguments.filters
@arguments.as_of
@also
@touch
@click.option("--explain", is_flag=True, help="Show what each signal added to the score.")
def recall(query: tuple[str, ...], also: tuple[str, ...], explain: bool, **options: Any) -> None:
    """Find memories by meaning, keywords and identifiers."""
    h = client()
    hits = h.recall(" ".join(query), also=also or None, **options)
    _warn_of_gaps(hits)
    if option("json"):
        output.print_json({"hits": hits, **vars(hits)})
        return
    columns: list[output.Column[Hit]] = [
        ("id", "memory.id"),
        ("when", lambda hit: f"{hit.memory.at.astimezone():%Y-%m-%d}"),
        ("score", lambda hit: "weak" if hit.weak and not explain else hit.score),
    ]
    if any(hit.memory.namespace != h.namespace for hit in hits):
        columns.append(("namespace", "memory.namespace"))
    if titles := session_titles(hit.memory for hit in hits):
        columns.append(("session", lambda hit: titles.get(hit.memory.id)))
    columns.append(("text", _said))
    if explain:
        columns.append(("why", _why))
    output.table(hits, columns, empty=f"Nothing found in the namespace {h.namespace!r}.")


def _said(hit: Hit) -> str:
    return one_line(
        f"{hit.memory.author}: {hit.excerpt}" if hit.memory.author else hit.excerpt, 700
    )


def _why(hit: Hit) -> str:
    parts = sorted(hit.explanation.items(), key=lambda part: -part[1])
    signals = [f"{name} {value:+.1f}" for name, value in parts]
    return ", ".join([*signals, "weak"] if hit.weak else signals)


@click.command(cls=Command)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--budget", type=click.IntRange(min=1), default=1000, show_default=True, help="In tokens."
)
@arguments.filters
@also
@touch
@click.option("--explain", is_flag=True, help="Say why each line is there, and what just missed.")
def context(query: tuple[str, ...], also: tuple[str, ...], **options: Any) -> None:
    """Print what bears on QUERY, ready for a prompt."""
    packed = client().context(" ".join(query), also=also or None, **options)
    _warn_of_gaps(packed)
    if option("json") or not options["explain"]:
        output.result(packed, packed.text)
        return
    columns: list[output.Column[Considered]] = [
        ("id", "hit.memory.id"),
        ("shown", lambda each: "yes" if each in packed.shown else "no"),
        ("text", lambda each: _said(each.hit)),
        ("why", lambda each: f"{each.reason} {_why(each.hit)}"),
    ]
    output.table([*packed.shown, *packed.missed], columns, empty="Nothing was found.")


def _warn_of_gaps(reply: Hits | Context) -> None:
    if reply.degraded:
        output.warn(reply.degraded)
    elif reply.pending:
        output.warn(f"{reply.pending:,} memories still wait for a vector; only keywords find them.")

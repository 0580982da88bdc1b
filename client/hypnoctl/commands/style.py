"""The `style` group."""

from __future__ import annotations

from typing import Any

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Group, client, confirm_on_terminal
from hypnoctl.terminal import one_line
from hypnod._api.style import Audit, Score

text = click.argument("text", nargs=-1)
model = click.option("--model", help="A model's id.")
category = click.option("--category", help="filler, hedge, verbosity, structure or compliance.")


def _findings(found: Audit | Score) -> list[str]:
    output.warn(found.degraded)
    return [
        f'{each.line}:{each.column}: "{one_line(each.match, 80)}" {each.hint} [{each.pattern.id}]'
        for each in found.detections
    ]


@click.group(cls=Group)
def style() -> None:
    """Find banned patterns in prose, and score it."""


@style.command()
@text
@model
def audit(text: tuple[str, ...], model: str | None) -> None:
    """Show the banned patterns in TEXT, or standard input."""
    found = client().style.audit(arguments.text_from(text, as_it_is=True), model=model)
    output.result(found, "\n".join(_findings(found)) or "Nothing found.")


@style.command()
@text
@click.option("--original", help="The text that this rewrites.")
@model
def score(text: tuple[str, ...], **details: Any) -> None:
    """Score TEXT, or standard input, from 0 to 100."""
    found = client().style.score(arguments.text_from(text, as_it_is=True), **details)
    output.result(found, "\n".join([f"{found.total:.0f}: {found.verdict}", *_findings(found)]))


@style.command("list")
@model
@category
@click.option("--include-inactive", is_flag=True, help="Also those that are switched off.")
def list_patterns(**filters: Any) -> None:
    """List the banned patterns."""
    output.table(
        client().style.list(**filters),
        ["id", "category", "confidence", "model", output.brief("pattern", 60), "hint"],
        empty="No patterns.",
    )


@style.command()
@click.argument("pattern")
@click.option("--hint", help="What to write instead.")
@click.option("--expression", "is_expression", is_flag=True, help="PATTERN is RE2, not a phrase.")
@category
@click.option("--severity", type=click.Choice(["low", "medium", "high"]))
@model
def add(**details: Any) -> None:
    """Ban a phrase or an expression."""
    pattern = client().style.add(**details)
    output.result(pattern, pattern.id)


@style.command()
@click.argument("id", type=ids.STYLE_PATTERN)
@arguments.yes
def delete(id: str, yes: bool) -> None:
    """Delete a pattern, or switch a built-in one off."""
    confirm_on_terminal(f"Delete the pattern {id}?", yes=yes)
    output.deleted(client().style.delete(id), f"pattern {id!r}")


@style.command("false-positive")
@click.argument("id", type=ids.STYLE_PATTERN)
def false_positive(id: str) -> None:
    """Say that a pattern was wrong."""
    pattern = client().style.false_positive(id)
    output.result(
        pattern,
        f"Its confidence is {pattern.confidence:.2f}." if pattern.active else "It is switched off.",
    )


@style.command()
@model
def stats(model: str | None) -> None:
    """Show each model's hits and scores."""
    output.table(
        client().style.stats(model),
        [
            ("model", lambda each: each.model or "(none given)"),
            "hits",
            (
                "mostly",
                lambda each: [
                    c.pattern.id if c.pattern.built_in else c.pattern.pattern
                    for c in each.patterns[:3]
                ],
            ),
            "scores",
            ("mean", lambda each: each.mean_score if each.scores else None),
        ],
        empty="Nothing has been recorded.",
    )

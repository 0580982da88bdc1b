"""insights, and the `evolution` group."""

from __future__ import annotations

import click

from hypnoctl import arguments, output
from hypnoctl.cli import Command, Group, client


@click.command(cls=Command)
def insights() -> None:
    """Print insights.md: what keeps failing, which model does best, and what awaits a decision."""
    reports = client().evolution.reports()
    found = {"insights": reports.insights, "paths": list(map(str, reports.paths))}
    output.result(found, reports.insights.rstrip() or "Nothing to report yet.")


@click.group(cls=Group)
def evolution() -> None:
    """Learn from sessions. Decide on the findings with `review`."""


@evolution.command()
def run() -> None:
    """Run the detectors now."""
    output.details(client().evolution.run())


@evolution.command()
def rules() -> None:
    """List the bans and recommendations that are in force."""
    output.table(
        client().evolution.rules(),
        [("when", "since"), "model", ("rule", "text")],
        empty="No rules.",
    )


@evolution.command()
@click.argument("category", type=click.Choice(["rule", "knowledge", "skill", "workflow"]))
@click.argument("title")
@click.argument("text", nargs=-1)
def draft(category: str, title: str, text: tuple[str, ...]) -> None:
    """Propose TEXT, or standard input, as a file for the project."""
    id = client().evolution.propose_draft(category, title, arguments.text_from(text) + "\n")
    output.result({"id": id}, id)

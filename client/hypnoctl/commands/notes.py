"""The `notes` group."""

from __future__ import annotations

import click

from hypnoctl import arguments, output
from hypnoctl.cli import Group, client
from hypnod._api.notes import NotesApplied

section = click.option("--section", default="", help='A heading, such as "Important Facts".')


def _done(applied: NotesApplied) -> None:
    if applied.unmatched:
        raise click.ClickException(f"No note has this whole text or id: {applied.unmatched[0]}")
    output.result(applied, f"Added {len(applied.added)} and removed {len(applied.removed_ids)}.")


@click.group(cls=Group)
def notes() -> None:
    """Keep notes under headings."""


@notes.command()
@click.argument("text", nargs=-1)
@section
def add(text: tuple[str, ...], section: str) -> None:
    """Add TEXT, or standard input, as a note."""
    _done(client().notes.apply([(section, arguments.text_from(text))]))


@notes.command()
@click.argument("text", nargs=-1)
@section
def remove(text: tuple[str, ...], section: str) -> None:
    """Remove the note that has this whole TEXT or id."""
    _done(client().notes.apply(removals=[(section, arguments.text_from(text))]))


@notes.command()
@click.argument("section")
@click.argument("texts", nargs=-1)
def replace(section: str, texts: tuple[str, ...]) -> None:
    """Make SECTION hold just these notes, one for each argument."""
    _done(client().notes.replace_section(section, texts))


@notes.command("list")
@section
@arguments.limit
def list_notes(section: str, limit: int) -> None:
    """List notes with their ids."""
    output.table(
        output.first(client().notes.list(section), limit),
        ["id", "section", output.brief("text")],
        empty="No notes.",
    )


@notes.command()
def show() -> None:
    """Print notes.md."""
    h = client()
    markdown = h.notes.render()
    output.result({"markdown": markdown, "path": h.notes.path()}, markdown.rstrip() or "No notes.")

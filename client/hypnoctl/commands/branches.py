"""The `branches` group."""

from __future__ import annotations

from typing import Any

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Group, client
from hypnoctl.commands.sessions import work_lines


@click.group(cls=Group)
def branches() -> None:
    """Keep what is known about a line of work, across sessions."""


@branches.command()
@click.argument("name")
@click.option("--feature")
@click.option("--phase")
@click.option("--plan")
@click.option("--pending", multiple=True, help="A task. These replace the earlier ones.")
@click.option("--completed", multiple=True, help="A task. May be repeated.")
@click.option("--decision", "decisions", multiple=True, help="May be repeated.")
def update(pending: tuple[str, ...], **details: Any) -> None:
    """Create a branch, or add to it."""
    details["decisions"] = list(details["decisions"])
    output.result(client().branches.update(pending=pending or None, **details), "Recorded.")


@branches.command()
@click.argument("session", type=ids.SESSION)
def promote(session: str) -> None:
    """Fold a session into its branch."""
    branch = client().branches.promote(session)
    output.result(branch, f"Folded into {branch.name}")


@branches.command()
@click.argument("name")
def merge(name: str) -> None:
    """Archive a branch."""
    output.result(client().branches.merge(name), f"Archived {name}")


@branches.command()
@click.argument("name")
def get(name: str) -> None:
    """Show a branch."""
    branch = output.found(client().branches.get(name), f"branch {name!r}")
    output.details(branch, output.fields_of(branch) | work_lines(branch.work) | {"work": None})


@branches.command("list")
@click.option("--archived", is_flag=True, help="The archived ones instead.")
@arguments.limit
def list_branches(archived: bool, limit: int) -> None:
    """List branches."""
    output.table(
        output.first(client().branches.list(archived=archived), limit),
        [
            "name",
            ("when", "updated_at"),
            "phase",
            ("open tasks", lambda each: len(each.pending)),
            output.brief("feature", 80),
        ],
        empty="No branches.",
    )

"""The `workflows` group."""

from __future__ import annotations

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Group, client

notes = click.option("--notes", help="On the phase that it leaves.")


@click.group(cls=Group)
def workflows() -> None:
    """Step a feature through understand, plan, spec, build, verify and ship."""


@workflows.command()
@click.argument("feature")
@click.option("--session")
def start(feature: str, session: str | None) -> None:
    """Start a workflow, and print its id."""
    workflow = client().workflows.start(feature, session=session)
    output.result(workflow, workflow.id)


@workflows.command()
@click.argument("id", type=ids.WORKFLOW)
@notes
def advance(id: str, notes: str | None) -> None:
    """Go on to the next phase."""
    workflow = client().workflows.advance(id, notes)
    output.result(
        workflow, f"Now in {workflow.phase}." if workflow.status == "active" else "Completed."
    )


@workflows.command()
@click.argument("id", type=ids.WORKFLOW)
@notes
def abandon(id: str, notes: str | None) -> None:
    """Give a workflow up."""
    output.result(client().workflows.abandon(id, notes), "Abandoned.")


@workflows.command()
@click.argument("id", type=ids.WORKFLOW)
def get(id: str) -> None:
    """Show a workflow's phases."""
    workflow = output.found(client().workflows.get(id), f"workflow {id!r}")
    phases = {
        each.name: f"{output.shown(each.entered_at)}  {each.notes}" for each in workflow.phases
    }
    output.details(workflow, {"feature": workflow.feature, "status": workflow.status} | phases)


@workflows.command("list")
@click.option("--status", type=click.Choice(["active", "completed", "abandoned"]))
@arguments.limit
def list_workflows(status: str | None, limit: int) -> None:
    """List workflows, last started first."""
    output.table(
        output.first(client().workflows.list(status=status), limit),
        ["id", "status", "phase", output.brief("feature", 100)],
        empty="No workflows.",
    )

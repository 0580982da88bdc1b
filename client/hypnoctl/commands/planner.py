"""The `planner` group."""

from __future__ import annotations

from typing import Any

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Group, client, confirm_on_terminal, option
from hypnod._api.planner import PlanStatus

_WHY_NONE = {
    PlanStatus.IMPOSSIBLE: "No plan exists.",
    PlanStatus.TOO_LONG: "No plan exists within the limit on steps.",
    PlanStatus.GAVE_UP: "The search gave up. A plan may yet exist.",
}


@click.group(cls=Group)
def planner() -> None:
    """Keep actions, and find the cheapest that reach a goal."""


@planner.command("add-action")
@click.argument("id")
@click.option("--if", "preconditions", type=arguments.JSON, help='Such as {"built": true}.')
@click.option(
    "--then", "effects", type=arguments.JSON, required=True, help='Such as {"tested": true}.'
)
@click.option("--cost", type=float, default=1, show_default=True)
@click.option("--success-rate", type=float)
@click.option("--description")
def add(**details: Any) -> None:
    """Add an action, or replace the one with this ID."""
    action = client().planner.add_action(**details)
    output.result(action, f"Added {action.id}")


@planner.command()
@arguments.limit
def actions(limit: int) -> None:
    """List the actions."""
    output.table(
        output.first(client().planner.actions(), limit),
        [
            "id",
            "cost",
            ("succeeds", lambda each: f"{each.success_rate:.0%}"),
            ("if", "preconditions"),
            ("then", "effects"),
        ],
        empty="No actions.",
    )


@planner.command("delete-action")
@click.argument("id")
@arguments.yes
def delete(id: str, yes: bool) -> None:
    """Delete an action."""
    confirm_on_terminal(f"Delete the action {id} and its success rate?", yes=yes)
    output.deleted(client().planner.delete_action(id), f"action {id!r}")


@planner.command()
@click.argument("goal", type=arguments.JSON)
@click.option("--state", type=arguments.JSON, default="{}", help="How things stand, as JSON.")
@click.option("--max-steps", type=click.IntRange(min=1))
@click.option("--timeout", type=arguments.DURATION)
def plan(**details: Any) -> None:
    """Find the cheapest way to GOAL, such as {"tested": true}."""
    found = client().planner.plan(**details)
    if not found:
        if option("json"):
            output.print_json(found)
        raise click.ClickException(_WHY_NONE[found.status])
    doubt = "" if found.optimal else " It may not be the cheapest."
    steps = "".join(f"\n{number}. {step}" for number, step in enumerate(found.steps))
    output.result(found, f"Plan {found.id} costs {found.cost:.2f}.{doubt}{steps}")


@planner.command()
@arguments.limit
def plans(limit: int) -> None:
    """List stored plans, last used first."""
    output.table(
        output.first(client().planner.plans(), limit),
        [
            "id",
            "goal",
            "steps",
            ("worked", lambda each: f"{each.successes} of {each.successes + each.failures}"),
        ],
        empty="No plans.",
    )


@planner.command()
@click.argument("id", type=ids.PLAN)
@click.option(
    "--failed-step", type=click.IntRange(min=0), help="The number of the step that failed."
)
@click.option("--failed", is_flag=True, help="It failed, at no step in particular.")
def report(id: str, failed: bool, failed_step: int | None) -> None:
    """Say that a plan worked, or where it failed."""
    moved = client().planner.report(id, not failed and failed_step is None, failed_step=failed_step)
    rates = "".join(f"\n{each.id} succeeds {each.success_rate:.0%}" for each in moved)
    output.result(moved, f"Recorded.{rates}")

"""The `learning` group."""

from __future__ import annotations

from typing import Any

import click

from hypnoctl import arguments, output
from hypnoctl.cli import Group, client, confirm

table = click.option("--table", help="A shared table, or an agent's name. By default, your own.")
state = click.argument("state", type=arguments.TEXT_OR_JSON)


@click.group(cls=Group)
def learning() -> None:
    """Choose actions and learn from them. A state or an action is text, or a JSON object."""


@learning.command()
@state
@click.argument("actions", nargs=-1, required=True, type=arguments.TEXT_OR_JSON)
@click.option("--explore/--best", default=True, help="Whether to try another now and then.")
@table
def choose(**details: Any) -> None:
    """Print which of ACTIONS to take in STATE."""
    chosen = client().learning.choose(**details)
    output.result(chosen, output.shown(chosen))


@learning.command()
@state
@click.argument("action", type=arguments.TEXT_OR_JSON)
@click.option("--reward", type=float, required=True, help="Above zero is a success.")
@click.option("--next", "next_state", type=arguments.TEXT_OR_JSON, help="The state that followed.")
@click.option("--done", is_flag=True, help="The episode ended.")
@click.option("--task-type")
@click.option("--episode")
@click.option("--decision", "decisions", multiple=True, help="May be repeated.")
@table
def record(**details: Any) -> None:
    """Report how ACTION went in STATE."""
    learned = client().learning.record(**details)
    output.result(learned, f"Its value is now {learned.value:.3f}.")


@learning.command()
@click.argument("state", required=False, type=arguments.TEXT_OR_JSON)
@table
@arguments.limit
def values(limit: int, **filters: Any) -> None:
    """List the Q-values of STATE, or all."""
    output.table(
        output.first(client().learning.values(**filters), limit),
        [output.brief("state", 100), output.brief("action", 100), "value", "visits"],
        empty="No values. `hypnoctl learning tables` lists the tables.",
    )


@learning.command()
@click.option("--episode", help="Only this episode's steps, in order.")
@click.option("--table", help="Only this table's.")
@arguments.limit
def experiences(episode: str | None, table: str | None, limit: int) -> None:
    """List experiences, latest first."""
    calls = client().learning
    found = calls.trajectory(episode, table=table) if episode else calls.experiences(table=table)
    output.table(
        output.first(found, limit),
        [("when", "at"), "agent", output.brief("state", 60), output.brief("action", 60), "reward"],
        empty="No experiences.",
    )


@learning.command()
def tables() -> None:
    """List the tables of Q-values."""
    output.table(
        client().learning.tables(),
        ["name", "experiences", "episodes", ("explores", lambda each: f"{each.epsilon:.0%}")],
        empty="No tables.",
    )


@learning.command()
@click.option("--batches", type=click.IntRange(min=1), default=1, show_default=True)
@click.option("--sampling", type=click.Choice(["td_error", "uniform"]))
@table
def replay(**details: Any) -> None:
    """Learn again from recent experience."""
    replayed = client().learning.replay(**details)
    output.result({"replayed": replayed}, f"Replayed {replayed:,} steps.")


@learning.command()
@click.argument("table")
@arguments.yes
def delete(table: str, yes: bool) -> None:
    """Take a table and its experiences off the disk."""
    confirm(f"Delete all that {table} has learned?", yes=yes)
    output.deleted(client().learning.delete(table), f"table {table!r}")

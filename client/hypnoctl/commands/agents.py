"""The `agents` group."""

from __future__ import annotations

from typing import Any

import click

from hypnoctl import arguments, output
from hypnoctl.cli import Group, client
from hypnod._api.agents import AgentState


@click.group(cls=Group)
def agents() -> None:
    """See who works in a namespace."""


@agents.command()
@click.option("--type", help="Such as reviewer.")
@click.option("--can", "capabilities", multiple=True, help="A capability. May be repeated.")
def register(**details: Any) -> None:
    """Register the agent that HYPNOD_AGENT names."""
    agent = client().agents.register(**details)
    output.result(agent, f"Registered {agent.name}")


@agents.command()
@click.argument("name")
def terminate(name: str) -> None:
    """Mark an agent as ended."""
    output.result(client().agents.terminate(name), f"Terminated {name}")


@agents.command("list")
@click.option("--state", type=click.Choice([state.value for state in AgentState]))
@click.option("--type")
@click.option("--can", "capability", help="Only with this capability.")
@arguments.limit
def list_agents(limit: int, **filters: Any) -> None:
    """List agents, with their states and records."""
    output.table(
        output.first(client().agents.list(**filters), limit),
        [
            "name",
            "type",
            "state",
            ("last call", "last_seen"),
            ("succeeded", lambda each: f"{each.successes} of {each.tasks}"),
            ("can", "capabilities"),
        ],
        empty="No agents.",
    )

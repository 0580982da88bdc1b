"""mcp."""

from __future__ import annotations

import click

from hypnoctl import arguments
from hypnoctl.agents import scope
from hypnoctl.cli import Command, option
from hypnoctl.mcp.command import serve
from hypnoctl.mcp.further_tools import SETS
from hypnoctl.mcp.toolbox import chosen_sets


def _sets(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str]:
    try:
        return chosen_sets(given)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


tools = click.option(
    "--tools", multiple=True, callback=_sets, help=f"Further MCP tools: {', '.join(SETS)}, or all."
)


@click.command(cls=Command)
@tools
@arguments.scoped
def mcp(tools: list[str], only: tuple[str, ...], plugin: bool) -> None:
    """Serve memory to an MCP client over standard input and output."""
    serve(tools, option("namespace"), option("home"), is_wanted=scope.applies(only, plugin))

"""mcp."""

from __future__ import annotations

import click

from hypnoctl.cli import Command, option
from hypnoctl.mcp.command import serve
from hypnoctl.mcp.further_tools import SETS
from hypnoctl.mcp.toolbox import chosen_sets


@click.command(cls=Command)
@click.option("--tools", multiple=True, help=f"Further sets: {', '.join(SETS)}, or all.")
def mcp(tools: tuple[str, ...]) -> None:
    """Serve memory to an MCP client over standard input and output."""
    try:
        sets = chosen_sets(tools)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    serve(sets, option("namespace"), option("home"))

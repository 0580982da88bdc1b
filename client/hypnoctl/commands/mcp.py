"""mcp."""

from __future__ import annotations

import os

import click

import hypnod
from hypnoctl.cli import Command, option
from hypnod._contract.extras import needing

_SETS = ("sessions", "style", "learning", "review")


@click.command(cls=Command)
@click.option("--tools", multiple=True, help=f"Further sets: {', '.join(_SETS)}, or all.")
def mcp(tools: tuple[str, ...]) -> None:
    """Serve memory to an MCP client over standard input and output."""
    sets = {name.strip() for given in tools for name in given.split(",")}
    if unknown := sets - {*_SETS, "all"}:
        raise click.UsageError(
            f"There are no tools {min(unknown)!r}. Choose from {', '.join(_SETS)}."
        )
    try:
        with needing("The MCP server", "mcp"):
            from hypnoctl.mcp import server
    except ImportError as error:
        raise click.ClickException(str(error)) from None
    agent = os.environ.get("HYPNOD_AGENT") or "mcp"
    with hypnod.Client(option("namespace"), agent=agent, home=option("home"), timeout=10) as h:
        server.build(h, [name for name in _SETS if sets & {name, "all"}]).run()

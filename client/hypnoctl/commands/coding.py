"""hook and why."""

from __future__ import annotations

import click

from hypnoctl import arguments, output
from hypnoctl.claude_code import hook as hooks
from hypnoctl.cli import Command, client, option
from hypnoctl.terminal import one_line, safe

_WIDTH = 10_000


@click.command(cls=Command)
def hook() -> None:
    """Handle one of Claude Code's events, given as JSON on standard input. Always exits 0."""
    hooks.run(option("namespace"), option("home"))


@click.command(cls=Command)
@click.option("--session", help="Only in this session.")
@arguments.limit
def why(session: str | None, limit: int) -> None:
    """List what the hooks put into agents' contexts in the last week, latest first."""
    injections = output.first(client().coding.injections(session), limit)
    if option("json") or not injections:
        output.result(injections, "Nothing was injected in the last week.")
        return
    for each in injections:
        prompt = f": {one_line(each.prompt, _WIDTH)}" if each.prompt else ""
        click.secho(
            safe(f"{output.shown(each.at)}  {each.session}  {each.step}{prompt}"), bold=True
        )
        for hit in each.hits:
            text = one_line(hit.text, _WIDTH) or "(gone)"
            click.echo(safe(f"  {hit.score:5.2f}  {hit.record} {hit.id}  {text}"))
    click.echo("\nTo drop a wrong one: `hypnoctl forget ID`, or `hypnoctl lessons delete ID`.")

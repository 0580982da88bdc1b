"""hook and why."""

from __future__ import annotations

import click

from hypnoctl import arguments, output
from hypnoctl.agents import hook as hooks
from hypnoctl.agents import scope
from hypnoctl.cli import Command, client, option
from hypnoctl.terminal import one_line, safe

_WIDTH = 10_000


@click.command(cls=Command)
@click.argument("agent", type=click.Choice(hooks.AGENTS), default=hooks.AGENTS[0])
@click.option("--check", is_flag=True, help="Only find out whether a hook reaches the daemon.")
@arguments.scoped
def hook(agent: str, check: bool, only: tuple[str, ...], plugin: bool) -> None:
    """Handle one event of a coding agent, given as JSON on standard input. Always exits 0."""
    if not check:
        hooks.run(agent, option("namespace"), option("home"), is_wanted=scope.applies(only, plugin))
    if problem := hooks.check(option("home")):
        raise click.ClickException(f"{problem} Start it with `hypnod`, or restart it.")
    output.result({"reached": True}, "A hook reaches the daemon.")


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
            score = f"{hit.score:.2f}" if hit.score else ""  # A briefing is not ranked.
            click.echo(safe(f"  {score:>5}  {hit.record} {hit.id}  {text}"))
    click.echo("\nTo drop a wrong one: `hypnoctl forget ID`, or `hypnoctl lessons delete ID`.")

"""setup."""

from __future__ import annotations

import json
import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import click

from hypnoctl import output
from hypnoctl.cli import Command, option, paths
from hypnoctl.commands import init
from hypnoctl.setup import checks, mcp_clients
from hypnoctl.setup.changes import Changes
from hypnoctl.setup.checks import AGENTS
from hypnoctl.setup.entries import SERVER, Request, server_entry, this_program
from hypnod._contract.paths import diagnose
from hypnod._runtime.project import Project, find_project_file, main_worktree, nearest_root

_CLIENTS = {"cursor": mcp_clients.cursor, "claude-desktop": mcp_clients.claude_desktop}


@click.command(cls=Command)
@click.argument("tool", type=click.Choice([*AGENTS, "all", *_CLIENTS]), required=False)
@click.option("--user", is_flag=True, help="For every project, not only this one.")
@click.option("--remove", is_flag=True, help="Take hypnod out of its settings again.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
def setup(tool: str | None, user: bool, remove: bool, dry_run: bool) -> None:
    """Connect a coding agent in this project, or print the MCP entry for any other client."""
    # Some agents start their servers without these variables.
    is_moved = option("home") or os.getenv("HYPNOD_HOME") or os.getenv("XDG_DATA_HOME")
    options = ("--home", str(paths().home)) if is_moved else ()
    request = Request(main_worktree(nearest_root(".git")).resolve(), user, remove, options)
    if tool in _CLIENTS:
        _client(tool, request, dry_run=dry_run)
    elif tool:
        _agents(list(AGENTS) if tool == "all" else [tool], request, dry_run=dry_run)
    elif user or remove:
        raise click.UsageError("Name the agent, as in: hypnoctl setup claude-code --user")
    else:
        command = request.command("mcp")
        entry = server_entry([*command, "-n", Project.of_person(option("namespace")).namespace])
        snippet = {"mcpServers": {SERVER: entry}}
        output.result(snippet, json.dumps(snippet, indent=2))


def _client(name: str, request: Request, *, dry_run: bool) -> None:
    """These start the server in a folder of their own choice, so the entry names the namespace."""
    namespace = None
    if option("namespace") is not None:
        namespace = Project.resolve(option("namespace")).namespace
    elif name == "cursor" and not (request.everywhere or request.remove):
        namespace = Project.of_agent(Path.cwd(), remember=not dry_run).namespace
    if namespace:
        request = replace(request, options=(*request.options, "-n", namespace))
    _CLIENTS[name](changes := Changes(), request)
    if not dry_run:
        changes.write()
    said = _summary(changes, dry_run=dry_run)
    if not (request.remove or dry_run):
        said.append(f"After a restart, {name} runs: {shlex.join(request.command('mcp'))}")
    result = {"changed": list(map(str, changes.summary)), "namespace": namespace}
    output.result(result, "\n".join(said))


def _agents(names: list[str], request: Request, *, dry_run: bool) -> None:
    if request.everywhere and option("namespace") is not None:
        raise click.UsageError("With --user each project has its own namespace: leave out -n.")
    changes = Changes()
    for name in names:
        AGENTS[name].apply(changes, request)
    is_connecting = not (request.remove or dry_run)
    namespace = _name_project(request.root) if is_connecting and not request.everywhere else None
    if not dry_run:
        changes.write()
    said, found = _summary(changes, dry_run=dry_run), []
    if is_connecting:
        where = f"here, in the namespace {namespace!r}" if namespace else "in every project"
        said.append(f"From the next session, {shlex.join(this_program())} remembers {where}.")
        said += [AGENTS[name].ADVICE for name in names if AGENTS[name].ADVICE]
        found = checks.check(names)
        said += [f"{each.name}: {each.detail}" for each in found if each.status == "ok"]
    result = {"changed": list(map(str, changes.summary)), "namespace": namespace, "checks": found}
    output.result(result, "\n".join(said))
    if problems := [each for each in found if each.status != "ok"]:
        for each in problems:
            output.warn(f"{each.name}: {each.detail}")
        output.warn("The settings are in place. `hypnoctl doctor` checks them again.")
        # Setup may come before the daemon's first start: hooks spool their writes till then.
        is_early = diagnose(paths().socket) and not checks.check(names, settings_only=True)
        sys.exit(0 if is_early else 1)


def _name_project(root: Path) -> str:
    """Return the namespace. Only a chosen one, or a folder outside git, needs a project file."""
    if option("namespace") is not None or not (
        find_project_file(root) or (nearest_root(".git") / ".git").exists()
    ):
        init.name_project(option("namespace"))
    return Project.of_agent(Path.cwd()).namespace


def _summary(changes: Changes, *, dry_run: bool) -> list[str]:
    lines = []
    for file, entries in changes.summary.items():
        lines.append(f"{'Would change' if dry_run else 'Changed'} {file}")
        lines += [f"  {entry}" for entry in entries]
    return lines or ["Nothing had to change."]

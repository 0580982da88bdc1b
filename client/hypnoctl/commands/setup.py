"""setup."""

from __future__ import annotations

import json
import os
import shutil
import sys
from pathlib import Path

import click

from hypnoctl import output
from hypnoctl.claude_code import settings
from hypnoctl.cli import Command, option, paths
from hypnoctl.commands import init
from hypnod._runtime.project import Project, nearest_root


@click.command(cls=Command)
@click.argument("tool", type=click.Choice(["claude-code"]), required=False)
@click.option("--remove", is_flag=True, help="Take hypnod out of its settings again.")
def setup(tool: str | None, remove: bool) -> None:
    """Connect Claude Code in this project, or print the MCP settings for any other client."""
    options = ["--home", str(paths().home)] if option("home") or os.getenv("HYPNOD_HOME") else []
    if tool is None:
        if remove:
            raise click.UsageError("Name the tool: hypnoctl setup claude-code --remove")
        options += ["-n", Project.resolve(option("namespace")).namespace]
        snippet = {"mcpServers": {settings.SERVER: settings.server_entry(_this_command(), options)}}
        output.result(snippet, json.dumps(snippet, indent=2))
    else:
        _claude_code(options, remove=remove)


def _claude_code(options: list[str], *, remove: bool) -> None:
    root = nearest_root(".git")
    changes = settings.planned(root, None if remove else _this_command(), options)
    namespace = None if remove else init.name_project(option("namespace"))[1].namespace
    for file, contents in changes.items():
        settings.write(file, contents)
    said = [f"Changed {file}" for file in changes] or ["Nothing had to change."]
    if namespace:
        said.append(f"Claude Code's next session here remembers in the namespace {namespace!r}.")
    output.result({"changed": list(map(str, changes)), "namespace": namespace}, "\n".join(said))


def _this_command() -> list[str]:
    """Return the command that runs hypnoctl, by full path: an editor's PATH is not the shell's."""
    script = shutil.which("hypnoctl", path=Path(sys.executable).parent)
    return [script] if script else [sys.executable, "-m", "hypnoctl"]

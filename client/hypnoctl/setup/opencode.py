"""OpenCode. It has plugins in place of hooks: opencode.js goes into the user's settings."""

from __future__ import annotations

import json
import re
from importlib.resources import files as package_files
from pathlib import Path

import click

from hypnoctl.setup import entries, jsonc
from hypnoctl.setup.changes import Changes
from hypnoctl.setup.entries import SERVER, Request, folder_from

ADVICE = ""

_COMMAND = re.compile(r"^const COMMAND = (\[.*?\]);?$", re.MULTILINE | re.DOTALL)


def apply(changes: Changes, request: Request) -> None:
    request = request.joined_with(hooks_in_force(changes))
    if command := request.command("hook", "opencode"):
        source = package_files("hypnoctl.setup").joinpath("opencode.js").read_text()
        line = f"const COMMAND = {json.dumps(command)};"
        changes.replace(_plugin(), _COMMAND.sub(lambda _: line, source), "+ the plugin")
    else:
        changes.replace(_plugin(), "", "- the plugin")

    # OpenCode merges both files, and may add the second after setup has made the first.
    plain, commented = _folder() / "opencode.json", _folder() / "opencode.jsonc"
    chosen = commented if commented.exists() and SERVER not in changes.text(plain) else plain
    for file in (plain, commented):
        with changes.editing(file) as settings, entries.section(settings, "mcp") as servers:
            if request.remove or file != chosen:
                servers.pop(SERVER, None)
            else:
                entry = servers.setdefault(SERVER, {})
                tools = entries.chosen_tools(entry.get("command", []))
                entry.update(type="local", command=request.command("mcp") + tools)


def hooks_in_force(files: Changes) -> list[list[str]]:
    if not (source := files.text(_plugin())):
        return []
    try:
        return [jsonc.loads(_COMMAND.findall(source)[0])]
    except (IndexError, ValueError):
        raise click.ClickException(
            f"{_plugin()} is not the plugin that setup writes, so nothing was changed. "
            "Move it away."
        ) from None


def _folder() -> Path:
    return folder_from("XDG_CONFIG_HOME", ".config") / "opencode"


def _plugin() -> Path:
    return _folder() / "plugins/hypnod.js"

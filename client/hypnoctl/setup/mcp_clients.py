"""Cursor and Claude Desktop, which get the MCP server and no hooks."""

from __future__ import annotations

import sys
from pathlib import Path

from hypnoctl.setup import entries
from hypnoctl.setup.changes import Changes
from hypnoctl.setup.entries import Request, folder_from


def cursor(changes: Changes, request: Request) -> None:
    file = (Path.home() if request.everywhere else request.root) / ".cursor/mcp.json"
    with changes.editing(file) as settings:
        entries.set_server(settings, request.command("mcp"))
    if not request.everywhere:
        changes.keep_out_of_git(request.root, file)


def claude_desktop(changes: Changes, request: Request) -> None:
    folder = folder_from("XDG_CONFIG_HOME", ".config")
    if sys.platform == "darwin":
        folder = Path.home() / "Library/Application Support"
    with changes.editing(folder / "Claude/claude_desktop_config.json") as settings:
        entries.set_server(settings, request.command("mcp"))

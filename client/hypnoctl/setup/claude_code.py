"""Claude Code. It reads a repository's settings.local.json from any subfolder or worktree."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from hypnoctl.mcp.hook_tool import FIELDS, NAME
from hypnoctl.setup import entries
from hypnoctl.setup.changes import Changes
from hypnoctl.setup.entries import SERVER, Request, folder_from, section
from hypnod._runtime.project import main_worktree, nearest_root

ADVICE = ""

_TOOLS = "Bash|Edit|MultiEdit|Write|NotebookEdit"
_EVENTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "PostToolUseFailure"), "")
_EVENTS |= dict.fromkeys(("Stop", "SubagentStop", "PostCompact", "SessionEnd"), "")
_LOCAL, _SHARED = ".claude/settings.local.json", ".claude/settings.json"


def hook_groups(command: list[str], server: str = SERVER) -> dict[str, Any]:
    """Return the hooks. The commonest goes to the running MCP server, to spare a process."""
    tool = {"type": "mcp_tool", "server": server, "tool": NAME, "timeout": entries.TIMEOUT_SECONDS}
    tool["input"] = {field: f"${{{field}}}" for field in FIELDS}
    groups = entries.groups_for(_EVENTS, entries.command_hook(command))
    return groups | entries.groups_for({"PostToolUse": _TOOLS}, tool)


def apply(changes: Changes, request: Request) -> None:
    # Claude Code runs equal hooks once, so the user's and a project's can stand side by side.
    file = _user_settings() if request.everywhere else request.root / _LOCAL
    with changes.editing(file) as settings:
        command = request.command("hook")
        entries.set_hooks(settings, hook_groups(command) if command else {})
    if not request.everywhere:
        changes.keep_out_of_git(request.root, file)
    former = _take_out_of_shared_files(changes, request)

    def set_server(settings: Any) -> None:
        if former and not request.remove:
            settings.setdefault("mcpServers", {}).setdefault(SERVER, former)
        entries.set_server(settings, request.command("mcp"))

    with changes.editing(folder_from("CLAUDE_CONFIG_DIR", "") / ".claude.json") as state:
        if request.everywhere:
            set_server(state)
        else:
            with section(state, "projects") as all_, section(all_, str(request.root)) as project:
                set_server(project)


def _take_out_of_shared_files(changes: Changes, request: Request) -> Any:
    """Remove what version 0.2 wrote into files that teams commit. Return its server's entry."""
    if request.everywhere and request.remove:
        return None
    former = None
    for root in {request.root, nearest_root(".git")}:
        if (root / _SHARED).resolve() != _user_settings().resolve():
            with changes.editing(root / _SHARED) as settings:
                entries.set_hooks(settings, {})
        with changes.editing(root / ".mcp.json") as settings:
            entry = settings.get("mcpServers", {}).get(SERVER, {})
            if Path(entry.get("command", "")).is_absolute():
                former = entry
                entries.set_server(settings, [])
    return former


def hooks_in_force(files: Changes) -> list[list[str]]:
    root = main_worktree(nearest_root(".git"))
    commands, is_off = [], False
    for file in (_user_settings(), root / _SHARED, root / _LOCAL):
        with files.editing(file) as settings:
            commands += [each for each in entries.hook_commands(settings) if each not in commands]
            is_off = settings.get("disableAllHooks", is_off)
    if commands and is_off:
        raise entries.SwitchedOff("disableAllHooks")
    return commands


def _user_settings() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"

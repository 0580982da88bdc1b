"""Codex. A project's own settings are the team's, and a worktree has none, so the user's serve."""

from __future__ import annotations

from pathlib import Path

from hypnoctl.setup import entries
from hypnoctl.setup.changes import Changes
from hypnoctl.setup.entries import Request, folder_from

ADVICE = (
    "Codex runs new or changed hooks only once you trust them, and setup leaves that to you: "
    "start codex and review them with /hooks."
)

_EVENTS = dict.fromkeys(("SessionStart", "UserPromptSubmit"), "")
_EVENTS |= {"PostToolUse": "Bash|apply_patch"}
_EVENTS |= dict.fromkeys(("Stop", "SubagentStop", "PostCompact"), "")
_END_SECONDS = 3  # Codex allows no more.


def apply(changes: Changes, request: Request) -> None:
    request = request.joined_with(hooks_in_force(changes))
    groups = {}
    if command := request.command("hook", "codex"):
        groups = entries.groups_for(_EVENTS, entries.command_hook(command))
        groups |= entries.groups_for(
            {"SessionEnd": ""}, entries.command_hook(command, _END_SECONDS)
        )
    with changes.editing(_folder() / "hooks.json") as settings:
        entries.set_hooks(settings, groups)
    with changes.editing(_folder() / "config.toml") as settings:
        entries.set_server(settings, request.command("mcp"), "mcp_servers")


def hooks_in_force(files: Changes) -> list[list[str]]:
    with files.editing(_folder() / "hooks.json") as settings:
        return entries.hook_commands(settings)


def _folder() -> Path:
    return folder_from("CODEX_HOME", ".codex")

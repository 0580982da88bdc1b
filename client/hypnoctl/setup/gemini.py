"""Gemini CLI. It reads a project's settings only in the folder itself, so the user's serve."""

from __future__ import annotations

from pathlib import Path

from hypnoctl.setup import entries
from hypnoctl.setup.changes import Changes
from hypnoctl.setup.entries import Request, folder_from

ADVICE = "Gemini CLI starts MCP servers only in folders that you have told it to trust."

_EVENTS = dict.fromkeys(("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"), "")
_EVENTS |= {"AfterTool": "run_shell_command|write_file|replace"}


def apply(changes: Changes, request: Request) -> None:
    with changes.editing(_file()) as settings:
        request = request.joined_with(entries.hook_commands(settings))
        command = request.command("hook", "gemini")
        hook = entries.command_hook(command, entries.TIMEOUT_SECONDS * 1000)
        entries.set_hooks(settings, entries.groups_for(_EVENTS, hook) if command else {})
        entries.set_server(settings, request.command("mcp"))


def hooks_in_force(files: Changes) -> list[list[str]]:
    with files.editing(_file()) as settings:
        commands = entries.hook_commands(settings)
        if commands and not settings.get("hooksConfig", {}).get("enabled", True):
            raise entries.SwitchedOff("hooksConfig.enabled")
        return commands


def _file() -> Path:
    return folder_from("GEMINI_CLI_HOME", "") / ".gemini/settings.json"

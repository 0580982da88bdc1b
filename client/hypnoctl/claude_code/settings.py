"""Adds hypnod to a project's Claude Code settings, or takes it out, and leaves the rest alone."""

from __future__ import annotations

import json
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import click

from hypnoctl.agents.claude_code import EDITING_TOOLS
from hypnod._contract.decoding import decode
from hypnod._contract.files import replacing

SERVER = "hypnod"
HOOKS_FILE, SERVERS_FILE = ".claude/settings.json", ".mcp.json"

# Each event, and the tools that it is wanted for.
_EVENTS = {
    **dict.fromkeys(("SessionStart", "UserPromptSubmit", "PostToolUseFailure"), ""),
    "PostToolUse": "|".join(("Bash", *EDITING_TOOLS)),
    **dict.fromkeys(("Stop", "SessionEnd"), ""),
}
_OURS = re.compile(r".*\bhypnoctl'? hook( --home .*)?")
_TIMEOUT_SECONDS = 10


def server_entry(command: list[str], options: list[str]) -> dict[str, Any]:
    return {"command": command[0], "args": [*command[1:], "mcp", *options]}


def planned(root: Path, command: list[str] | None, options: list[str]) -> dict[Path, Any]:
    """The new contents of the files that must change. Without a command, hypnod is taken out."""
    changed = {}
    for file, key, edit in (
        (root / HOOKS_FILE, "hooks", _with_hooks),
        (root / SERVERS_FILE, "mcpServers", _with_server),
    ):
        try:
            old = json.loads(decode(file.read_bytes()).strip() or "{}") if file.exists() else {}
            new = old | {key: edit(old.get(key, {}), command, options)}
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise click.ClickException(
                f"{file} is not JSON of the shape that Claude Code reads, so nothing was changed: "
                f"{error}."
            ) from None
        if not new[key] and old.get(key) != {}:
            del new[key]
        if new != old:
            changed[file] = new
    return changed


def _with_hooks(hooks: Any, command: list[str] | None, options: list[str]) -> Any:
    hooks = {**hooks}
    for event, matcher in _EVENTS.items():
        groups = []
        for group in hooks.get(event, []):
            its = group.get("hooks", [])
            others = [each for each in its if not _OURS.fullmatch(each.get("command", ""))]
            if others or not its:
                groups.append(group if others == its else group | {"hooks": others})
        if command:
            line = shlex.join([*command, "hook", *options])
            ours = {"hooks": [{"type": "command", "command": line, "timeout": _TIMEOUT_SECONDS}]}
            groups.append({"matcher": matcher} | ours if matcher else ours)
        if groups:
            hooks[event] = groups
        elif hooks.get(event):
            del hooks[event]
    return hooks


def _with_server(servers: Any, command: list[str] | None, options: list[str]) -> Any:
    if not command:
        return {name: entry for name, entry in servers.items() if name != SERVER}
    ours = servers.get(SERVER, {})
    arguments = ours.get("args", [])
    # The user's choice of tools outlasts a new setup.
    chosen = [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if word.startswith("--tools") or before == "--tools"
    ]
    return servers | {SERVER: ours | server_entry(command, options + chosen)}


def write(file: Path, settings: Any) -> None:
    if not settings and not file.is_symlink():
        file.unlink(missing_ok=True)
        return
    with replacing(file := file.resolve()) as aside:
        aside.touch()
        if file.exists():
            shutil.copymode(file, aside)
        text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
        aside.write_bytes(text.encode(errors="backslashreplace"))

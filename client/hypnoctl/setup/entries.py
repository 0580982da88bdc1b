"""The entries that agents' settings have in common: hooks, and an MCP server."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

SERVER = "hypnod"
TIMEOUT_SECONDS = 10

_OUR_HOOK = re.compile(r"""('[^']*|"[^"]*|\S*)\bhypnoctl['"]? hook( [^;&|]*)?""")
_OUR_MODULE = re.compile(r".* -m hypnoctl hook( [^;&|]*)?")


class SwitchedOff(click.ClickException):
    def __init__(self, setting: str) -> None:
        super().__init__(f"The agent's setting {setting} keeps all hooks from running.")


@dataclass(frozen=True)
class Request:
    """What the person asked `setup` for."""

    # The project's main checkout.
    root: Path
    everywhere: bool = False
    remove: bool = False
    # For both the hooks and the server, such as --home.
    options: tuple[str, ...] = ()

    def command(self, *words: str) -> list[str]:
        """Return the command to put in the settings, or none if it is to be taken out."""
        return [] if self.remove else [*this_program(), *words, *self.options]

    def joined_with(self, commands: Sequence[list[str]]) -> Request:
        """Return the request for an entry in the user's settings, which now runs `commands`.

        For an agent with no personal settings in a project, one entry there serves all projects,
        and names them with --only.
        """
        if self.everywhere:
            return self
        present = commands[0] if commands else []
        listed = values_of("--only", present)
        projects = {*listed} - {str(self.root)}
        is_everywhere, home = bool(present) and not listed, values_of("--home", present)
        if is_everywhere and self.remove:
            raise click.ClickException(
                "That agent is set up for every project, so nothing was changed. Add --user."
            )
        is_shared = is_everywhere or projects
        if is_shared and not self.remove and home != values_of("--home", self.options):
            raise click.ClickException(
                f"That agent uses {home[0] if home else 'the default home'} in other projects, "
                "and it can have only one home, so nothing was changed."
            )
        if is_everywhere:
            return self
        options = self.options
        if self.remove:
            options = ("--home", *home) if home else ()
        if not self.remove:
            projects.add(str(self.root))
        only = (word for project in sorted(projects) for word in ("--only", project))
        return replace(self, remove=not projects, options=(*options, *only))


def this_program() -> list[str]:
    """Return the command that runs hypnoctl, by full path: an editor's PATH is not the shell's."""
    script = shutil.which("hypnoctl", path=Path(sys.executable).parent)
    return [script] if script else [sys.executable, "-m", "hypnoctl"]


def folder_from(variable: str, default: str) -> Path:
    """Return the folder that an environment variable names, or else `default` in the home."""
    return Path(os.environ.get(variable) or Path.home() / default)


def values_of(option: str, words: Sequence[str]) -> list[str]:
    split = [part for word in words for part in _split_option(word, option)]
    return [value for name, value in pairwise(split) if name == option]


def _split_option(word: str, option: str) -> list[str]:
    return word.split("=", 1) if word.startswith(f"{option}=") else [word]


@contextmanager
def section(settings: Any, key: str) -> Iterator[Any]:
    """Yield a table of the settings. It is made if needed, and dropped if this empties it."""
    if key not in settings:
        table: dict[str, Any] = {}
        yield table
        if table:
            settings[key] = table
    else:
        was_empty = not settings[key].keys()
        yield settings[key]
        if not settings[key] and not was_empty:
            del settings[key]


def command_hook(command: list[str], timeout: int = TIMEOUT_SECONDS) -> dict[str, Any]:
    return {"type": "command", "command": shlex.join(command), "timeout": timeout}


def groups_for(events: Mapping[str, str], hook: dict[str, Any]) -> dict[str, Any]:
    """Return a group that runs `hook` for each event, with the event's matcher if it has one."""
    return {
        event: ({"matcher": matcher} if matcher else {}) | {"hooks": [hook]}
        for event, matcher in events.items()
    }


def set_hooks(settings: Any, groups: Mapping[str, Any]) -> None:
    """Make these groups hypnod's only hooks. Other hooks keep their places."""
    with section(settings, "hooks") as hooks:
        for event in [*hooks, *(event for event in groups if event not in hooks)]:
            old, wanted = hooks.get(event, []), groups.get(event)
            if not isinstance(old, list) and not wanted:
                continue
            new = []
            for group in old:
                its = group.get("hooks", []) if isinstance(group, dict) else []
                if others := [each for each in its if not _is_ours(each)]:
                    new.append(group | {"hooks": others})
                elif not its:
                    new.append(group)
                elif wanted:
                    new.append(wanted)
                    wanted = None
            if new := [*new, wanted] if wanted else new:
                hooks[event] = new
            elif old:
                del hooks[event]


def hook_commands(settings: Any) -> list[list[str]]:
    """Return the different commands that hypnod's hooks in these settings run."""
    lines = {
        hook["command"]
        for groups in settings.get("hooks", {}).values()
        if isinstance(groups, list)
        for group in groups
        if isinstance(group, dict)
        for hook in group.get("hooks", [])
        if "command" in hook and _is_ours(hook)
    }
    return [shlex.split(line) for line in sorted(lines)]


def _is_ours(hook: Any) -> bool:
    line = hook.get("command", "")
    is_tool = (hook.get("server"), hook.get("tool")) == (SERVER, "hook")
    return is_tool or bool(_OUR_HOOK.fullmatch(line) or _OUR_MODULE.fullmatch(line))


def server_entry(command: list[str]) -> dict[str, Any]:
    return {"command": command[0], "args": command[1:]}


def chosen_tools(words: Sequence[str]) -> list[str]:
    """Return the --tools among a server's arguments: the user's choice outlasts a new setup."""
    return [word for sets in values_of("--tools", words) for word in ("--tools", sets)]


def set_server(settings: Any, command: list[str], key: str = "mcpServers") -> None:
    """Make hypnod's MCP server run `command`, or take it out if there is none."""
    with section(settings, key) as servers:
        if not command:
            servers.pop(SERVER, None)
        elif SERVER in servers:
            tools = chosen_tools(servers[SERVER].get("args", []))
            servers[SERVER].update(server_entry(command + tools))
        else:
            servers[SERVER] = server_entry(command)

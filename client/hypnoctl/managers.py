"""The units and commands of systemd and launchd."""

from __future__ import annotations

import os
import plistlib
import re
import sys
import sysconfig
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from hypnod.places import Places

Commands = list[list[str]]


class Manager(Protocol):
    file: Path

    def write(self, command: Sequence[str]) -> None: ...
    def start(self, *, again: bool) -> Commands: ...
    def stop(self) -> Commands: ...
    def restart(self) -> Commands: ...


def daemon_command(places: Places) -> list[str]:
    """With absolute paths throughout: a service has neither the shell's PATH nor its variables."""
    script = Path(sysconfig.get_path("scripts")) / "hypnod"
    command = [str(script)] if script.exists() else [sys.executable, "-m", "hypnod_daemon"]
    command += ["--home", str(places.home)]
    if places.socket != Places.resolve(places.home).socket:
        command += ["--socket", str(places.socket)]
    return command


def _template(name: str) -> bytes:
    installed = Path(__file__).with_name("units") / name
    in_checkout = Path(__file__).parents[2] / "systemd" / name
    return (installed if installed.exists() else in_checkout).read_bytes()


class Systemd:
    _CONTROL = ("systemctl", "--user")

    def __init__(self) -> None:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.file = config / "systemd" / "user" / "hypnod.service"

    def write(self, command: Sequence[str]) -> None:
        # Variables are expanded in the arguments, but not in the program's path.
        words = [command[0], *(argument.replace("$", "$$") for argument in command[1:])]
        line = "ExecStart=" + " ".join(map(_quoted, words))
        unit = re.sub(r"(?m)^ExecStart=.*", lambda _: line, _template(self.file.name).decode())
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(os.fsencode(unit))

    def start(self, *, again: bool) -> Commands:
        enable = [*self._CONTROL, "enable", self.file.name]
        return [[*self._CONTROL, "daemon-reload"], enable, *self.restart()]

    def stop(self) -> Commands:
        return [[*self._CONTROL, "disable", "--now", self.file.name]]

    def restart(self) -> Commands:
        return [[*self._CONTROL, "restart", self.file.name]]


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"}
    return '"' + word.translate(str.maketrans(escapes)) + '"'


class Launchd:
    _LABEL = "dev.hypnod.daemon"

    def __init__(self) -> None:
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{self._LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"

    def write(self, command: Sequence[str]) -> None:
        log = Path.home() / "Library" / "Logs" / "hypnod.log"
        agent = plistlib.loads(_template(self.file.name))
        agent |= {"ProgramArguments": list(command), "StandardErrorPath": str(log)}
        for folder in (self.file.parent, log.parent):
            folder.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(plistlib.dumps(agent))

    def start(self, *, again: bool) -> Commands:
        # launchd refuses to load an agent twice, and one that was installed may not be loaded.
        unload = ["sh", "-c", 'launchctl bootout "$0" || true', f"{self._domain}/{self._LABEL}"]
        return [unload] * again + [["launchctl", "bootstrap", self._domain, str(self.file)]]

    def stop(self) -> Commands:
        return [["launchctl", "bootout", f"{self._domain}/{self._LABEL}"]]

    def restart(self) -> Commands:
        return [["launchctl", "kickstart", "-k", f"{self._domain}/{self._LABEL}"]]


MANAGERS: dict[str, Callable[[], Manager]] = {"systemd": Systemd, "launchd": Launchd}

"""The units and commands of systemd and launchd."""

from __future__ import annotations

import glob
import os
import plistlib
import re
import shlex
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Protocol

from hypnod._contract.files import replacing
from hypnod._contract.paths import Paths

# How long a manager may show no process before the daemon counts as gone.
_GRACE_SECONDS = 10
# A start may include a backup and a migration of a large file.
_LONGEST_SECONDS = 15 * 60


class Manager(Protocol):
    """A service manager. A method whose command fails raises `OSError` or `CalledProcessError`."""

    file: Path

    def write(self, command: Sequence[str], environment: Mapping[str, str]) -> None: ...
    def command(self) -> list[str]: ...
    def remove(self) -> None: ...
    def start(self, *, again: bool) -> None: ...
    def stop(self) -> None: ...
    def restart(self) -> None: ...
    def has_process(self) -> bool: ...
    def last_lines(self) -> str: ...


def tries(manager: Manager) -> Iterator[None]:
    """Yield again and again while the service has a process, and for a little longer."""
    began = seen = time.monotonic()
    while (now := time.monotonic()) < min(seen + _GRACE_SECONDS, began + _LONGEST_SECONDS):
        yield
        if manager.has_process():
            seen = now
        time.sleep(0.5)


def _run(*command: str, check: bool = True) -> str:
    done = subprocess.run(command, check=check, capture_output=True, text=True, errors="replace")
    return done.stdout.strip()


def _write_private(file: Path, content: bytes) -> None:
    """Write a file that others can never read, not even while it is written."""
    with replacing(file) as aside:
        aside.touch(mode=0o600)
        aside.write_bytes(content)


def daemon_command(paths: Paths) -> list[str]:
    """Return the daemon's command line, with absolute paths: a service has no shell's PATH."""
    script = Path(sysconfig.get_path("scripts")) / "hypnod"
    command = [str(script)] if script.exists() else [sys.executable, "-m", "hypnod_daemon"]
    command += ["--home", str(paths.home)]
    if paths.socket != Paths.resolve(paths.home).socket:
        command += ["--socket", str(paths.socket)]
    return command


def served_paths(manager: Manager) -> Paths:
    """Return the home and socket of the installed unit, which need not be this shell's."""
    after = dict(pairwise(manager.command() if manager.file.exists() else []))
    return Paths.resolve(after.get("--home"), after.get("--socket"))


def _template(name: str) -> bytes:
    installed = Path(__file__).with_name("units") / name
    in_checkout = Path(__file__).parents[2] / "systemd" / name
    return (installed if installed.exists() else in_checkout).read_bytes()


class Systemd:
    _CONTROL = ("systemctl", "--user")

    def __init__(self) -> None:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        self.file = config / "systemd" / "user" / "hypnod.service"
        # Not in the unit, whose variables systemd shows to any who ask, nor among the dotfiles.
        self._variables = state.absolute() / "hypnod" / "service.env"

    def write(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        variables = "".join(_assignment(*each) for each in environment.items())
        _write_private(self._variables, os.fsencode(variables))
        # Variables are expanded in the arguments, but not in the program's path.
        words = [command[0], *(argument.replace("$", "$$") for argument in command[1:])]
        lines = "ExecStart=" + " ".join(map(_quoted, words))
        lines += "\nEnvironmentFile=" + glob.escape(str(self._variables)).replace("%", "%%")
        unit = re.sub(r"(?m)^ExecStart=.*", lambda _: lines, _template(self.file.name).decode())
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(os.fsencode(unit))

    def command(self) -> list[str]:
        line = "".join(re.findall(r"(?m)^ExecStart=(.*)", os.fsdecode(self.file.read_bytes())))
        meanings = {"%%": "%", "$$": "$", "%h": str(Path.home())}
        return [re.sub(r"%[%h]|\$\$", lambda m: meanings[m[0]], word) for word in shlex.split(line)]

    def remove(self) -> None:
        self._variables.unlink(missing_ok=True)
        self.file.unlink(missing_ok=True)

    def start(self, *, again: bool) -> None:
        _run(*self._CONTROL, "daemon-reload")
        _run(*self._CONTROL, "enable", self.file.name)
        self.restart()

    def stop(self) -> None:
        _run(*self._CONTROL, "disable", "--now", self.file.name)

    def restart(self) -> None:
        # A unit that has reached its limit of starts refuses this one too.
        _run(*self._CONTROL, "reset-failed", self.file.name, check=False)
        _run(*self._CONTROL, "restart", self.file.name)

    def has_process(self) -> bool:
        shown = _run(*self._CONTROL, "show", "--property=MainPID", self.file.name, check=False)
        return bool(re.search(r"MainPID=[1-9]", shown))

    def last_lines(self) -> str:
        return _run("journalctl", "--user", "-u", self.file.name, "-qn8", "-ocat", check=False)


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"}
    return '"' + word.translate(str.maketrans(escapes)) + '"'


def _assignment(name: str, value: str) -> str:
    """A line of an EnvironmentFile, which quotes as a shell does."""
    escaped = re.sub(r'["\\`$]', r"\\\g<0>", value)
    return f'{name}="{escaped}"\n'


class Launchd:
    _LABEL = "dev.hypnod.daemon"

    def __init__(self) -> None:
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{self._LABEL}.plist"
        self._log = Path.home() / "Library" / "Logs" / "hypnod.log"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self._LABEL}"

    def write(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        agent = plistlib.loads(_template(self.file.name))
        agent |= {"ProgramArguments": list(command), "StandardErrorPath": str(self._log)}
        agent["EnvironmentVariables"] |= environment
        self._log.parent.mkdir(parents=True, exist_ok=True)
        _write_private(self.file, plistlib.dumps(agent))

    def command(self) -> list[str]:
        return list(plistlib.loads(self.file.read_bytes())["ProgramArguments"])

    def remove(self) -> None:
        self.file.unlink(missing_ok=True)

    def start(self, *, again: bool) -> None:
        # launchd refuses to load an agent twice, and one that was installed may not be loaded.
        if again:
            _run("launchctl", "bootout", self._target, check=False)
        # bootout returns before the agent is gone, and until then bootstrap fails.
        bootstrap = ("launchctl", "bootstrap", self._domain, str(self.file))
        for _ in tries(self):
            with suppress(subprocess.CalledProcessError):
                _run(*bootstrap)
                return
        _run(*bootstrap)

    def stop(self) -> None:
        _run("launchctl", "bootout", self._target)

    def restart(self) -> None:
        _run("launchctl", "kickstart", "-k", self._target)

    def has_process(self) -> bool:
        return bool(re.search(r"\bpid = \d", _run("launchctl", "print", self._target, check=False)))

    def last_lines(self) -> str:
        return _run("tail", "-n", "8", str(self._log), check=False)


MANAGERS: dict[str, Callable[[], Manager]] = {"systemd": Systemd, "launchd": Launchd}

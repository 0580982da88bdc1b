"""Where hypnod's files are and which namespace a program is in, for client and daemon alike."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hypnod.errors import InvalidArgument

DEFAULT_NAMESPACE = "default"
PROJECT_FILE = ".hypnod.toml"
SOCKET_PATH_BYTES = 103 if sys.platform == "darwin" else 107

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Places:
    home: Path
    socket: Path

    @classmethod
    def resolve(cls, home: PathLike | None = None, socket: PathLike | None = None) -> Places:
        """Arguments beat the environment, so naming a home also sets HYPNOD_SOCKET aside."""
        if home:
            home_path = Path(home).expanduser().absolute()
            socket_path = None
        else:
            home_path = _from_environment("HYPNOD_HOME") or _platform_home()
            socket_path = _from_environment("HYPNOD_SOCKET")
        if socket:
            socket_path = Path(socket).expanduser().absolute()
        return cls(home_path, socket_path or home_path / "run" / "hypnod.sock")

    @property
    def database(self) -> Path:
        return self.home / "hypnod.db"

    @property
    def config(self) -> Path:
        return self.home / "config.toml"

    @property
    def backups(self) -> Path:
        return self.home / "backups"

    @property
    def reports(self) -> Path:
        return self.home / "reports"

    @property
    def spool(self) -> Path:
        return self.home / "spool"

    @property
    def test_clock(self) -> Path:
        return self.home / "test-clock"

    def socket_address(self) -> str:
        """The socket as gRPC names it."""
        from urllib.parse import quote

        path = os.fsencode(self.socket)
        if len(path) > SOCKET_PATH_BYTES:
            raise InvalidArgument(
                f"The socket path {self.socket} has {len(path)} bytes, and this system allows "
                f"{SOCKET_PATH_BYTES}. Set HYPNOD_SOCKET to a shorter one.",
                "SOCKET_PATH_TOO_LONG",
            )
        return "unix://" + quote(path)


def _from_environment(name: str) -> Path | None:
    value = os.environ.get(name)
    if not value:
        return None
    path = Path(value).expanduser()
    if not path.is_absolute():
        raise InvalidArgument(
            f"{name} is {value!r}, which would name another place in each working directory. "
            "Set it to an absolute path.",
            "RELATIVE_PATH",
        )
    return path


def _platform_home() -> Path:
    import platformdirs

    return platformdirs.user_data_path("hypnod")


@dataclass(frozen=True)
class Project:
    """A namespace, and the further ones that recall ranks in beside it."""

    namespace: str = DEFAULT_NAMESPACE
    also: tuple[str, ...] = ()

    @classmethod
    def resolve(cls, namespace: str | None = None) -> Project:
        if namespace is not None:
            return cls(require_namespace(namespace))
        if named := os.environ.get("HYPNOD_NAMESPACE"):
            return cls(named)
        file = find_project_file(Path.cwd())
        return cls.read(file) if file else cls()

    @classmethod
    def read(cls, file: Path) -> Project:
        settings = read_toml(file)
        namespace, also = settings.pop("namespace", None), settings.pop("also", [])
        if settings:
            problem = f"{next(iter(settings))!r} is not a setting; there are namespace and also"
        elif not isinstance(namespace, str) or not namespace:
            problem = 'it needs a line such as namespace = "shop"'
        elif not isinstance(also, list) or not all(isinstance(n, str) and n for n in also):
            problem = 'also must be a list of names, such as ["personal"]'
        else:
            return cls(namespace, tuple(also))
        raise InvalidArgument(f"{file}: {problem}.", "BAD_CONFIG")


def require_namespace(name: object) -> str:
    """An unset variable must not send one user's calls into the namespace that all share."""
    if not isinstance(name, str) or not name:
        raise InvalidArgument(f"A namespace needs a name, not {name!r}.", "MISSING_FIELD")
    return name


def find_project_file(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        for file in (folder / PROJECT_FILE, main_worktree(folder) / PROJECT_FILE):
            if file.is_file():
                return file
    return None


def main_worktree(folder: Path) -> Path:
    """The checkout that a linked git worktree belongs to; any other folder as it is."""
    try:
        git_dir = folder / (folder / ".git").read_text().removeprefix("gitdir:").strip()
        return (git_dir / (git_dir / "commondir").read_text().strip()).resolve().parent
    except (OSError, ValueError):
        return folder


def read_toml(file: Path) -> dict[str, Any]:
    import tomllib

    from hypnod.text import decode

    try:
        return tomllib.loads(decode(file.read_bytes()))
    except (OSError, ValueError) as error:
        raise InvalidArgument(f"Cannot read {file}: {error}.", "BAD_CONFIG") from error

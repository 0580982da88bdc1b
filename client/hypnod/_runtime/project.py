"""Which namespace a program is in."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.namespaces import DEFAULT_NAMESPACE, require_namespace
from hypnod._contract.paths import read_toml

PROJECT_FILE = ".hypnod.toml"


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
        common = (git_dir / (git_dir / "commondir").read_text().strip()).resolve()
    except (OSError, ValueError):
        return folder
    # A bare repository has no checkout, and the folder around it may hold other projects.
    return common.parent if common.name.startswith(".") else common

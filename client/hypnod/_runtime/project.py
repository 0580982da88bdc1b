"""Which namespace a program is in."""

from __future__ import annotations

import os
from collections.abc import Iterator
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


def folders_with(start: Path, *names: str) -> Iterator[Path]:
    """Yield `start` and the folders above it that hold one of `names`, nearest first."""
    for folder in (start, *start.parents):
        if any(os.access(folder / name, os.F_OK) for name in names):
            yield folder


def nearest_root(*names: str) -> Path:
    """Return the nearest folder up the tree that holds one of `names`, or else the working one."""
    return next(folders_with(Path.cwd(), *names), Path.cwd())


def find_project_file(start: Path) -> Path | None:
    """Return the nearest project file. A linked git worktree shares its main checkout's."""
    for folder in folders_with(start, PROJECT_FILE, ".git"):
        for file in (folder / PROJECT_FILE, main_worktree(folder) / PROJECT_FILE):
            if file.is_file():
                return file
    return None


def git_dir(checkout: Path) -> Path:
    """Return the folder of a checkout's git files. In a linked worktree, `.git` only names it."""
    git = checkout / ".git"
    return checkout / git.read_text().removeprefix("gitdir:").strip() if git.is_file() else git


def main_worktree(folder: Path) -> Path:
    """Return the checkout that a linked git worktree belongs to, or any other folder as it is."""
    try:
        own = git_dir(folder)
        common = (own / (own / "commondir").read_text().strip()).resolve()
    except (OSError, ValueError):
        return folder
    # A bare repository has no checkout, and the folder around it may hold other projects.
    return common.parent if common.name.startswith(".") else common

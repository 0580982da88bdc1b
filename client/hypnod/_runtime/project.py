"""Which namespace a program is in."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.namespaces import DEFAULT_NAMESPACE, PERSONAL_NAMESPACE, require_namespace
from hypnod._contract.paths import read_toml

PROJECT_FILE = ".hypnod.toml"
# Among git's own files, where it is never committed, and outlasts a new remote or a move.
_NAME_FILE = "hypnod-namespace"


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
    def of_agent(
        cls, folder: Path, *, namespace: str | None = None, remember: bool = True
    ) -> Project:
        """Return the project of a coding agent that works in `folder`, with "personal" beside it.

        A repository without a project file has a namespace too. With `remember`, its name is kept
        in the repository, and the command line uses it from then on.
        """
        if namespace is not None or os.environ.get("HYPNOD_NAMESPACE"):
            project = cls.resolve(namespace)
        elif file := find_project_file(folder):
            project = cls.read(file)
        elif checkout := next(folders_with(folder, ".git"), None):
            project = cls._of_repository(remembered_name(checkout) or _name(checkout, remember))
        else:
            project = cls()
        also = dict.fromkeys((*project.also, PERSONAL_NAMESPACE))
        return cls(project.namespace, tuple(each for each in also if each != project.namespace))

    @classmethod
    def of_person(cls, namespace: str | None = None) -> Project:
        """Like `resolve`, but in a repository where an agent has worked it is the agent's."""
        is_named = namespace is not None or os.environ.get("HYPNOD_NAMESPACE")
        if not (is_named or find_project_file(Path.cwd())) and (
            name := remembered_name(nearest_root(".git"))
        ):
            return cls._of_repository(name)
        return cls.resolve(namespace)

    @classmethod
    def _of_repository(cls, name: str) -> Project:
        # Programs that are run in it, and name no namespace, write to the default one.
        return cls(name, (PERSONAL_NAMESPACE, DEFAULT_NAMESPACE))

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


def remembered_name(checkout: Path) -> str:
    """Return the namespace that a repository got when an agent first worked in it, or ''."""
    with suppress(OSError, ValueError):
        return (_common_dir(checkout) / _NAME_FILE).read_text(encoding="utf-8").strip()
    return ""


def _name(checkout: Path, remember: bool) -> str:
    from hypnod._runtime.naming import namespace_for

    name = namespace_for(main_worktree(checkout))
    if remember:
        with suppress(OSError, ValueError):  # In a read-only checkout it is worked out each time.
            (_common_dir(checkout) / _NAME_FILE).write_text(f"{name}\n", encoding="utf-8")
    return name


def _common_dir(checkout: Path) -> Path:
    """Return the folder of the git files that all of a repository's worktrees share."""
    own = git_dir(checkout)
    link = own / "commondir"
    return (own / link.read_text().strip()).resolve() if link.is_file() else own


def main_worktree(folder: Path) -> Path:
    """Return the checkout that a linked git worktree belongs to, or any other folder as it is."""
    try:
        if (common := _common_dir(folder)) == git_dir(folder):
            return folder
    except (OSError, ValueError):
        return folder
    # A bare repository has no checkout, and the folder around it may hold other projects.
    return common.parent if common.name.startswith(".") else common

"""Chooses a namespace for a project: the same in its clones, and another in any other project."""

from __future__ import annotations

import hashlib
import os
import re
import subprocess
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from hypnod._runtime.project import PROJECT_FILE, Project, main_worktree

# Git's short form for SSH, as in git@host:acme/backend.git.
_SCP_LIKE = re.compile(r"^([^/]+?):(?!//)")


def namespace_for(root: Path, visited: tuple[Path, ...] = ()) -> str:
    """Return a name such as `backend-3f9a2c1b`: the project's, and a digest of its origin."""
    root = root.resolve()
    remote = _remote_of(root)
    try:
        address = urlsplit(_SCP_LIKE.sub(r"ssh://\1/", remote))
    except ValueError:
        address = urlsplit("")
    if address.hostname:
        # The protocol, the port and the user differ between clones of one repository.
        path = unquote(address.path).lower().strip("/").removesuffix(".git")
        return _name(PurePosixPath(path).name, f"{address.hostname}/{path}")
    if remote:
        source = (root / remote.removeprefix("file://")).resolve()
        source = main_worktree(source.parent if source.name == ".git" else source)
        if (source / PROJECT_FILE).is_file():
            return Project.read(source / PROJECT_FILE).namespace
        if source not in visited:
            return namespace_for(source, (*visited, root))
    # Containers mount every project at one path, so its first commit counts too.
    first = _git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
    return _name(root.name.removesuffix(".git"), f"{root}\n{first}")


def _name(label: str, identity: str) -> str:
    return f"{label or 'project'}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:8]}"


def _remote_of(root: Path) -> str:
    names = _git(root, "remote").split()
    if not names:
        return ""
    return _git(root, "remote", "get-url", "--", "origin" if "origin" in names else names[0])


def _git(root: Path, *arguments: str) -> str:
    """Return git's output for the repository at `root` itself, or '' if git fails or is absent."""
    env = os.environ | {"GIT_CEILING_DIRECTORIES": str(root.parent)}
    try:
        done = subprocess.run(["git", *arguments], cwd=root, env=env, capture_output=True)
    except OSError:
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout).strip()

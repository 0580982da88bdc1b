"""Whether an entry in an agent's settings applies here. Every hook asks, so it imports little."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def applies(only: Sequence[str], is_plugin: bool = False) -> bool:
    """`only` lists the projects that the entry is for. The plugin gives way to `setup`."""
    if not only and not is_plugin:
        return True
    here = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or "." if is_plugin else ".")
    repository = _repository_of(here)
    if is_plugin:
        user = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        files = (
            f"{user}/settings.json",
            f"{here}/.claude/settings.json",
            f"{here}/.claude/settings.local.json",
            f"{repository}/.claude/settings.local.json",
        )
        return not any(b"hypnoctl hook" in _read(file).replace(b"'", b"") for file in files)
    return any(
        f"{folder}/".startswith(os.path.join(project, ""))
        for folder in (here, repository)
        for project in only
    )


def _repository_of(start: str) -> str:
    """Return the main checkout of the repository around a folder, or else the folder."""
    folder = start
    while not os.path.exists(f"{folder}/.git"):
        if folder == "/":
            return start
        folder = os.path.dirname(folder)
    own = os.path.join(folder, os.fsdecode(_read(f"{folder}/.git").removeprefix(b"gitdir: ")))
    if not (common := os.fsdecode(_read(f"{own}/commondir"))):
        return folder
    common = os.path.realpath(os.path.join(own, common))
    return os.path.dirname(common) if os.path.basename(common).startswith(".") else common


def _read(file: str) -> bytes:
    try:
        with open(file, "rb") as opened:
            return opened.read().strip()
    except OSError:
        return b""

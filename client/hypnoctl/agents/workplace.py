"""Where an agent works: its namespaces and its checkout, worked out once for each session."""

from __future__ import annotations

import json
import os
import time
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEPT_SECONDS = 7 * 24 * 3600


def workplace(home: str, event: dict[str, Any], namespace: str | None) -> dict[str, Any]:
    """Return the `namespace`, `also`, `time_zone`, `root` and `head` for an event.

    Finding them takes as long as all the rest of a hook, so they are kept in the home until the
    session starts again or changes its folder. `head` is the path of git's file that names the
    branch, and `root` the top of the checkout.
    """
    folders = [event.get("cwd"), os.environ.get("CLAUDE_PROJECT_DIR")]
    key = [event["session_id"], folders, namespace, os.environ.get("HYPNOD_NAMESPACE")]
    file = os.path.join(home, "run", "agents", f"{zlib.crc32(ascii(key[0]).encode()):x}.json")
    if event.get("hook_event_name") != "SessionStart":
        try:
            with open(file, "rb") as opened:
                kept: dict[str, Any] = json.load(opened)
            if kept["key"] == key:
                return kept
        except (OSError, ValueError):
            pass
    found = _find(folders, namespace) | {"key": key}
    _keep(home, file, found)
    return found


def branch_at(head: str) -> str:
    """Return the branch that git's HEAD file names, or ''."""
    try:
        with open(head, encoding="utf-8", errors="replace") as file:
            return file.read().partition("refs/heads/")[2].strip()
    except OSError:
        return ""


def _find(given: list[Any], namespace: str | None) -> dict[str, Any]:
    """This takes the slow way."""
    from pathlib import Path

    from hypnod._contract.zones import local_time_zone
    from hypnod._runtime.project import PROJECT_FILE, Project, folders_with, git_dir

    # The agent may have wandered out of its project, or into a folder that is gone.
    folders = [Path(each) for each in given if isinstance(each, str) and os.path.isdir(each)]
    in_a_project = (each for each in folders if any(folders_with(each, PROJECT_FILE, ".git")))
    folder = next(in_a_project, None) or (folders[0] if folders else Path.cwd())
    project = Project.of_agent(folder, namespace=namespace)
    root = next(folders_with(folder, ".git"), folder)
    return {
        "namespace": project.namespace,
        "also": project.also,
        "time_zone": local_time_zone(),
        "root": str(root),
        "head": str(git_dir(root) / "HEAD"),
    }


def _keep(home: str, file: str, found: dict[str, Any]) -> None:
    from contextlib import suppress

    # Without the file, each hook is only slower. A home that is not there is the daemon's to make.
    with suppress(OSError):
        if os.path.isdir(home):
            os.makedirs(folder := os.path.dirname(file), mode=0o700, exist_ok=True)
            with open(file, "w") as opened:
                json.dump(found, opened)
            for entry in os.scandir(folder):
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.unlink(entry)

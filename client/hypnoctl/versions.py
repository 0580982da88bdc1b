"""Notices a daemon that has been running since before an upgrade."""

from __future__ import annotations

from packaging.version import Version

import hypnod


def version_problems(daemon_version: str) -> list[str]:
    if Version(daemon_version) >= Version(hypnod.__version__):
        return []
    return [
        f"The daemon is hypnod {daemon_version}, older than this hypnoctl ({hypnod.__version__}). "
        "Restart it: run `hypnoctl service restart`, or stop `hypnod` and start it again."
    ]

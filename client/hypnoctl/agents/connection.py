"""A hook's two ways to the daemon: its light socket, and else the spool and gRPC."""

from __future__ import annotations

import _socket  # `socket` adds a fifth to the time of a hook.
import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CONNECT_SECONDS, _ANSWER_SECONDS = 0.05, 3


def locations(home: str | None) -> tuple[str, str]:
    """Return the home and the light socket. It repeats `Paths`, which is too slow to import."""
    socket = None if home else os.environ.get("HYPNOD_SOCKET")
    if not (home := home or os.environ.get("HYPNOD_HOME")):
        shared = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
        home = os.path.join(os.environ.get("XDG_DATA_HOME", "").strip() or shared, "hypnod")
    home = os.path.abspath(os.path.expanduser(home))
    socket = os.path.expanduser(socket or os.path.join(home, "run", "hypnod.sock"))
    return home, socket.removesuffix(".sock") + ".hook"


def call_lightly(address: str, calls: list[tuple[str, dict[str, Any]]]) -> list[dict[str, Any]]:
    """Make calls in order, and return their replies. Raises OSError unless all succeeded."""
    # Half an emoji cannot be encoded, and becomes a question mark.
    request = json.dumps(calls, ensure_ascii=False).encode(errors="replace")
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(_ANSWER_SECONDS)
        connection.connect(address)
        connection.sendall(request + b"\n")
        parts = list(iter(lambda: connection.recv(65536), b""))
    finally:
        connection.close()
    if not parts or not parts[-1].endswith(b"\n"):
        raise ConnectionError("the daemon did not answer")
    answer = json.loads(b"".join(parts))
    if "error" in answer:
        raise ConnectionError(answer["error"])
    replies: list[dict[str, Any]] = answer["replies"]
    return replies


def call_slowly(
    home: str | None, calls: list[tuple[str, dict[str, Any]]], *, is_patient: bool
) -> str:
    """Spool the steps, so that none is lost, and then ask for advice if that is among the calls."""
    import hypnod
    from hypnod._runtime.project import Project

    common = calls[-1][1]
    h = hypnod.Client(
        project=Project(common["namespace"], tuple(common.get("also", ()))),
        agent=common["agent"],
        home=home,
        timeout=_ANSWER_SECONDS,
        connect_timeout=_CONNECT_SECONDS,
    )
    for rpc, request in calls:
        if rpc == "RecordStep":
            h.later.record_step(**_arguments(request))
    if not h.paths.database.exists():  # In a container, nobody else will hand them over.
        h.flush()
    rpc, request = calls[-1]
    return h.coding.advise(**_arguments(request)) if rpc == "Advise" and is_patient else ""


def _arguments(request: dict[str, Any]) -> dict[str, Any]:
    set_by_the_client = ("namespace", "agent", "also", "time_zone")
    return {name: value for name, value in request.items() if name not in set_by_the_client}

"""One run of a hook: an event on standard input, and perhaps some context on standard output."""

from __future__ import annotations

import gc
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    import hypnod

_INPUT_BYTES = 64 * 1024 * 1024
_CONNECT_SECONDS, _ANSWER_SECONDS = 0.05, 3


def run(namespace: str | None = None, home: str | None = None) -> NoReturn:
    """Handle one event and exit 0, since 2 would block the user and 1 would nag at every step."""
    gc.disable()
    try:
        if answer := _answer(namespace, home):
            print(json.dumps(answer), flush=True)
    except BaseException as error:
        with suppress(OSError):
            print(
                f"hypnoctl hook: {type(error).__name__}: {ascii(str(error))[1:-1]}", file=sys.stderr
            )
    os._exit(0)  # An orderly end of gRPC takes as long as the work did.


def _answer(namespace: str | None, home: str | None) -> dict[str, Any] | None:
    from hypnoctl.claude_code.steps import step_of

    event = json.loads(sys.stdin.buffer.read(_INPUT_BYTES))
    if not isinstance(event, dict) or not isinstance(session := event.get("session_id"), str):
        raise ValueError("the input must be a JSON object with a session_id")
    if not session or not (step := step_of(event)):
        return None

    import hypnod

    h = _client(event, namespace, home and str(Path(home).expanduser().absolute()))
    try:
        h.later.record_step(session, **step.record)
        if not h.paths.database.exists():  # In a container, nobody else will hand it over.
            h.flush()
        text = "" if step.question is None else h.coding.advise(session, **step.question)
    except hypnod.Error as error:
        is_lost = error.reason in ("SPOOL_FULL", "STORAGE_FAILED")
        if event["hook_event_name"] != "SessionStart" and not is_lost:
            raise
        return {"systemMessage": f"hypnod: {error}"}  # Where the user sees it.
    output = {"hookEventName": event["hook_event_name"], "additionalContext": text}
    return {"hookSpecificOutput": output} if text else None


def _client(event: dict[str, Any], namespace: str | None, home: str | None) -> hypnod.Client:
    import hypnod
    from hypnod._runtime.project import find_project_file

    # The agent may have wandered out of its project, or into a folder that is gone.
    given = (event.get("cwd"), os.environ.get("CLAUDE_PROJECT_DIR"))
    folders = [
        Path(each) for each in given if each and isinstance(each, str) and Path(each).is_dir()
    ]
    if folders:
        os.chdir(next(filter(find_project_file, folders), folders[0]))
    return hypnod.Client(
        namespace,
        agent=os.environ.get("HYPNOD_AGENT") or "claude-code",
        home=home,
        timeout=_ANSWER_SECONDS,
        connect_timeout=_CONNECT_SECONDS,
    )

"""One run of a hook: an event on standard input, and perhaps some context on standard output."""

from __future__ import annotations

import gc
import json
import os
import sys

from hypnoctl.agents.connection import call_lightly, call_slowly, locations
from hypnoctl.agents.steps import NAME, QUERY, text_at
from hypnoctl.agents.workplace import branch_at, workplace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from hypnoctl.agents.steps import Event, Step

AGENTS = ("claude-code", "codex", "gemini", "opencode")

_INPUT_BYTES = 64 * 1024 * 1024
_STARTS = ("start", "compact")


def run(
    agent: str, namespace: str | None = None, home: str | None = None, *, is_wanted: bool = True
) -> NoReturn:
    """Handle one event and exit 0, since 2 would block the user and 1 would nag at every step."""
    gc.disable()
    try:
        try:
            # It is read in any case, since an agent may report a pipe that was closed on it.
            given = sys.stdin.buffer.read(_INPUT_BYTES)
            if is_wanted and (output := answer(agent, json.loads(given), namespace, home)):
                print(json.dumps(output), flush=True)
        except BaseException as error:
            report(error)
    finally:
        os._exit(0)  # An orderly end takes as long as the work did.


def report(error: BaseException) -> None:
    """Write an error to standard error, which agents keep in their own logs."""
    print(f"hypnoctl hook: {type(error).__name__}: {ascii(str(error))[1:-1]}", file=sys.stderr)


def check(home: str | None = None) -> str:
    """Return why a hook would not reach the daemon, or '' if it would."""
    _, address = locations(home)
    try:
        call_lightly(address, [("ListInjections", {"namespace": "default", "page_size": 1})])
    except OSError as error:
        return f"A hook does not reach the daemon at {address}: {error.strerror or error}."
    return ""


def answer(
    agent: str, event: object, namespace: str | None, home: str | None
) -> dict[str, Any] | None:
    """Record an event, and return the hook's output if there is anything to say."""
    if not isinstance(event, dict) or not isinstance(event.get("session_id"), str):
        raise ValueError("the input must be a JSON object with a session_id")
    if not event["session_id"]:
        return None
    folder, address = locations(home)
    adapter = __import__(f"hypnoctl.agents.{agent.replace('-', '_')}", fromlist=["steps_of"])
    try:
        place = workplace(folder, event, namespace)
        if not (steps := adapter.steps_of(event, place["root"])):
            return None
        text = _send(_calls(agent, event, steps, place), address, home and folder)
    except Exception as error:
        is_lost = getattr(error, "reason", "") in ("SPOOL_FULL", "STORAGE_FAILED")
        if event.get("hook_event_name") != "SessionStart" and not is_lost:
            raise
        return {"systemMessage": f"hypnod: {error}"}  # Where the user sees it.
    output = {"hookEventName": event["hook_event_name"], "additionalContext": text}
    return {"hookSpecificOutput": output} if text else None


def _calls(
    agent: str, event: Event, steps: list[Step], place: dict[str, Any]
) -> list[tuple[str, dict[str, Any]]]:
    session, subagent = event["session_id"], text_at(event, "agent_id")
    common = {
        "namespace": place["namespace"],
        "agent": os.environ.get("HYPNOD_AGENT") or agent,
        "session": f"{session}/{subagent}" if subagent else session,
    }
    about = {
        "branch": branch_at(place["head"])[:NAME],
        "model": text_at(event, "model")[:NAME],
        "parent": session if subagent else "",
    }
    # With its id, a step that was sent without an answer can be spooled, and still counts once.
    calls = [
        ("RecordStep", common | about | step | {"request_id": os.urandom(12).hex()})
        for step in steps
    ]
    common |= {"also": place["also"], "time_zone": place["time_zone"]}
    match steps[-1]:
        case {"step": "prompt", "text": text}:
            # In a long prompt, the question is at one end or the other.
            cut = f"{text[: QUERY // 2]}\n{text[1 - QUERY // 2 :]}"
            calls.append(("Advise", common | {"query": text if len(text) <= QUERY else cut}))
        case {"step": "failure", "error": error} as step:
            calls.append(("Advise", common | {"error": error, "shell": step.get("shell", "")}))
        case {"step": name} if name in _STARTS:
            calls.append(("Advise", common))
    return calls


def _send(calls: list[tuple[str, dict[str, Any]]], address: str, home: str | None) -> str:
    """Record the steps, and return the advice."""
    try:
        return str(call_lightly(address, calls)[-1].get("text", ""))
    except OSError as error:
        return call_slowly(home, calls, is_patient=not isinstance(error, TimeoutError))

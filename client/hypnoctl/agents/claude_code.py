"""What each of Claude Code's events means to hypnod."""

from __future__ import annotations

import re

from hypnoctl.agents import steps
from hypnoctl.agents.steps import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hypnoctl.agents.steps import Event, Step

EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


def steps_of(event: Event, root: str) -> list[Step]:
    """Return the steps that an event tells of. `root` is the top of the checkout."""
    match event.get("hook_event_name"):
        case "SessionStart":
            return steps.start(event)
        case "UserPromptSubmit":
            return steps.prompt(text_at(event, "prompt"))
        case "PostToolUseFailure" if not event.get("is_interrupt"):
            return _failure(event)
        case "PostToolUse":
            return _success(event, root)
        case "Stop":
            return _replies(event, "transcript_path")
        # One without a type is the harness's own, such as the one that compacts.
        case "SubagentStop" if text_at(event, "agent_id") and event.get("agent_type") != "":
            return [*_replies(event, "agent_transcript_path"), {"step": "end"}]
        case "PostCompact":
            return steps.summary(text_at(event, "compact_summary"))
        case "SessionEnd":
            return [{"step": "end"}]
    return []


def _failure(event: Event) -> list[Step]:
    error, tool = text_at(event, "error"), text_at(event, "tool_name")
    if command := text_at(event.get("tool_input"), "command"):
        head = re.match(r"Exit code (\d{1,3})(?:\n\s*|$)", error)
        output, status = (error[head.end() :], int(head[1])) if head else (error, 1)
        return steps.ran(command, text_at(event, "cwd"), output, status or 1)
    # An edit that did not apply tells nothing of the project.
    return [] if tool in (*EDITING_TOOLS, "Read", "Grep", "Glob") else steps.failed(error, tool)


def _success(event: Event, root: str) -> list[Step]:
    given, response = event.get("tool_input"), event.get("tool_response")
    if not isinstance(given, dict):
        return []
    if event.get("tool_name") in EDITING_TOOLS:
        edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
        before, after = (
            "\n".join(text_at(each, side) for each in edits)
            for side in ("old_string", "new_string")
        )
        return steps.edited(text_at(given, "file_path", "notebook_path"), root, before, after)
    command, folder = text_at(given, "command"), text_at(event, "cwd")
    if given.get("run_in_background") or text_at(response, "backgroundTaskId"):
        return steps.launched(command, folder)
    if isinstance(response, dict) and response.get("interrupted"):
        return []
    output = f"{text_at(response, 'stdout')}\n{text_at(response, 'stderr')}".strip()
    return steps.ran(command, folder, output, 0)


def _replies(event: Event, path: str) -> list[Step]:
    """What the agent explains between its tool calls is only in the transcript."""
    from hypnoctl.agents.transcript_tail import latest_first, texts_in

    said: list[str] = []
    for line in latest_first(text_at(event, path), '"assistant"', '"user"'):
        message = line.get("message")
        texts = texts_in(message.get("content")) if isinstance(message, dict) else []
        if line.get("type") == "user" and texts and not line.get("isMeta"):
            break
        if line.get("type") == "assistant":
            said = texts + said
    return steps.replies(text_at(event, "last_assistant_message"), said)

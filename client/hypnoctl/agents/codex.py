"""What each of Codex's events means to hypnod. Most have the shape of Claude Code's."""

from __future__ import annotations

from hypnoctl.agents import claude_code, steps
from hypnoctl.agents.steps import text_at
from hypnoctl.agents.transcript_tail import latest_first, texts_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hypnoctl.agents.steps import Event, Step

_FILE_LINES = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")


def steps_of(event: Event, root: str) -> list[Step]:
    """Return the steps that an event tells of. `root` is the top of the checkout."""
    command = text_at(event.get("tool_input"), "command")
    match event.get("hook_event_name"), event.get("tool_name"):
        case "PostToolUse", "apply_patch":
            return _patched(command, root)
        case "PostToolUse", _:
            status, folder = _outcome(event)
            output = text_at(event, "tool_response")
            return steps.ran(command, folder or text_at(event, "cwd"), output, status)
        case "Stop", _:
            return steps.replies(text_at(event, "last_assistant_message"), _said(event))
    return claude_code.steps_of(event, root)


def _outcome(event: Event) -> tuple[int | None, str]:
    """The event lacks a command's exit status and folder. The transcript may have them by now."""
    if call := text_at(event, "tool_use_id"):
        for line in latest_first(text_at(event, "transcript_path"), call):
            match line:
                case {"payload": {"item": {"id": id, "exit_code": int(status)} as item}} if (
                    id == call
                ):
                    return status, text_at(item, "cwd").removeprefix("file://")
    return None, ""


def _patched(patch: str, root: str) -> list[Step]:
    files: list[tuple[str, list[str], list[str]]] = []
    for line in patch.splitlines():
        if line.startswith(_FILE_LINES):
            files.append((line.partition(": ")[2], [], []))
        elif files and line.startswith(("-", "+")):
            _, removed, added = files[-1]
            (removed if line[0] == "-" else added).append(line[1:])
    return [
        step
        for file, removed, added in files
        for step in steps.edited(file, root, "\n".join(removed), "\n".join(added))
    ]


def _said(event: Event) -> list[str]:
    said: list[str] = []
    for line in latest_first(text_at(event, "transcript_path"), '"role"'):
        match line:
            case {"type": "response_item", "payload": {"role": "user"}}:
                break
            case {"type": "response_item", "payload": {"role": "assistant", "content": content}}:
                said = texts_in(content) + said
    return said

"""What each of Gemini CLI's events means to hypnod."""

from __future__ import annotations

import re

from hypnoctl.agents import steps
from hypnoctl.agents.steps import text_at
from hypnoctl.agents.transcript_tail import latest_first, texts_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hypnoctl.agents.steps import Event, Step

# The lines that Gemini CLI puts around a command's output.
_WRAPPING = (
    r"(?m)^(?:</?untrusted_context>$|Output: (?:\(empty\)$)?"
    r"|(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*$)"
)


def steps_of(event: Event, root: str) -> list[Step]:
    """Return the steps that an event tells of. `root` is the top of the checkout."""
    given, response = event.get("tool_input"), event.get("tool_response")
    has_failed = isinstance(response, dict) and bool(response.get("error"))
    match event.get("hook_event_name"), event.get("tool_name"):
        case "SessionStart", _:
            return steps.start(event)
        case "BeforeAgent", _:
            return steps.prompt(text_at(event, "prompt"))
        case "AfterTool", "run_shell_command" if isinstance(given, dict):
            return _ran(given, text_at(event, "cwd"), text_at(response, "llmContent"), has_failed)
        case "AfterTool", "write_file" | "replace" if not has_failed:
            before, after = text_at(given, "old_string"), text_at(given, "new_string")
            return steps.edited(text_at(given, "file_path"), root, before, after)
        case "AfterAgent", _:
            return _replies(event)
        case "SessionEnd", _:
            return [{"step": "end"}]
    return []


def _replies(event: Event) -> list[Step]:
    """The event joins all that was said in the turn. The transcript parts it, and has the model."""
    rest = text_at(event, "prompt_response").replace("[no response text]", "").strip()
    said: dict[str, str] = {}
    model = ""
    for line in latest_first(text_at(event, "transcript_path"), '"gemini"', '"user"'):
        if line.get("type") == "user" and texts_in(line.get("content")):
            break
        if line.get("type") == "gemini":  # A message is written again whenever it changes.
            said.setdefault(text_at(line, "id"), text_at(line, "content"))
            model = model or text_at(line, "model")[: steps.NAME]
    earlier = []
    for text in reversed(said.values()):
        if text and text != rest and rest.startswith(text):
            earlier.append(text)
            rest = rest.removeprefix(text).strip()
    return [step | {"model": model} for step in steps.replies(rest, earlier)]


def _ran(given: Event, cwd: str, report: str, has_failed: bool) -> list[Step]:
    command, folder = text_at(given, "command"), text_at(given, "dir_path") or cwd
    if given.get("is_background"):
        return steps.launched(command, folder)
    status = re.search(r"(?m)^Exit Code: (-?\d{1,9})$", report)
    if not status and (has_failed or not re.search(r"(?m)^Output: ", report)):
        return []  # It was refused or cancelled.
    output = re.sub(_WRAPPING, "", report).strip()
    return steps.ran(command, folder, output, int(status[1]) if status else 0)

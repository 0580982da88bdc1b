"""What the events of hypnod's OpenCode plugin mean. They have the shape of Claude Code's."""

from __future__ import annotations

from hypnoctl.agents import claude_code, steps
from hypnoctl.agents.steps import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hypnoctl.agents.steps import Event, Step


def steps_of(event: Event, root: str) -> list[Step]:
    """Return the steps that an event tells of. `root` is the top of the checkout."""
    match event:
        case {
            "hook_event_name": "PostToolUse",
            "tool_response": {"exit_code": int(status)} as result,
        }:
            command = text_at(event.get("tool_input"), "command")
            return steps.ran(command, text_at(event, "cwd"), text_at(result, "stdout"), status)
        case {"hook_event_name": "Stop" | "SubagentStop" as name, "messages": [*said]}:
            *earlier, last = [each.strip() for each in said if isinstance(each, str)] or [""]
            return steps.replies(last, earlier) + ([] if name == "Stop" else [{"step": "end"}])
    return claude_code.steps_of(event, root)

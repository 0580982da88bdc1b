"""Claude Code's hook after a tool call, as a tool that is not listed, so that no model sees it.

The server is running anyway. A new process would take longer than most tool calls do.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

NAME = "hook"
# Claude Code fills each in as a string: an object as JSON, and one that the event lacks as "".
_OBJECTS = ("tool_input", "tool_response")
FIELDS = ("session_id", "agent_id", "cwd", "model", "tool_name", *_OBJECTS)


def call(arguments: Mapping[str, Any], namespace: str | None, home: str | None) -> str:
    """Handle the event, and return what the hook as a command would print."""
    from hypnoctl.agents import hook

    event = {name: arguments[name] for name in FIELDS if arguments.get(name)}
    try:
        event |= {name: json.loads(event[name]) for name in _OBJECTS if name in event}
        event["hook_event_name"] = "PostToolUse"
        output = hook.answer("claude-code", event, namespace, home)
    except Exception as error:  # As an error of the tool, it would be shown at every step.
        hook.report(error)
        return ""
    return json.dumps(output) if output else ""

"""The steps that all coding agents have in common, as the daemon's RecordStep takes them."""

from __future__ import annotations

import os
import re

from hypnoctl.agents import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Event = dict[str, Any]
    Step = dict[str, Any]

# In characters, of which one may take four bytes, so that each stays within the daemon's limit.
TEXT, QUERY, OUTPUT, NAME = 256 * 1024, 4 * 1024, 1024 * 1024, 120
_TIMED_OUT, _SIGNALLED = 124, 128

# After any of these, the exit status is no longer that of the command before it.
_HIDES_THE_STATUS = r"\||[;\n]\s*(?:echo|true|exit 0|cat|tail|head|grep)\b"
_FAILED = (
    r"(?m)^(?:Traceback \(most|FAILED\b|FAIL\b|--- FAIL|E {3}|not ok \d|panic:|fatal:|npm ERR!"
    r"|npm error|(?:error|ERROR|Error)(?:\[\w+\])?:|make(?:\[\d+\])?: \*\*\*"
    r"|[\w.]{0,80}(?:Error|Exception)(?: \[\w+\])?:)"
    r"|\b[1-9]\d{0,5} (?:failed|failing|errors?\b)|: (?:fatal )?error\b|\berror TS\d"
    r"|: (?:command )?not found$|: No such file or directory$|: Permission denied$|BUILD FAIL"
)
_SOUNDS_BAD = r"(?i)(?<!\b0 )(?<!no )\b(?:errors?|fail(?:ed|ures?)?|cannot|not found)\b(?!:? 0)"
_NO_MESSAGE = r"(?i)(?:(?:command .{0,30})?(?:exit|status) code:? \d+)?"


def text_at(fields: object, *names: str) -> str:
    """Return the first of the named fields that is text, or ''."""
    values = (fields.get(name) for name in names) if isinstance(fields, dict) else ()
    return next((value.strip() for value in values if isinstance(value, str)), "")


def start(event: Event) -> list[Step]:
    """A session starts, or starts again with an emptied context."""
    return [{"step": "compact" if event.get("source") in ("compact", "clear") else "start"}]


def prompt(given: str) -> list[Step]:
    text = words.typed_in(given[:TEXT])
    return [{"step": "prompt", "text": text}] if text else []


def replies(last: str, earlier: list[str] | None = None) -> list[Step]:
    """The end of a turn: what the agent concluded on the way, and its last words."""
    kept = [each for each in earlier or [] if each != last and words.is_conclusion(each[:TEXT])]
    return [{"step": "reply", "text": each[:TEXT]} for each in (*kept, last) if each]


def summary(text: str) -> list[Step]:
    """What the agent wrote down for itself when its context was compacted."""
    text = text.rpartition("<summary>")[2].partition("</summary>")[0].strip()
    return [{"step": "summary", "text": text[:TEXT]}] if text else []


def ran(command: str, folder: str, output: str, status: int | None) -> list[Step]:
    """A shell command has ended. Its `status` is None if the agent does not tell it."""
    if not command:
        return []
    step = {"shell": command[:QUERY], "folder": folder[-QUERY:]}
    if len(output) > OUTPUT:
        output = f"{output[: OUTPUT // 2]}\n{output[-OUTPUT // 2 :]}"
    is_trusted = status is not None and not re.search(_HIDES_THE_STATUS, command)
    if status or (not is_trusted and re.search(_FAILED, output)):
        if re.fullmatch(_NO_MESSAGE, output):  # Or all silent failures would be one lesson.
            output = f"{command[:QUERY]} failed: {output or f'Exit code {status}'}"
        # Any other status is left out, so that the error is the same one behind a pipe.
        elif status and (status == _TIMED_OUT or status > _SIGNALLED):
            output += f"\nExit code {status}"
        return [{"step": "failure", "error": output, **step}]
    if not is_trusted and re.search(_SOUNDS_BAD, output):
        return []
    return [{"step": "success", **step}]


def launched(command: str, folder: str) -> list[Step]:
    """A shell command goes on in the background, so nobody knows yet whether it passes."""
    step = {"step": "launch", "shell": command[:QUERY], "folder": folder[-QUERY:]}
    return [step] if command else []


def edited(file: str, root: str, before: str = "", after: str = "") -> list[Step]:
    """A file was changed. It is named from `root`, so a fix reads the same in another checkout."""
    if not file:
        return []
    name = file.removeprefix(root.rstrip(os.sep) + os.sep)[:1000]
    return [{"step": "edit", "files": [name], "before": before[:TEXT], "after": after[:TEXT]}]


def failed(error: str, tool: str) -> list[Step]:
    """A tool other than the shell has failed."""
    if re.fullmatch(_NO_MESSAGE, error):
        return []
    return [{"step": "failure", "command": tool[:NAME], "error": error[:OUTPUT]}]

"""What each of Claude Code's events means to hypnod."""

from __future__ import annotations

import json
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hypnod._contract import limits

EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")

# A character may take four bytes.
_TEXT, _QUERY, _ERROR = limits.TEXT_BYTES // 4, limits.QUERY_BYTES // 4, limits.OUTPUT_BYTES // 8
_SNIPPET = 120
_MOVES = r"""^(?:cd ("[^"]*"|'[^']*'|\S+?) ?(?:&&|;) ?)+"""
# With this, the exit status is no longer the command's.
_TRIMS = r" ?\| ?(?:tail|head)\b[^|;&]*$"
_SOUNDS_BAD = r"(?i)(?<!\b0 )(?<!no )(?:error|\bfail|traceback|panic|not found)"
_HOLDS_SECRETS = r"(?i)(?:^|/)\.env|\.(?:pem|key|netrc|pgpass|npmrc|pypirc)$|credential|secret"
_ONLY_LOOKS = (
    r"(?:cat|cd|diff|echo|find|grep|head|less|ls|pwd|rg|sed -n|sort|stat|tail|tree|wc|which"
    r"|git (?:blame|diff|grep|log|show|status)|pip3? (?:list|show|"
    r"freeze))(?: (?!.*-(?:delete|exec))[^>]*)?"
)


class HookCalls(NamedTuple):
    """The calls to the daemon that one of Claude Code's events leads to."""

    # The arguments of `record_step`, and of `advise` if there may be something to say.
    record: dict[str, Any]
    question: dict[str, Any] | None = None


def step_of(event: dict[str, Any]) -> HookCalls | None:
    """Return the calls to make for an event, or None if it is of no interest."""
    match event.get("hook_event_name"):
        case "SessionStart":
            step = "compact" if event.get("source") in ("compact", "clear") else "start"
            about = {"branch": _branch(_text(event, "cwd")), "model": _text(event, "model")[:100]}
            return HookCalls({"step": step, **about}, {})
        case "UserPromptSubmit" if prompt := _text(event, "prompt"):
            return HookCalls({"step": "prompt", "text": prompt[:_TEXT]}, {"query": prompt[:_QUERY]})
        case "PostToolUseFailure" if not event.get("is_interrupt"):
            return _failure(event)
        case "PostToolUse":
            return _success(event)
        case "Stop" if reply := _text(event, "last_assistant_message"):
            return HookCalls({"step": "reply", "text": reply[:_TEXT]})
        case "SessionEnd":
            return HookCalls({"step": "end"})
    return None


def _text(fields: Any, *names: str) -> str:
    values = (fields.get(name) for name in names) if isinstance(fields, dict) else ()
    return next((value.strip() for value in values if isinstance(value, str)), "")


def _as_typed(event: dict[str, Any]) -> str:
    return " ".join(_text(event.get("tool_input"), "command")[:_QUERY].split())


def _command(event: dict[str, Any]) -> str:
    """Return the event's shell command, without what an agent varies from run to run."""
    command = _as_typed(event)
    return re.sub(f"{_MOVES}| 2>&1|{_TRIMS}", "", command)


def _identity(event: dict[str, Any]) -> str:
    """Hash a tool call with only its folder's last name: `cwd` may be before or after a `cd`."""
    moves = re.match(_MOVES, _as_typed(event))
    folder = Path(_text(event, "cwd"), moves[1].strip("\"'") if moves else "").name
    given = [folder, _command(event) or [event.get("tool_name"), event.get("tool_input")]]
    return f"{zlib.crc32(json.dumps(given, sort_keys=True).encode()):x}"


def _only_looks(command: str) -> bool:
    parts = re.split(r"\|\||&&|[|;]", re.sub(r"\"[^\"]*\"|'[^']*'|2> ?/dev/null", "", command))
    return all(re.fullmatch(_ONLY_LOOKS, part.strip()) for part in parts)


def _failure(event: dict[str, Any]) -> HookCalls | None:
    error, command = _text(event, "error"), _command(event)
    if len(error) > _ERROR:
        error = f"{error[: _ERROR // 2]}\n{error[-_ERROR // 2 :]}"
    if re.fullmatch(r"(?i)(?:(?:command .{0,30})?(?:exit|status) code:? \d+)?", error):
        if not command or _only_looks(command):
            return None  # A search that found nothing.
        error = f"{command} failed: {error}"  # Or all silent failures would be one lesson.
    return HookCalls(
        {"step": "failure", "command": _identity(event), "error": error}, {"error": error}
    )


def _may_have_failed(event: dict[str, Any]) -> bool:
    given = event.get("tool_input")
    if isinstance(given, dict) and given.get("run_in_background"):
        return True
    response = event.get("tool_response")
    output = f"{_text(response, 'stdout')}\n{_text(response, 'stderr')}"
    return bool(re.search(_TRIMS, _as_typed(event)) and re.search(_SOUNDS_BAD, output))


def _success(event: dict[str, Any]) -> HookCalls | None:
    if _may_have_failed(event):
        return None
    record: dict[str, Any] = {"step": "success", "command": _identity(event)}
    tool, given, command = event.get("tool_name"), event.get("tool_input"), _command(event)
    if tool in EDITING_TOOLS and (file := _text(given, "file_path", "notebook_path")[:1000]):
        with suppress(ValueError):  # So that the fix reads the same in another checkout.
            file = str(Path(file).relative_to(_text(event, "cwd")))
        old, new = _change(_text(given, "old_string"), _text(given, "new_string"))
        change = (
            f": `{old}` to `{new}`" if (old or new) and not re.search(_HOLDS_SECRETS, file) else ""
        )
        verb = "Wrote" if tool == "Write" else "Edited"
        record |= {"description": f"{verb} {file}{change}", "files": [file]}
    elif command and not _only_looks(command):
        record["description"] = f"Ran `{command[: limits.REMARK_BYTES // 8]}`"
    return HookCalls(record)


def _change(old: str, new: str) -> tuple[str, str]:
    """Return the lines that an edit changed, redacted first: half a secret is not found."""
    from hypnod._contract.redaction import Redactor

    before, after = (Redactor().text(each[:_TEXT]).splitlines() for each in (old, new))

    def only_in(these: list[str], those: set[str]) -> str:
        return " ".join(line.strip() for line in these if line not in those)[:_SNIPPET]

    return only_in(before, set(after)), only_in(after, set(before))


def _branch(cwd: str) -> str:
    """Return the git branch, read from the files: starting git would double the hook's time."""
    from hypnod._runtime.project import folders_with, git_dir

    with suppress(OSError, ValueError):
        for folder in folders_with(Path(cwd), ".git"):
            if (head := git_dir(folder) / "HEAD").is_file():
                return head.read_text().partition("refs/heads/")[2].strip()[:120]
    return ""

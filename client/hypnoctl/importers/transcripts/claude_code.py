"""Claude Code's transcripts: JSON Lines, one file for each session and each subagent."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hypnoctl.importers.transcripts.json_files import Fields, array, get, lines, string, text_of
from hypnoctl.importers.transcripts.transcript import ASSISTANT, USER, Reading, Transcript

NAME = "claude-code"

# The types of line that give a title, each with its field. The best comes first.
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>")


def projects() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"


def find() -> list[Path]:
    return sorted(
        [*projects().glob("*/*.jsonl"), *projects().glob("*/*/subagents/**/agent-*.jsonl")]
    )


def recognises(line: Fields) -> bool:
    return line.keys() >= {"sessionId", "uuid", "type"} and isinstance(line.get("message"), dict)


def read(reading: Reading) -> Iterator[Transcript]:
    # Older versions kept subagents, and the session that was resumed, in the same file.
    found: dict[str, Transcript] = {}
    titles: dict[str, str] = {}
    for line in lines(reading):
        kind, session = string(line, "type"), string(line, "sessionId")
        if kind in _TITLES:
            titles[kind] = string(line, _TITLES[kind])
        elif session and kind in (USER, ASSISTANT, "attachment") and not _is_a_copy(line, reading):
            parent = session if line.get("isSidechain") else ""
            id = f"{session}/{string(line, 'agentId') or 'subagent'}" if parent else session
            transcript = found.setdefault(id, Transcript(id, parent=parent))
            transcript.folder = transcript.folder or string(line, "cwd")
            if (branch := string(line, "gitBranch")) not in ("", "HEAD"):
                transcript.branch = branch
            _take(transcript, kind, line)
    title = next(filter(None, map(titles.get, _TITLES)), "")
    for transcript in found.values():
        transcript.title = "" if transcript.parent else title
        yield transcript


def _is_a_copy(line: Fields, reading: Reading) -> bool:
    """A fork starts with the lines of its original, which are taken from there."""
    original = string(line, "forkedFrom", "sessionId")
    return bool(original) and os.access(reading.path.parent / f"{original}.jsonl", os.R_OK)


def _take(transcript: Transcript, kind: str, line: Fields) -> None:
    content, time = get(line, "message", "content"), line.get("timestamp")
    blocks = {string(block, "type") for block in array(content)}
    is_said = not any(map(line.get, _NOT_SAID))
    if kind == "attachment":
        # What is typed while the agent works is only here.
        given = line.get("attachment")
        is_typed = string(given, "commandMode") == "prompt" and not get(given, "isMeta")
        if string(given, "type") == "queued_command" and is_typed and _is_by_a_person(given):
            transcript.add(USER, text_of(get(given, "prompt")), time)
    elif kind == ASSISTANT:
        if is_said and (model := string(line, "message", "model")) != "<synthetic>":
            transcript.model = model or transcript.model
            transcript.add(ASSISTANT, text_of(content), time)
            if "tool_use" in blocks:
                transcript.note_tool_call()
    elif "tool_result" not in blocks:
        transcript.note_new_turn()
        if is_said and _is_by_a_person(line):
            transcript.add(USER, _as_typed(text_of(content)), time)


def _is_by_a_person(line: object) -> bool:
    return string(line, "origin", "kind") in ("", "human")


def _as_typed(text: str) -> str:
    """Turn the markup of a slash command back into what its hook was given."""
    if text.startswith("<command-name>"):
        return ""  # One of Claude Code's own, such as /model, which the agent never answers.
    if text.startswith("<command-message>") and (name := _COMMAND.search(text)):
        return f"{name[1]} {text.partition('<command-args>')[2].partition('</command-args>')[0]}"
    return text

"""Codex's rollouts: JSON Lines, one file for each thread."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from hypnoctl.importers.transcripts.json_files import Fields, get, lines, string, text_of
from hypnoctl.importers.transcripts.transcript import ASSISTANT, USER, Reading, Transcript

NAME = "codex"

_FOLDERS = ("sessions", "archived_sessions")


def find() -> list[Path]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return sorted(file for name in _FOLDERS for file in (home / name).glob("**/rollout-*.jsonl"))


def recognises(line: Fields) -> bool:
    return line.get("type") == "session_meta" and "payload" in line


def read(reading: Reading) -> Iterator[Transcript]:
    transcript = None
    for line in lines(reading):
        if transcript:
            _take(transcript, line)
        elif recognises(line):
            if not (transcript := _started(line["payload"])):
                return
            transcript.title = _titles(reading.path).get(transcript.session, "")
    if transcript:
        yield transcript
    elif reading.path.stat().st_size:
        reading.bad("sessions", "line 1", "It has no session_meta line to say whose it is.")


def _started(meta: object) -> Transcript | None:
    """Return None for a thread that Codex runs for itself, such as one that reviews approvals."""
    id, subagent = string(meta, "id"), get(meta, "source", "subagent")
    parent = string(subagent, "thread_spawn", "parent_thread_id")
    if subagent and not parent:
        return None
    if parent and (root := string(meta, "session_id")) not in ("", id):
        parent = root
    return Transcript(
        f"{parent}/{id}" if parent else id,
        folder=string(meta, "cwd"),
        parent=parent,
        branch=string(meta, "git", "branch"),
    )


def _take(transcript: Transcript, line: Fields) -> None:
    """The model's input has Codex's own text under the role user. Only events show the person's."""
    payload, time = line.get("payload"), line.get("timestamp")
    match string(line, "type"), string(payload, "type"):
        case "turn_context", _:
            transcript.model = string(payload, "model") or transcript.model
        case "event_msg", "task_complete":
            transcript.note_new_turn()
        case "event_msg", "user_message":
            transcript.add(USER, string(payload, "message"), time)
        case "event_msg", "item_completed" if get(payload, "item", "type") == "UserMessage":
            transcript.add(USER, text_of(get(payload, "item", "content")), time)
        case "response_item", "message" if get(payload, "role") == ASSISTANT:
            transcript.add(ASSISTANT, text_of(get(payload, "content")), time)
            if get(payload, "phase") == "commentary":
                transcript.note_tool_call()
        case "response_item", kind if kind.endswith("_call"):
            transcript.note_tool_call()


def _titles(rollout: Path) -> dict[str, str]:
    home = next((each.parent for each in rollout.parents if each.name in _FOLDERS), None)
    index = home / "session_index.jsonl" if home else None
    return _read_index(index, index.stat().st_mtime_ns) if index and index.is_file() else {}


@lru_cache(maxsize=1)
def _read_index(index: Path, modified: int) -> dict[str, str]:
    # Without its title, a session goes by its first prompt, so a bad line here loses nothing.
    quietly = Reading(index, None, lambda item: None, lambda share: None)
    return {string(line, "id"): string(line, "thread_name") for line in lines(quietly)}

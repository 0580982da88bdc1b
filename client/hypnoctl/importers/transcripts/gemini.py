"""Gemini CLI's chats: a log of changes in JSON Lines, or in older versions one JSON document."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hypnoctl.importers.transcripts import json_files
from hypnoctl.importers.transcripts.json_files import Fields, array, get, string, text_of
from hypnoctl.importers.transcripts.transcript import ASSISTANT, USER, Reading, Transcript

NAME = "gemini"

_PASTED_FILES = "--- Content from referenced files ---"
_NOTICES = ("<state_snapshot>", "System: ")


def find() -> list[Path]:
    projects = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "tmp"
    logs = {*projects.glob("*/chats/session-*.jsonl"), *projects.glob("*/chats/*/*.jsonl")}
    # Resuming an older chat copies all of it into a log.
    older = projects.glob("*/chats/session-*.json")
    return sorted(logs | {file for file in older if file.with_suffix(".jsonl") not in logs})


def recognises(first: Fields) -> bool:
    return first.keys() >= {"sessionId", "projectHash"}


def read(reading: Reading) -> Iterator[Transcript]:
    with json_files.opened(reading.path, reading.encoding) as file:
        is_document = file.readline(100).strip("\ufeff \n") == "{"
    about, messages = _replayed((json_files.items if is_document else json_files.lines)(reading))
    if not about and not messages:
        return
    parent = reading.path.parent.name if about.get("kind") == "subagent" else ""
    id = string(about, "sessionId")
    transcript = Transcript(
        f"{parent}/{id}" if parent else id,
        folder=_folder(reading.path, string(about, "projectHash")),
        parent=parent,
        title=string(about, "summary"),
    )
    for message in messages:
        time = message.get("timestamp")
        if message.get("type") == "gemini":
            transcript.model = string(message, "model") or transcript.model
            transcript.add(ASSISTANT, _text(message), time)
            if message.get("toolCalls"):
                transcript.note_tool_call()
        elif message.get("type") == USER and not _text(message).startswith(_NOTICES):
            transcript.add(USER, _text(message).partition(_PASTED_FILES)[0], time)
    yield transcript


def _text(message: Any) -> str:
    return text_of(get(message, "displayContent") or get(message, "content"))


def _replayed(changes: Iterator[Any]) -> tuple[Fields, list[Fields]]:
    about: Fields = {}
    messages: dict[str, Fields] = {}
    for change in (each for each in changes if isinstance(each, dict)):
        if "$rewindTo" in change:
            while string(change, "$rewindTo") in messages:
                messages.popitem()
        elif patch := change.get("$patch"):
            for update in (patch, *array(patch, "updates")):
                if (id := string(update, "id")) in messages:
                    messages[id] |= _without_results(update)
            for id in array(patch, "removeIds"):
                messages.pop(str(id), None)
        elif id := string(change, "id"):
            messages[id] = _without_results(change)
        elif isinstance(fields := change.get("$set", change), dict):
            # After a compression this is a shortened history. What came before was still said.
            listed = array(fields, "messages")
            known = set(map(_text, messages.values())) if listed else set()
            for each in listed:
                if (id := string(each, "id")) and _text(each) not in known:
                    messages[id] = _without_results(each)
            about |= fields
    return about, list(messages.values())


def _without_results(message: Fields) -> Fields:
    """Tools' output is most of a chat, and need not be held while the rest is read."""
    shrunk = {
        "toolCalls": bool(message.get("toolCalls")),
        "content": text_of(message.get("content")),
    }
    return {name: shrunk.get(name, value) for name, value in message.items()}


def _folder(chat: Path, digest: str) -> str:
    """A chat has only a hash of its project's folder. The name stands beside it, or in a list."""
    own = next((each.parent for each in chat.absolute().parents if each.name == "chats"), None)
    if not own:
        return ""
    with suppress(OSError, ValueError):
        return (own / ".project_root").read_text(encoding="utf-8-sig").strip()
    with suppress(OSError, ValueError, TypeError):
        for folder in get(
            json.loads((own.parent.parent / "projects.json").read_bytes()), "projects"
        ):
            if hashlib.sha256(os.fsencode(folder)).hexdigest() == digest:
                return str(folder)
    return ""

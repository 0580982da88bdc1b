"""Finds the coding agents' transcripts, and tells whose a file is from its contents."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hypnoctl.importers.database import MAGIC
from hypnoctl.importers.text_files import Unreadable
from hypnoctl.importers.transcripts import chats, claude_code, codex, gemini, json_files, opencode
from hypnoctl.importers.transcripts.transcript import Reading, Transcript
from hypnod._contract import limits

# Parsing costs more than searching, and most files that are imported have none of these fields.
_TELLING = ('"sessionId"', '"session_meta"', '"mapping"', '"chat_messages"')
# Claude Code writes lines of its own before the first message.
_FIRST_LINES = 200


class TranscriptFile(NamedTuple):
    """A file of conversations, with the name of the agent that held them and its reader."""

    path: Path
    agent: str
    read: Callable[[Reading], Iterator[Transcript]]


def of_agents() -> list[TranscriptFile]:
    return [
        TranscriptFile(path, agent.NAME, agent.read)
        for agent in (claude_code, codex, gemini, opencode)
        for path in agent.find()
        if path.is_file()
    ]


def identify(path: Path, encoding: str | None) -> TranscriptFile | None:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) == MAGIC:
            is_opencode = opencode.recognises(path)
            return TranscriptFile(path, opencode.NAME, opencode.read) if is_opencode else None
    quietly = Reading(path, encoding, lambda item: None, lambda share: None)
    with suppress(Unreadable, UnicodeError):
        with json_files.opened(path, encoding) as text:
            start = text.read(limits.MIB)
        if not any(field in start for field in _TELLING):
            return None
        with suppress(Unreadable):
            first = next(json_files.items(quietly), None)
            if chats.is_chatgpt(first):
                return TranscriptFile(path, "chatgpt", chats.read)
            if chats.is_claude(first):
                return TranscriptFile(path, "claude", chats.read)
            if isinstance(first, dict) and gemini.recognises(first):
                return TranscriptFile(path, gemini.NAME, gemini.read)
        for _, line in zip(range(_FIRST_LINES), json_files.lines(quietly), strict=False):
            for agent in (claude_code, codex):
                if agent.recognises(line):
                    return TranscriptFile(path, agent.NAME, agent.read)
    return None

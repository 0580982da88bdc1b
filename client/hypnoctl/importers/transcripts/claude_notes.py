"""The notes that Claude Code keeps for itself, in a folder `memory` beside a project's sessions."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hypnoctl.importers import markdown
from hypnoctl.importers.target import Item, Target, encode
from hypnoctl.importers.text_files import TextFile, Unreadable
from hypnoctl.importers.transcripts import claude_code, json_files
from hypnoctl.importers.transcripts.transcript import Reading

_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---\n", re.DOTALL)
_NAME = re.compile(r"^name: *(.+)", re.MULTILINE)
_POINTER = re.compile(r"\[[^\]\n]*\]\(([^):\n]+\.md)\)[^\n]*")


def find() -> list[Path]:
    return sorted(filter(Path.is_file, claude_code.projects().glob("*/memory/*.md")))


def folder_of(note: Path) -> str:
    """Return the folder that a note is about, or ''. Its own has only a flattened name of that."""
    own = note.parent.parent
    for path in own.glob("*.jsonl"):
        with suppress(OSError, Unreadable):
            lines = json_files.lines(Reading(path, None, lambda item: None, lambda share: None))
            if folder := next(filter(None, (json_files.string(each, "cwd") for each in lines)), ""):
                return folder
    return str(next(_flattened_to(own.name, Path("/")), ""))  # Claude Code deletes old sessions.


def _flattened_to(name: str, start: Path) -> Iterator[Path]:
    with suppress(OSError):
        for folder in sorted(start.iterdir()):
            flat = re.sub("[^A-Za-z0-9]", "-", str(folder))
            if f"{name}-".startswith(f"{flat}-") and folder.is_dir():
                yield from [folder] if flat == name else _flattened_to(name, folder)


def read(note: Path, target: Target) -> Iterator[Item]:
    """A file with front matter is one note, whose reasons belong with it. Others hold many."""
    file = TextFile(note)
    if not (front := _FRONT_MATTER.match(document := file.whole())):
        for item in markdown.read(file, target):
            pointer = item.lines and _POINTER.fullmatch(json.loads(item.lines[0])["text"])
            if not (pointer and note.parent / pointer[1] in note.parent.iterdir()):
                yield item
    elif text := document[front.end() :].strip():
        name = _NAME.search(front[1])
        record = {
            "record": "memory_statement",
            "id": target.id(claude_code.NAME, note.parent.parent.name, note.name),
            "text": text,
            "section": " ".join((name[1] if name else note.stem).strip("\"' ").split())[:120],
            "at": note.stat().st_mtime_ns // 1000,
        }
        yield Item("notes", "line 1", [encode(record)])

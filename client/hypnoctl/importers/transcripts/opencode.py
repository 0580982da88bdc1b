"""OpenCode's database. Only three tables are read, and it is never copied: others hold secrets."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

from hypnoctl.importers.text_files import Unreadable, decode_line
from hypnoctl.importers.transcripts.json_files import get, string
from hypnoctl.importers.transcripts.transcript import ASSISTANT, USER, Reading, Transcript

NAME = "opencode"

_FILE = "opencode.db"
_SESSIONS = "SELECT id, parent_id, directory, title FROM session ORDER BY time_created"
_PARTS = (
    "SELECT m.id, m.time_created, CAST(m.data AS TEXT), CAST(p.data AS TEXT) FROM message m "
    "JOIN part p ON p.message_id = m.id WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id"
)
_UNTITLED = ("New session - ", "Child session - ")


def find() -> list[Path]:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return list(data.glob(f"opencode/{_FILE}"))


def recognises(database: Path) -> bool:
    try:
        with _opened(database, with_log=False) as connection:
            connection.execute(f"{_SESSIONS} LIMIT 0")
            connection.execute(f"{_PARTS} LIMIT 0", ("",))
    except sqlite3.Error:
        return database.name == _FILE  # A young one has even its tables only in its log.
    return True


def _opened(database: Path, *, with_log: bool) -> closing[sqlite3.Connection]:
    """Without a log, SQLite would make one, even for a reader, unless the file is immutable."""
    path = database.resolve()
    how = "mode=ro" if with_log and Path(f"{path}-wal").exists() else "immutable=1"
    connection = sqlite3.connect(f"{path.as_uri()}?{how}", uri=True)
    connection.text_factory = lambda raw: raw.decode(errors="replace")
    return closing(connection)


def read(reading: Reading) -> Iterator[Transcript]:
    try:
        with _opened(reading.path, with_log=True) as connection:
            sessions = connection.execute(_SESSIONS).fetchall()
            for number, row in enumerate(sessions):
                id, parent, folder, title = (str(each or "") for each in row)
                transcript = Transcript(
                    f"{parent}/{id}" if parent else id,
                    folder=folder,
                    parent=parent,
                    title="" if title.startswith(_UNTITLED) else title,
                )
                rows = connection.execute(_PARTS, (id,))
                for (name, time, data), its in groupby(rows, key=lambda each: each[:3]):
                    message, *parts = (decode_line(d or "") for d in (data, *(p[3] for p in its)))
                    if not all(isinstance(each, dict) for each in (message, *parts)):
                        reading.bad("messages", f"message {name}", "Part of it is not valid JSON.")
                    _take(transcript, message, parts, time)
                reading.progress(number / len(sessions))
                yield transcript
    except sqlite3.Error as error:
        raise Unreadable(f"SQLite cannot read it as OpenCode's: {error}.") from None


def _take(transcript: Transcript, message: object, parts: list[object], time: object) -> None:
    text = "\n".join(
        string(part, "text")
        for part in parts
        if get(part, "type") == "text" and not (get(part, "synthetic") or get(part, "ignored"))
    )
    if get(message, "role") == USER:
        transcript.note_new_turn()
        transcript.add(USER, text, time)
    elif get(message, "role") == ASSISTANT and get(message, "summary") is not True:
        transcript.model = string(message, "modelID") or transcript.model
        transcript.add(ASSISTANT, text, time)
        if any(get(part, "type") == "tool" for part in parts):
            transcript.note_tool_call()

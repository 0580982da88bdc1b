"""Memories as other tools' files state them: new, imported before, or edited since."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from hypnod._contract.redaction import REDACTED, Redactor
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Adjusted, Record, Records
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.drafts import Draft
from hypnod_daemon.subjects.memory.export import MEMORY
from hypnod_daemon.subjects.memory.writing import Writing

# Rows of different files that go by one id get ids that share this many characters.
_STEM = 16
_OWN = {"origin": f.NAME, "edited_at": f.TIME.optional}
_DESCRIBED = ("kind", "tags", "metadata", "author", "session", "section")


@dataclass(kw_only=True)
class MemoryStatements(Records):
    """A memory's record with two more fields.

    `origin` names the file within which alone its id tells it from other rows. `edited_at` is when
    its source last changed it.
    """

    writing: Writing

    def prepare(self, record: Any, redactor: Redactor) -> Record:
        own = {name: record.pop(name, None) for name in _OWN}
        row = MEMORY.prepare(record, redactor) | f.load_all(_OWN, own, redactor)
        return row | {"redactor": redactor}

    def exists(self, view: View, row: Record) -> bool:
        return any(
            _says_the_same(version, row)
            # An edit may go back to an earlier text.
            and not (version.until and row["edited_at"] and version.until <= row["edited_at"])
            for memory in _namesakes(view, row)
            for version in list(rows.history(view, memory.seq))  # Or its statement stays open.
        )

    def add(self, tx: Transaction, row: Record) -> Adjusted | None:
        id = row["id"][:_STEM] + row["origin"] if row["origin"] else row["id"]
        namesakes = _namesakes(tx, row)
        is_sole = len(namesakes) == 1 and not row["origin"]
        stated_at = max(row["at"], row["edited_at"] or row["at"])
        earlier = next((each for each in namesakes if is_sole or each.id == id), None)
        if earlier is None:
            MEMORY.add(tx, row | {"id": id, "confirmed_at": stated_at})
            return None
        # Only a time that came from the source can show that this export is the older one.
        is_older = stated_at < earlier.confirmed_at != earlier.recorded_at
        is_dated = is_older or stated_at > earlier.confirmed_at
        draft = Draft(
            row["text"],
            row["analysis"],
            at=stated_at if is_dated else max(tx.now, earlier.confirmed_at),
            ttl=row["expires_at"] and row["expires_at"] - tx.now,
            force=True,
            **{name: row[name] for name in _DESCRIBED},
        )
        self.writing.supersede(tx, earlier, draft)
        if is_older:
            return Adjusted(f"Memory {earlier.id} is newer, so this went into its history.")
        return Adjusted(f"It was edited. Memory {earlier.id} keeps what it said as history.")


def statements(writing: Writing) -> Records:
    fields = {**MEMORY.fields, **_OWN}
    return MemoryStatements(name="memory_statement", fields=fields, writing=writing)


def _namesakes(view: View, row: Record) -> list[rows.MemoryRow]:
    stem = row["id"][:_STEM]
    # The inner query is what makes SQLite go by the index of ids.
    condition = "m.seq IN (SELECT seq FROM memories WHERE id BETWEEN :first AND :last)"
    last = f"{stem}~" if len(stem) == _STEM else stem
    return list(rows.current(view, condition, first=stem, last=last))


def _says_the_same(version: rows.MemoryRow, row: Record) -> bool:
    stored, given = (json.loads(each or "{}") for each in (version.metadata, row["metadata"]))
    return (
        _is_same(version.text, row["text"], row["redactor"])
        and (version.author, version.session) == (row["author"], row["session"])
        and set(rows.tags_of(version.tags)) >= set(rows.tags_of(row["tags"]))
        and all(_is_same(stored.get(name), its, row["redactor"]) for name, its in given.items())
    )


def _is_same(stored: Any, given: Any, redactor: Redactor) -> bool:
    """What is redacted can change between two imports, and so can whether a cell is a number."""
    if stored == given or REDACTED in (stored, given) or redactor.value(stored) == given:
        return True
    if isinstance(stored, str) and isinstance(given, str):
        start, *hidden = stored.split(REDACTED)
        is_less_hidden = len(hidden) > given.count(REDACTED)
        return is_less_hidden and given.startswith(start) and all(part in given for part in hidden)
    return {type(stored), type(given)} in ({str, int}, {str, float}) and (
        _digits(stored) == _digits(given)
    )


def _digits(number: str | float) -> str:
    return "".join(filter(str.isdigit, str(number))).strip("0")

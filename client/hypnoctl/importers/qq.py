"""QQ's dumps of MongoDB and Neo4j, and its chat histories."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hypnoctl.importers.rows import BadRow, SourceRow
from hypnoctl.importers.target import (
    Item,
    Record,
    Target,
    as_datum,
    digest,
    encode,
    relation_record,
    to_json,
)
from hypnoctl.importers.text_files import Rows

TOOL = "qq"
# The two copies of its notes.
MONGO, MARKDOWN = "MongoDB", "Markdown"

_SHOWN = 20


def id_of(text: str) -> str:
    """Return the id that QQ gives a note with this text."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def note_id(target: Target, id: str, occurrence: int = 1) -> str:
    return target.id(TOOL, "note", id, occurrence)


def read_notes(rows: Rows, target: Target) -> Iterator[Item]:
    def note(row: SourceRow) -> Iterator[Record]:
        text = row.required("content").strip()
        id = row.text("note_id") or id_of(text)
        row.take("_id")
        target.notes.setdefault(MONGO, {})[text] = id
        yield {
            # Only under an id that is not made from its text can a note have been edited.
            "record": "memory" if id == id_of(text) else "memory_statement",
            "id": note_id(target, id),
            "text": text,
            "section": row.text("section") or "Notes",
            "at": row.time("updated_at"),
            "metadata": _relaxed(row.rest()),
            "mergeable": True,
        }

    return target.convert("notes", rows, note)


def _relaxed(value: Any) -> Any:
    """Strip the type wrappers of MongoDB's canonical JSON from a value."""
    if isinstance(value, list):
        return [_relaxed(each) for each in value]
    if not isinstance(value, dict):
        return value
    for wrapper, read in (("$numberInt", int), ("$numberLong", int), ("$numberDouble", float)):
        try:
            return read(value[wrapper])
        except (KeyError, TypeError, ValueError):
            continue
    return {name: _relaxed(each) for name, each in value.items()}


def differences(target: Target) -> list[dict[str, Any]]:
    """How the two copies have drifted apart, if both were read."""
    if len(target.notes) < 2:
        return []
    found = []
    for here, there in ((MONGO, MARKDOWN), (MARKDOWN, MONGO)):
        if only := [text for text in target.notes[here] if text not in target.notes[there]]:
            found.append({"only_in": here, "count": len(only), "notes": only[:_SHOWN]})
    return found


def read_graph(rows: Callable[[], Rows], target: Target) -> Iterator[Item]:
    """Convert QQ's graph, nodes first, so that a relationship finds its ends with their types."""
    types: dict[str, str] = {}

    def node(row: SourceRow) -> Iterator[Record]:
        name, labels = row.required("name"), row.texts("labels")
        label, *others = [each for each in labels if each != "Entity"] or [""]
        types.setdefault(name, label)
        row.take("_type")
        yield {
            "record": "entity_statement",
            "source": digest(TOOL, "node", name, labels),
            "name": name,
            "type": label,
            "description": row.text("description"),
            "properties": {**row.inner("properties").fields, **row.rest()}
            | ({"labels": labels} if others else {}),
        }

    def relationship(row: SourceRow) -> Iterator[Record]:
        if (sort := row.text("_type").lower()) != "relationship":
            raise BadRow(f"Its _type is {sort!r}, not node or relationship.")
        source, type, end = map(row.required, ("source", "rel_type", "target"))
        if row.inner("properties").fields:
            yield as_datum(TOOL, "relationships", row)
        key = digest(TOOL, "relationship", source, type, end, row.fields.get("properties"))
        yield relation_record(key, source, type, end, types)

    return target.convert_graph(
        rows, "_type", "node", ("nodes", node), ("relationships", relationship)
    )


def read_history(path: Path, rows: Rows, target: Target) -> Iterator[Item]:
    messages = list(rows)
    folder = path.resolve().parent
    is_in_place = folder.parent.name == "sessions"
    session = folder.name if is_in_place else f"{TOOL}-{digest(messages[:2])[:12]}"
    agent = folder.parent.parent.name if is_in_place else TOOL
    times: list[int] = []

    def message(row: SourceRow) -> Iterator[Record]:
        role, content = row.required("role"), row.take("content")
        at = row.time("timestamp", local=True) or row.time("created_at")
        times.append(at or (times[-1] if times else path.stat().st_mtime_ns // 1000))
        # QQ drops old messages from the front, so a position would not stay the same.
        identity = digest(role, content, at)
        seen[identity] = seen.get(identity, 0) + 1
        id = target.id(TOOL, agent, session, identity, seen[identity])
        parts = SourceRow({"parts": content}).inners("parts") if isinstance(content, list) else []
        text = (
            content
            if isinstance(content, str)
            else "\n".join(p.text("text", "name") for p in parts)
        )
        yield {
            "record": "memory",
            "id": id,
            "kind": "message",
            "text": text if text.strip() else f"({role})",
            "session": session,
            "agent": agent,
            "at": times[-1],
            "metadata": row.rest() | {"role": role},
        }
        if parts or not text.strip():
            payload = to_json(row.fields)
            yield {
                "record": "message_payload",
                "id": id,
                "is_blank": not text.strip(),
                "payload": payload,
            }

    seen: dict[str, int] = {}
    yield from target.convert("messages", messages, message)
    if times:
        ends = {"started_at": min(times), "last_at": max(times), "ended_at": max(times)}
        record = {"record": "session", "id": session, "agent": agent, "promoted": True, **ends}
        yield Item("", "the session", [encode(record)])

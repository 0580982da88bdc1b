"""The MCP memory server's graph, and any rows that have a text, such as mem0's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from hypnoctl.importers.rows import TEXT_FIELDS, BadRow, SourceRow
from hypnoctl.importers.target import Counts, Item, Record, Target, digest, relation_record
from hypnoctl.importers.text_files import Rows, fields_in
from hypnoctl.importers.times import Column
from hypnod._contract.kinds import Kind

# An id as long as this is taken to be unique in the world, and a shorter one only in its file.
_UNIQUE_FROM = 16
_DAY = 86_400 * 10**6


def read_mcp(rows: Callable[[], Rows], target: Target) -> Iterator[Item]:
    types: dict[str, str] = {}

    def entity(row: SourceRow) -> Iterator[Record]:
        name = row.required("name")
        types[name] = row.text("entityType")
        row.take("type")
        for observation in dict.fromkeys(row.texts("observations")):
            if observation.strip():
                yield {
                    "record": "memory",
                    "id": target.id("mcp", name, observation),
                    "kind": "fact",
                    # With the name, since an observation rarely says whom it is about.
                    "text": f"{name}: {observation}",
                    "metadata": {"entity": name},
                    "mergeable": True,
                }
        yield {
            "record": "entity_statement",
            "source": digest("mcp", name),
            "name": name,
            "type": types[name],
            "properties": row.rest(),
        }

    def relation(row: SourceRow) -> Iterator[Record]:
        if (sort := row.text("type").lower()) != "relation":
            raise BadRow(f"Its type is {sort!r}, not entity or relation.")
        source, type, end = map(row.required, ("from", "relationType", "to"))
        yield relation_record(digest("mcp", source, type, end), source, type, end, types)

    return target.convert_graph(
        rows, "type", "entity", ("entities", entity), ("relations", relation)
    )


def read_texts(path: Path, rows: Callable[[], Rows], target: Target) -> Iterator[Item]:
    origin = digest(path.resolve())[:8]

    @cache
    def column(name: str) -> Column:
        return Column(lambda: (SourceRow(fields).peek(name) for fields in fields_in(rows())))

    def memory(row: SourceRow) -> Iterator[Record]:
        text, id = row.required(*TEXT_FIELDS), str(row.peek("id", "_id", "uuid") or "")
        at = row.time("created_at", "at", "timestamp", "date", "created", "time", "updated_at")
        edited_at = None
        with suppress(BadRow):  # It stays in the metadata, whatever it holds.
            if row.peek("updated_at"):
                edited_at = SourceRow(
                    row.fields, date_order=target.date_order, columns=column
                ).time("updated_at")
        # A row that says it was edited is known in any file by its id and its time of day.
        is_traceable = id and at and at % _DAY and edited_at and edited_at > at
        # Counted, so that two rows which say the same stay two.
        source = (
            digest(id) if len(id) >= _UNIQUE_FROM else digest(id, at, "" if id and at else text)
        )
        occurrence = seen.add(source)
        kind = row.text("kind").lower() if str(row.peek("kind")).lower() in set(Kind) else None
        yield {
            "record": "memory_statement",
            "id": target.id(source, occurrence),
            "origin": None if len(id) >= _UNIQUE_FROM or is_traceable else origin,
            "edited_at": edited_at,
            "text": text,
            "kind": kind,
            "cherished": kind == Kind.BELIEF,
            "at": at,
            "expires_at": target.expiry(row),
            "tags": row.tags(),
            "author": row.text("author"),
            "session": row.text("session", "session_id"),
            "metadata": row.rest(),
            "mergeable": True,
        }

    with closing(Counts()) as seen:
        yield from target.convert("memories", rows(), memory, column)

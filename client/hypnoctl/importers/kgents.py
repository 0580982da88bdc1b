"""kgents' stores: a log in JSON Lines, or the table `data`."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from hypnoctl.importers.database import Database
from hypnoctl.importers.rows import BadRow, SourceRow
from hypnoctl.importers.target import Counts, Item, Record, Skip, Target, digest, to_base64
from hypnoctl.importers.text_files import Rows
from hypnod._contract.decoding import decode_value
from hypnod._contract.kinds import Kind


def recognises(database: Database) -> bool:
    return database.has("data", "id", "content", "causal_parent")


def read(database: Database, target: Target) -> Iterator[Item]:
    return database.convert(target, {"data": partial(_datum, database.path, is_encoded=False)})


def read_log(path: Path, rows: Callable[[], Rows], target: Target) -> Iterator[Item]:
    """Convert a log in which the last line for an id wins, by reading it twice."""
    with closing(Counts()) as in_all, closing(Counts()) as so_far:
        for _, fields in rows():
            if isinstance(fields, dict):
                in_all.add(SourceRow(fields).text("id"))

        def latest(row: SourceRow) -> Iterator[Record]:
            id = SourceRow(row.fields).required("id")
            is_last = so_far.add(id) >= in_all.of(id)
            if row.take("_deleted"):
                raise Skip("a tombstone")
            if not is_last:
                raise Skip("replaced or deleted by a later line")
            return _datum(path, row, is_encoded=True)

        yield from target.convert("data", rows(), latest)


def _datum(path: Path, row: SourceRow, *, is_encoded: bool) -> Iterator[Record]:
    id, content = row.required("id"), row.take("content")
    if not isinstance(content, bytes):
        content = "" if content is None else str(content)
        content = _decoded(content) if is_encoded else content.encode()
    created_at, parent = row.time("created_at"), row.text("causal_parent")
    metadata = row.rest()
    record: Record = {
        "record": "datum_statement",
        "source": digest("kgents", id, created_at or content),
        "id": id,
        "content": to_base64(content),
        "created_at": created_at,
        "parent": parent,
        "agent": f"kgents/{digest(path.resolve())[:8]}",
        "metadata": metadata,
    }
    about = SourceRow(metadata)
    if category := about.text("category").lower():
        record |= {
            "text": decode_value(content),
            "kind": category if category in set(Kind) else None,
            "tags": about.tags(),
            "session": about.text("session_id"),
        }
    yield record


def _decoded(content: str) -> bytes:
    with suppress(ValueError):
        return base64.b64decode(content, validate=True)
    with suppress(ValueError):
        return bytes.fromhex(content)
    raise BadRow("Its content is neither base64 nor hex.")

"""What an importer makes of a row, and what it may ask about the import that it is part of."""

from __future__ import annotations

import base64
import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hypnoctl.importers.rows import BadRow, SourceRow
from hypnoctl.importers.times import Column
from hypnod._contract.text import clean

Record = dict[str, Any]
# The name of a table in the account, and what makes records of its rows.
Converter = tuple[str, Callable[[SourceRow], Iterable[Record]]]


class Skip(Exception):
    """Raised for a sound row that is not wanted, with the reason as its message."""


class Item(NamedTuple):
    """One converted row: either its records, or the reason why it has none."""

    # Empty for records that stand for no row, and are not counted.
    table: str
    place: str
    lines: list[bytes]
    reason: str = ""
    is_bad: bool = False
    # If the source says where it goes.
    namespace: str = ""
    rows: int = 1


class Counts:
    """How often each key has come up. On disk, so that a long file needs no more memory."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE counts (key PRIMARY KEY, count) WITHOUT ROWID")

    def add(self, key: str) -> int:
        sql = "INSERT INTO counts VALUES (?, 1) ON CONFLICT (key) DO UPDATE SET count = count + 1"
        self._database.execute(sql, (key,))
        return self.of(key)

    def of(self, key: str) -> int:
        found = self._database.execute("SELECT count FROM counts WHERE key = ?", (key,)).fetchone()
        return found[0] if found else 0

    def close(self) -> None:
        self._database.close()


@dataclass
class Target:
    """The namespace that an import goes into, and the options that shape its records."""

    namespace: str
    # Whether the user chose it, so that it beats those that an export names.
    is_chosen: bool
    now: int
    # Gives the namespaces that have any of some records.
    holders_of: Callable[[list[bytes]], set[str]]
    include_expired: bool = False
    date_order: str | None = None
    # For each copy of QQ's notes that has been read, its ids by text.
    notes: dict[str, dict[str, str]] = field(default_factory=dict)

    def id(self, *source: Any) -> str:
        """Derive a stable id from a source row and the namespace, so that it is unique in all."""
        return digest(self.namespace, *source)

    def expiry(self, row: SourceRow) -> int | None:
        expires_at = row.time("expires_at", "expiration_date")
        if not expires_at or expires_at > self.now:
            return expires_at or None
        if not self.include_expired:
            raise Skip("expired")
        return None  # Or it would be invisible as soon as it arrived.

    def convert(
        self,
        table: str,
        rows: Iterable[tuple[str, Any]],
        to_records: Callable[[SourceRow], Iterable[Record]],
        columns: Callable[[str], Column] | None = None,
    ) -> Iterator[Item]:
        """Convert rows, each a place with its fields, or with the BadRow or Skip in their stead."""
        for place, fields in rows:
            try:
                if isinstance(fields, Exception):
                    raise fields
                if not isinstance(fields, dict):
                    raise BadRow("It is not a JSON object.")
                records = to_records(SourceRow(fields, date_order=self.date_order, columns=columns))
                item = Item(table, place, [encode(record) for record in records])
            except (Skip, BadRow) as error:
                item = Item(table, place, [], str(error), isinstance(error, BadRow))
            except (TypeError, ValueError, AttributeError, RecursionError):
                item = Item(table, place, [], "A field of it has the wrong shape.", is_bad=True)
            yield item

    def convert_graph(
        self,
        rows: Callable[[], Iterable[tuple[str, Any]]],
        tag: str,
        node: str,
        nodes: Converter,
        edges: Converter,
    ) -> Iterator[Item]:
        """Convert first the rows whose field `tag` says `node`, and then the others as edges."""

        def is_node(fields: Any) -> bool:
            return isinstance(fields, dict) and SourceRow(fields).text(tag).lower() == node

        yield from self.convert(nodes[0], (row for row in rows() if is_node(row[1])), nodes[1])
        yield from self.convert(edges[0], (row for row in rows() if not is_node(row[1])), edges[1])


def relation_record(key: str, source: str, type: str, end: str, types: dict[str, str]) -> Record:
    """Make the record of a relation. `types` gives the type of each entity by its name."""
    ends = {"from": source, "from_type": types.get(source), "to": end, "to_type": types.get(end)}
    return {"record": "relation_statement", "source": key, "type": type, **ends}


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:24]


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def to_json(value: Any) -> str:
    try:
        text = json.dumps(
            value, ensure_ascii=False, separators=(",", ":"), allow_nan=False, default=to_base64
        )
    except (ValueError, RecursionError):
        raise BadRow("It holds NaN or an infinite number, or is nested too deeply.") from None
    return clean(text)


def encode(record: Record) -> bytes:
    return to_json({name: value for name, value in record.items() if value is not None}).encode()


def as_datum(tool: str, table: str, row: SourceRow, parent: str = "") -> Record:
    """Keeps a row, or the part of one, that no subject has a place for."""
    fields = SourceRow(row.fields).rest()
    return {
        "record": "datum_statement",
        "source": digest(tool, table, fields),
        "id": f"{tool}/{table}/{str(fields.get('id', ''))[:100]}/{digest(fields)[:8]}",
        "content": to_base64(to_json(fields).encode()),
        "parent": parent,
    }

"""Memories as records: each with its current version, then the past versions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.kinds import Kind
from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Position, Record, Records, Reference, TableRecords
from hypnod_daemon.engine.search import documents
from hypnod_daemon.engine.search.documents import SuppliedVector
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import indexing, rows
from hypnod_daemon.subjects.memory.drafts import Draft, fingerprint
from hypnod_daemon.subjects.memory.kinds import DEFAULTS
from hypnod_daemon.subjects.memory.notes.rules import section_named

_VERSION = {
    "text": f.TEXT.required,
    "at": f.TIME,
    "recorded_at": f.TIME,
    "revision": f.REVISION,
    **dict.fromkeys(("agent", "author", "session", "section", "parent"), f.NAME),
    "tags": f.TEXTS.otherwise(""),
    "metadata": f.METADATA,
}
_MEMORY = {
    "id": f.ID,
    "key": f.NAME,
    "kind": f.choice([kind.value for kind in Kind], Kind.NOTE.value),
    "version": f.REVISION,
    "confirmed_at": f.TIME.optional,
    "expires_at": f.TIME.optional,
    **dict.fromkeys(("cherished", "lasting", "was_permanent"), f.FLAG),
    "hidden": f.choice(("", "forgotten", "merged", "expired"), ""),
    "hidden_since": f.TIME.optional,
    "relevance": f.SHARE.optional,
    "anchor_day": f.DAYS_AGO,
    "composted_day": f.DAYS_AGO.optional,
    "used_at": f.TIME,
    **dict.fromkeys(("uses", "fresh_uses"), f.COUNT),
}
_SUPPLIED = (
    "LEFT JOIN supplied_vectors s ON s.document = v.document LEFT JOIN models o ON o.id = s.model"
)
_OF_A_MEMORY = Reference("memories")

ACTIVITY = TableRecords(
    name="activity",
    table="activity",
    key=(),
    order="namespace",
    fields={"active_days": f.whole(1, 2**30, 1), "last_at": f.TIME},
)


def _vector(given: Any, redactor: Redactor) -> tuple[str, str, bytes]:
    """A caller's own, with the model that it was for."""
    model = f.load_all(
        {"model": f.ID, "fingerprint": f.ID, "float32": f.BYTES.required}, given, redactor
    )
    numbers = np.frombuffer(model["float32"], "<f4")
    if not (len(numbers) and 0 < np.abs(numbers).max() < 1e18):
        raise ValueError("finite, and not all zeros")
    return model["model"], model["fingerprint"], model["float32"]


class _Versions(Records):
    """What current and past versions of memories share in export and import."""

    def prepare(self, record: Any, redactor: Redactor) -> Record:
        row = super().prepare(record, redactor)
        if not (text := row["text"]).strip():
            raise InvalidArgument("text is empty.", "MISSING_FIELD")
        row["section"] = row["section"] and section_named(row["section"])
        row["tags"] = "" if row["tags"] == "[]" else row["tags"]
        return row | {"analysis": indexing.analyse(row["author"], text)}

    def _rows(
        self, view: View, fields: dict[str, f.Field], sql: str, after: Position
    ) -> Iterator[tuple[Position, Record]]:
        for position, *values, model, print_, vector in view.scan(sql, after=after):
            record = f.dump_all(fields, values)
            if vector:
                record["vector"] = {
                    "model": model,
                    "fingerprint": print_,
                    "float32": f.to_base64(vector),
                }
            yield position, record


def _supplied(tx: Transaction, row: Record) -> SuppliedVector | None:
    return documents.supplied_under(tx, *row["vector"]) if row["vector"] else None


def _queue_if_foreign(tx: Transaction, document: int, supplied: SuppliedVector | None) -> None:
    """A vector that another model made is kept, and the current model makes its own."""
    if supplied and supplied.model != tx.meta("model_id"):
        tx.insert("backlog", document=document, corpus=rows.CORPUS)


class _Memories(_Versions):
    """Exports and imports memories, each with its current version."""

    def count(self, view: View) -> int:
        return rows.count(view)

    def export(self, view: View, after: Position) -> Iterator[tuple[Position, Record]]:
        columns = [*(f"m.{name}" for name in _MEMORY), *(f"v.{name}" for name in _VERSION)]
        sql = (
            f"SELECT m.seq, {', '.join(columns)}, m.fingerprint IS NOT NULL, o.name, "
            "o.fingerprint, "
            "s.vector FROM memories m CROSS JOIN memory_versions v ON v.document = "
            f"m.document {_SUPPLIED} "
            "WHERE m.namespace = :namespace AND m.seq > :after ORDER BY m.seq"
        )
        return self._rows(view, _MEMORY | _VERSION | {"mergeable": f.FLAG}, sql, after)

    def exists(self, view: View, row: Record) -> bool:
        return _OF_A_MEMORY.seq_of(view, row["id"]) is not None

    def add(self, tx: Transaction, row: Record) -> None:
        memory = {name: row[name] for name in _MEMORY}
        if memory["confirmed_at"] is None:
            memory["confirmed_at"] = row["at"]
        if memory["hidden"] and memory["hidden_since"] is None:
            memory["hidden_since"] = row["used_at"]
        if memory["relevance"] is None:
            memory["relevance"] = DEFAULTS[row["kind"]].start
        if row["mergeable"]:
            described = {
                name: row[name] for name in ("tags", "metadata", "author", "session", "section")
            }
            draft = Draft(row["text"], row["analysis"], **described)
            memory["fingerprint"] = fingerprint(tx.namespace, draft)
        version, supplied = {name: row[name] for name in _VERSION}, _supplied(tx, row)
        _, document = indexing.add_memory(tx, memory, version, row["analysis"], supplied)
        _queue_if_foreign(tx, document, supplied)


class _PastVersions(_Versions):
    """Exports and imports the earlier versions of memories."""

    def export(self, view: View, after: Position) -> Iterator[tuple[Position, Record]]:
        sql = (
            "SELECT v.document, m.id, v.until, "
            f"{', '.join(f'v.{name}' for name in _VERSION)}, o.name, "
            "o.fingerprint, s.vector FROM documents d CROSS JOIN memory_versions v ON "
            "v.document = d.id "
            f"CROSS JOIN memories m ON m.seq = v.memory {_SUPPLIED} WHERE d.namespace = :namespace "
            f"AND d.corpus = '{rows.CORPUS}' AND d.id > :after AND v.until IS NOT NULL "
            "ORDER BY d.id"
        )
        return self._rows(view, {"memory": f.ID, "until": f.TIME} | _VERSION, sql, after)

    def exists(self, view: View, row: Record) -> bool:
        sql = (
            "SELECT 1 FROM memory_versions WHERE memory = :seq AND at = :at AND revision = "
            ":revision"
        )
        return bool(
            view.value(
                sql,
                seq=_OF_A_MEMORY.seq_of(view, row["memory"]),
                at=row["at"],
                revision=row["revision"],
            )
        )

    def add(self, tx: Transaction, row: Record) -> None:
        seq = _OF_A_MEMORY.require(tx, row["memory"])
        version, supplied = {name: row[name] for name in (*_VERSION, "until")}, _supplied(tx, row)
        document = indexing.add_version(tx, seq, version, row["analysis"], supplied)
        _queue_if_foreign(tx, document, supplied)


_SUPPLIED_VECTOR = {"vector": f.Field(_vector, None)}
MEMORY = _Memories(
    name="memory",
    fields=_MEMORY | _VERSION | {"mergeable": f.FLAG} | _SUPPLIED_VECTOR,
    tables=("memories", "supplied_vectors"),
)
PAST_VERSION = _PastVersions(
    name="memory_version",
    fields={"memory": f.ID, "until": f.TIME.required} | _VERSION | _SUPPLIED_VECTOR,
    tables=("memory_versions",),
)

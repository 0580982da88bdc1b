"""Data as records, and as the statements that other tools' files turn into."""

from __future__ import annotations

import hashlib

from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Adjusted, Record, Records, Statements, TableRecords
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.data.writing import DataWriter
from hypnod_daemon.subjects.memory import Draft, Writing


def _version(tx: Transaction, row: Record) -> Record:
    """An imported datum's version: the one in its record, unless another datum has that."""
    version = row["version"]
    is_free = version and not tx.value("SELECT 1 FROM data WHERE version = :it", it=version)
    return {} if is_free else {"version": tx.emit("data.put", row["id"], parent=row["parent"])}


DATUM = TableRecords(
    name="datum",
    table="data",
    key=("id",),
    fields={
        "id": f.ID,
        "version": f.REVISION.optional,
        "created_at": f.TIME,
        "expires_at": f.TIME.optional,
        **dict.fromkeys(("parent", "agent", "memory_id"), f.NAME),
        "metadata": f.METADATA,
        "content": f.BYTES,
    },
    complete=_version,
)


class _DatumStatements(Statements):
    """A source stands for an id and a time, which rows with different contents may share."""

    def exists(self, view: View, row: Record) -> bool:
        return super().exists(view, self._told_apart(view, row))

    def add(self, tx: Transaction, row: Record) -> Adjusted | None:
        return super().add(tx, self._told_apart(tx, row))

    def _told_apart(self, view: View, row: Record) -> Record:
        differs = view.value(
            "SELECT min(content != :content) FROM data WHERE namespace = :namespace "
            "AND id IN (:id, :suffixed) AND created_at = :created_at",
            suffixed=_suffixed(row),
            **row,
        )
        if not differs or not super().exists(view, row):
            return row
        source = hashlib.sha256(row["source"].encode() + row["content"]).hexdigest()[:24]
        return row | {"source": source}


def _suffixed(row: Record) -> str:
    return f"{row['id'][:120]}~{row['source'][:8]}"


def statements(memories: Writing, writer: DataWriter) -> Records:
    def state(tx: Transaction, row: Record) -> Adjusted | None:
        # An agent names the file that it came from, whose later word on an id holds.
        same_file = "agent = :agent AND agent != '' AND created_at <= :created_at"
        if tx.value(
            f"SELECT 1 FROM data WHERE namespace = :namespace AND id = :id AND {same_file}", **row
        ):
            writer.delete(tx, row["id"])
        # Two files may well use one id, and neither of the two must be lost.
        is_taken = DATUM.exists(tx, row)
        id = _suffixed(row) if is_taken else row["id"]
        memory_id = ""
        if row["text"].strip():
            draft = Draft.of(
                row["text"],
                at=row["created_at"],
                ttl=row["expires_at"] and row["expires_at"] - tx.now,
                **{name: row[name] for name in ("kind", "tags", "metadata", "session", "parent")},
            )
            memory_id = memories.create(tx, draft, mergeable=False).id
        columns = {name: row[name] for name in kept} | {"id": id, "memory_id": memory_id}
        tx.insert("data", version=tx.emit("data.put", id, parent=row["parent"]), **columns)
        return Adjusted(f"Its id was in use, so it is now {id!r}.") if is_taken else None

    kept = {name: its for name, its in DATUM.fields.items() if name not in ("version", "memory_id")}
    remembered = {
        "text": f.TEXT,
        "kind": f.choice([kind.value for kind in Kind], Kind.NOTE.value),
        "tags": f.TEXTS.otherwise(""),
        "session": f.NAME,
    }
    return _DatumStatements(name="datum_statement", fields=kept | remembered, apply=state)

"""Changes to memories that can be taken back, by undoing a cycle or reverting a proposal."""

from __future__ import annotations

import base64
from typing import Any

from hypnod_daemon.engine.search import documents
from hypnod_daemon.engine.search.documents import SuppliedVector
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import indexing, rows
from hypnod_daemon.subjects.memory.lifecycle import hiding
from hypnod_daemon.subjects.memory.rows import MemoryRow

# If either has moved, a client has been there since.
_WITNESSES = ("version", "used_at")

Edit = dict[str, Any]


def edit(tx: Transaction, row: MemoryRow, **changes: Any) -> Edit:
    """Change columns, and return what `take_back` needs."""
    changed = rows.update(tx, row, **changes)
    return {
        "id": row.id,
        "before": {name: getattr(row, name) for name in changes},
        "after": {name: getattr(changed, name) for name in (*changes, *_WITNESSES)},
    }


def hide(tx: Transaction, row: MemoryRow, why: str) -> Edit:
    return edit(tx, row, **hiding(tx, row, why))


def take_back(tx: Transaction, edits: list[Edit]) -> bool:
    """Reverse edits, and return whether the first could be. The others are if they can be."""
    if not _take_back(tx, edits[0]):
        return False
    for each in edits[1:]:
        _take_back(tx, each)
    return True


def _take_back(tx: Transaction, made: Edit) -> bool:
    row = rows.by_id(tx, made["id"])
    if row is None or any(getattr(row, name) != value for name, value in made["after"].items()):
        return False
    # The version goes back too. The memory is as it was then, so a swap based on that is sound.
    rows.update(tx, row, **made["before"])
    tx.emit("memory.undone", row.id)
    return True


def remove(tx: Transaction, row: MemoryRow) -> Edit:
    """Delete a memory, and return all that `put_back` needs."""
    memory = {
        name: getattr(row, name) for name in rows.MEMORY_COLUMNS if name not in ("seq", "namespace")
    }
    memory["fingerprint"] = row.fingerprint and row.fingerprint.hex()
    versions = [_packed(tx, version) for version in rows.history(tx, row.seq)]
    rows.delete(tx, row)
    tx.emit("memory.pruned", row.id)
    return {"id": row.id, "memory": memory, "versions": versions}


def remove_version(tx: Transaction, version: MemoryRow) -> Edit:
    packed = _packed(tx, version)
    rows.delete_version(tx, version.document)
    tx.emit("memory.trimmed", version.id)
    return {"id": version.id, "versions": [packed]}


def put_back(tx: Transaction, removed: Edit) -> bool:
    row, memory = rows.by_id(tx, removed["id"]), removed.get("memory")
    if memory:
        if row or (memory["key"] and rows.by_key(tx, memory["key"])):
            return False
        fingerprint = memory["fingerprint"] and bytes.fromhex(memory["fingerprint"])
        seq = tx.insert("memories", document=0, **memory | {"fingerprint": fingerprint})
    elif row:
        seq = row.seq
    else:
        return False
    for version in removed["versions"]:
        document = _unpack(tx, seq, version)
        if version["until"] is None:
            tx.update("memories", seq, document=document)
    tx.emit("memory.undone", removed["id"])
    tx.changes.altered_ids.add(removed["id"])
    return True


def _packed(view: View, version: MemoryRow) -> Edit:
    packed = {name: getattr(version, name) for name in rows.VERSION_COLUMNS if name != "document"}
    supplied = documents.supplied_for(view, version.document)
    return packed | {
        "vector": supplied and [supplied.model, base64.b64encode(supplied.exact).decode()]
    }


def _unpack(tx: Transaction, seq: int, packed: Edit) -> int:
    columns = dict(packed)
    vector = columns.pop("vector")
    supplied = vector and SuppliedVector.stored(vector[0], base64.b64decode(vector[1]))
    return indexing.add_version(tx, seq, columns, supplied=supplied)

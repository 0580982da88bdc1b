"""Data between machines. The put that reaches Postgres last wins."""

from __future__ import annotations

import base64
import json

from hypnod_daemon.engine.export.fields import to_base64
from hypnod_daemon.engine.sharing.shared_types import SharedType, State
from hypnod_daemon.engine.store import erasures
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.data.reading import DURABLE, SHARED
from hypnod_daemon.subjects.data.writing import DataWriter, emit_move

_COLUMNS = ("id", "created_at", "expires_at", "parent", "agent", "memory_id", "metadata", "content")
_ONE = "FROM data WHERE namespace = :namespace AND id = :id"


class SharedData(SharedType):
    """How a datum is shared through Postgres."""

    name, events, table = "datum", "data", "data"
    deleted, pruned = "delete", "expired"
    deletion_is_final = False

    def __init__(self, writer: DataWriter) -> None:
        self._writer = writer

    def identity(self, view: View, id: str) -> str:
        return id

    def find(self, view: View, theirs: State) -> str | None:
        id: str | None = view.value(f"SELECT id {_ONE}", id=theirs["id"])
        return id

    def read(self, view: View, id: str) -> State | None:
        row = view.row(f"SELECT {', '.join(_COLUMNS)} {_ONE}", id=id)
        return dict(zip(_COLUMNS, (*row[:-1], to_base64(row[-1])), strict=True)) if row else None

    def write(self, tx: Transaction, id: str | None, state: State) -> None:
        columns = {name: state[name] for name in _COLUMNS}
        columns["content"] = base64.b64decode(state["content"], validate=True)
        dict(json.loads(state["metadata"] or "{}"))  # Or it could never be read.
        memory_id = tx.value(f"DELETE {_ONE} RETURNING memory_id", id=id)
        if memory_id != state["memory_id"]:
            self._writer.let_go(tx, memory_id or "")
        version = tx.emit("data.synced", state["id"], parent=state["parent"])
        tx.insert("data", version=version, **columns)

    def delete(self, tx: Transaction, id: str) -> None:
        if tx.execute(f"DELETE {_ONE}", id=id):
            tx.emit("data.delete", id)
            erasures.note(tx, "datum", id)

    def detach(self, tx: Transaction, id: str) -> None:
        """Erasing its memory would take it along."""
        tx.execute(
            "UPDATE data SET memory_id = '' WHERE namespace = :namespace AND id = :id", id=id
        )

    def expiry(self, state: State) -> int | None:
        expires_at: int | None = state["expires_at"]
        return expires_at

    def announce(self, tx: Transaction, id: str) -> None:
        emit_move(tx, id, DURABLE, SHARED)

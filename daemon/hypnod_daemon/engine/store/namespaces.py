"""Lists namespaces, and erases one from every table without keeping its name."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from hypnod.files import sync
from hypnod_daemon.engine.store import backup
from hypnod_daemon.engine.store.transaction import Transaction, View

TOMBSTONES = "erased"


def exists(view: View) -> bool:
    return bool(view.value("SELECT 1 FROM namespaces WHERE namespace = :namespace"))


def names(view: View, after: str = "") -> Iterator[str]:
    rows = view.scan(
        "SELECT namespace FROM namespaces WHERE namespace > :after ORDER BY 1", after=after
    )
    return (name for (name,) in rows)


def backups_holding(folder: Path, namespace: str) -> list[str]:
    return backup.holding(
        folder, "SELECT 1 FROM namespaces WHERE namespace = :name", name=namespace
    )


def tombstone(namespace: str) -> str:
    """Stands in for an erased namespace's name. No real one starts with a control character."""
    return "\x01" + hashlib.sha256(namespace.encode()).hexdigest()


def erase(transaction: Transaction, home: Path) -> bool:
    """Return whether there was one."""
    if not exists(transaction):
        # A write that changed nothing still leaves a receipt with the name.
        transaction.execute("DELETE FROM receipts WHERE namespace = :namespace")
        return False
    stand_in, revision = tombstone(transaction.namespace), empty(transaction)
    _record(home / TOMBSTONES, f"{stand_in[1:]} {revision} {transaction.now}\n")
    return True


def empty(transaction: Transaction) -> int:
    """Delete a namespace from every table, and return the revision."""
    revision = transaction.emit("namespace.erased", "")
    transaction.update("events", revision, namespace=tombstone(transaction.namespace))
    transaction.execute("PRAGMA defer_foreign_keys = ON")
    for table in transaction.column(
        "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table' AND c.name = 'namespace' ORDER BY t.name = 'tallies', t.rowid DESC"
    ):
        transaction.execute(f"DELETE FROM {table} WHERE namespace = :namespace")
    transaction.changes.erased_namespace = True
    return revision


def erased_at(home: Path) -> dict[str, int]:
    """When each tombstone's namespace was last erased."""
    file = home / TOMBSTONES
    lines = file.read_text(errors="replace") if file.exists() else ""
    return {f"\x01{name}": int(at) for name, at in re.findall(r"([0-9a-f]{64}) \d+ (\d+)\n", lines)}


def _record(file: Path, line: str) -> None:
    """Beside the database and not in it, so that it outlasts going back to a backup."""
    with file.open("a") as tombstones:
        tombstones.write(line)
        tombstones.flush()
        os.fsync(tombstones.fileno())
    sync(file.parent)

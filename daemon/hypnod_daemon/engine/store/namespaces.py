"""Lists namespaces, and erases one from every table without keeping its name."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from hypnod_daemon.engine.store import backup, erasures
from hypnod_daemon.engine.store.transaction import Transaction, View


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
    """Delete every row of a namespace, and return whether it existed."""
    if not exists(transaction):
        # A write that changed nothing still leaves a receipt with the name.
        transaction.execute("DELETE FROM receipts WHERE namespace = :namespace")
        erasures.note(transaction, erasures.NAMESPACE, "")  # A backup may have it all the same.
        return False
    stand_in, revision = tombstone(transaction.namespace), empty(transaction)
    erasures.append(home, f"{stand_in[1:]} {revision} {transaction.now}\n")
    erasures.note(transaction, erasures.NAMESPACE, "")
    return True


def empty(transaction: Transaction) -> int:
    """Delete a namespace from every table, and return the revision."""
    revision = transaction.emit("namespace.erased", "")
    transaction.update("events", revision, namespace=tombstone(transaction.namespace))
    transaction.execute("PRAGMA defer_foreign_keys = ON")
    for table, _ in _tables(transaction):
        transaction.execute(f"DELETE FROM {table} WHERE namespace = :namespace")
    transaction.changes.erased_namespace = True
    return revision


def shrink(transaction: Transaction, rows: int) -> int:
    """Delete up to this many of a namespace's rows, where there is no room to log all at once."""
    transaction.changes.erased_namespace = True
    for table, has_rowid in _tables(transaction):
        where = f"FROM {table} WHERE namespace = :namespace"
        if table == "events":
            where += " AND revision < (SELECT max(revision) FROM events)"
        elif table == "sync_links":
            where += " AND NOT is_ours"  # Postgres has yet to be told of the others.
        sql = f"DELETE FROM {table} WHERE rowid IN (SELECT rowid {where} LIMIT :rows)"
        if has_rowid and (deleted := transaction.execute(sql, rows=rows)):
            return deleted
    return 0


def _tables(view: View) -> list[tuple[str, bool]]:
    """The tables with a namespace column, children first, and whether each has rowids."""
    return view.rows(
        "SELECT t.name, t.sql NOT LIKE '%WITHOUT ROWID' FROM sqlite_schema t, "
        "pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = 'namespace' "
        "ORDER BY t.name = 'tallies', t.rowid DESC"
    )


def erased_at(home: Path) -> dict[str, int]:
    """When each tombstone's namespace was last erased."""
    file = home / erasures.LEDGER
    found = re.findall(rb"([0-9a-f]{64}) \d+ (\d+)\n", file.read_bytes() if file.exists() else b"")
    return {f"\x01{name.decode()}": int(at) for name, at in found}


ERASER = erasures.Eraser(
    erasures.NAMESPACE, "SELECT namespace, '' AS id FROM namespaces", lambda tx, _: empty(tx)
)

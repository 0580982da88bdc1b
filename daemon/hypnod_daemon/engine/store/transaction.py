"""What a subject's code is handed to read and to write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import apsw

T = TypeVar("T")

DAEMON = "hypnod"


def only(found: Iterable[T]) -> T | None:
    """The first result, or None. It reads to the end, so that no statement stays open."""
    return next(iter(list(found)), None)


@cache
def _insert_into(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES (?{', ?' * (len(columns) - 1)})"


class View:
    """One namespace at one moment. Every statement may use `:namespace` and `:now`."""

    def __init__(self, connection: apsw.Connection, namespace: str, now: int) -> None:
        self.connection = connection
        self.namespace = namespace
        self.now = now

    def scan(self, sql: str, /, **values: Any) -> Iterator[Any]:
        """Rows as they are read. Use them up or drop them before the view ends."""
        return self.connection.execute(
            sql, {"namespace": self.namespace, "now": self.now, **values}
        )

    def rows(self, sql: str, /, **values: Any) -> list[Any]:
        return list(self.scan(sql, **values))

    def column(self, sql: str, /, **values: Any) -> list[Any]:
        return [row[0] for row in self.scan(sql, **values)]

    def row(self, sql: str, /, **values: Any) -> Any:
        """The only row, or None."""
        rows = self.rows(sql, **values)
        return rows[0] if rows else None

    def value(self, sql: str, /, **values: Any) -> Any:
        """The only value, or None."""
        rows = self.rows(sql, **values)
        return rows[0][0] if rows else None

    def pin(self) -> None:
        """Take the snapshot now. Otherwise the first statement does."""
        self.rows("PRAGMA schema_version")

    def meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = :key", key=key)


@dataclass
class Changes:
    """What a transaction did, for those who keep something derived from it."""

    namespace: str
    # The revision of the transaction's last event, or zero if it had none.
    revision: int = 0
    # The search documents whose place in an index may have changed.
    documents: set[int] = field(default_factory=set)
    # The memories that were hidden, shown again, revised, said again or deleted.
    altered_ids: set[str] = field(default_factory=set)
    # Of those, the ones that were shown again or lost their ttl.
    revived_ids: set[str] = field(default_factory=set)
    erased_ids: set[str] = field(default_factory=set)
    erased_namespace: bool = False
    # Documents were changed in place, which an index cannot follow.
    rebuilt_documents: bool = False


class Transaction(View):
    """One request's writes, which commit together or not at all."""

    def __init__(self, connection: apsw.Connection, namespace: str, now: int, agent: str) -> None:
        super().__init__(connection, namespace, now)
        self.agent = agent
        self.changes = Changes(namespace)

    def execute(self, sql: str, /, **values: Any) -> int:
        """Run a statement and return how many rows it changed."""
        self.scan(sql, **values)
        return self.connection.changes()

    def insert(self, table: str, /, **values: Any) -> int:
        """Add a row to this namespace and return its rowid."""
        values.setdefault("namespace", self.namespace)
        self.connection.execute(_insert_into(table, *values), tuple(values.values()))
        return self.connection.last_insert_rowid()

    def update(self, table: str, rowid: int, /, **values: Any) -> None:
        assignments = ", ".join(f"{column} = ?" for column in values)
        self.connection.execute(
            f"UPDATE {table} SET {assignments} WHERE rowid = ?", (*values.values(), rowid)
        )

    def delete(self, table: str, rowid: int) -> None:
        self.connection.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))

    def set_meta(self, key: str, value: str | int) -> None:
        self.execute("REPLACE INTO meta VALUES (:key, :value)", key=key, value=value)

    def emit(
        self, type: str, subject: str, *, parent: str = "", payload: str = "", after: int = 0
    ) -> int:
        """Append an event and return its revision, which is past `after`.

        `subject` is an id, never stored text.
        """
        if not self.changes.revision:
            self.execute(
                "INSERT OR IGNORE INTO namespaces (namespace, created_at) VALUES (:namespace, :now)"
            )
        is_ahead = after and after > (self.value("SELECT max(revision) FROM events") or 0)
        revision = after + 1 if is_ahead else None
        self.connection.execute(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (revision, self.namespace, type, subject, self.agent, self.now, parent, payload),
        )
        self.changes.revision = self.connection.last_insert_rowid()
        return self.changes.revision

"""Counts of rows, for the tables whose triggers keep one."""

from __future__ import annotations

from hypnod._contract.errors import ResourceExhausted
from hypnod_daemon.engine.store.transaction import Transaction, View


def count(view: View, table: str) -> int:
    sql = "SELECT count FROM tallies WHERE namespace = :namespace AND name = :table"
    return view.value(sql, table=table) or 0


def every(view: View) -> dict[str, int]:
    return dict(view.rows("SELECT name, count FROM tallies WHERE namespace = :namespace AND count"))


def require_within(view: View, table: str, most: int, setting: str) -> None:
    """Raise if a table is over its limit. Call it after adding a row, which is rolled back."""
    if count(view, table) > most:
        raise ResourceExhausted(
            f"This namespace has its limit of {most:,} {table.replace('_', ' ')}. Delete some, or "
            f"raise {setting}.",
            "NAMESPACE_FULL",
        )


def drop_surplus(tx: Transaction, table: str, most: int, *, first: str) -> None:
    """Delete some rows past a bound, lowest in the column `first` first."""
    if (surplus := count(tx, table) - most) > 0:
        tx.execute(
            f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} "
            f"WHERE namespace = :namespace ORDER BY {first} LIMIT :surplus)",
            surplus=min(surplus, 100),
        )


def wrong(view: View) -> list[tuple[str, str]]:
    """The namespaces and tables whose counts differ from their rows."""
    found = []
    counted = "SELECT DISTINCT tbl_name FROM sqlite_schema WHERE sql LIKE '%TRIGGER%tallies%'"
    for table in view.column(counted):
        actual = set(view.rows(f"SELECT namespace, count(*) FROM {table} GROUP BY 1"))
        kept = set(
            view.rows(
                "SELECT namespace, count FROM tallies WHERE name = :table AND count", table=table
            )
        )
        found += [(namespace, table) for namespace in sorted(dict(actual ^ kept))]
    return found


def recount(tx: Transaction, table: str) -> None:
    tx.execute(
        f"REPLACE INTO tallies SELECT :namespace, :table, count(*) FROM {table} WHERE "
        "namespace = :namespace",
        table=table,
    )

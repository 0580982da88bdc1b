"""Copies one namespace into an empty database, without reading the others' rows."""

from __future__ import annotations

from pathlib import Path

from hypnod_daemon.engine.store.transaction import View

# They are about clients' calls, and a copy answers none.
_LEFT_EMPTY = ("receipts", "receipt_ids")


def copy_namespace(copy: View, source: Path) -> None:
    """Give `copy` all of a file's tables, with its namespace's rows and those of no namespace."""
    copy.rows("ATTACH :uri AS source", uri=f"{source.absolute().as_uri()}?mode=ro")
    with copy.connection:  # One snapshot.
        schema = copy.rows(
            "SELECT type, name, sql FROM source.sqlite_schema WHERE name NOT LIKE 'sqlite%' "
            "ORDER BY type != 'table', rowid"
        )
        # Indexes are quicker to build after their rows, and triggers must not count rows again.
        for type, name, sql in schema:
            copy.rows(sql)
            if type == "table" and name not in _LEFT_EMPTY:
                _copy_rows(copy, name, has_rowid=not sql.endswith("WITHOUT ROWID"))
        # So that ids and revisions go on from where the file's do.
        copy.rows(
            "DELETE FROM main.sqlite_sequence; "
            "INSERT INTO main.sqlite_sequence SELECT * FROM source.sqlite_sequence; "
            "REPLACE INTO main.events SELECT * FROM source.events ORDER BY revision DESC LIMIT 1"
        )
    copy.rows("DETACH source")


def _copy_rows(copy: View, table: str, *, has_rowid: bool) -> None:
    names = copy.column("SELECT name FROM pragma_table_info(:table)", table=table)
    columns = ", ".join(["rowid"] * has_rowid + [f'"{name}"' for name in names])
    copy.rows(
        f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM source.{table} "
        f"WHERE {belonging(copy, table, 'source')}"
    )


def belonging(view: View, table: str, schema: str = "main") -> str:
    """A condition for a namespace's rows: by an index on it, or else by the rows they refer to."""
    where = {"table": table, "schema": schema}
    is_indexed = view.value(
        "SELECT 1 FROM pragma_index_list(:table, :schema) l, pragma_index_info(l.name, :schema) c "
        "WHERE NOT l.partial AND c.seqno = 0 AND c.name = 'namespace'",
        **where,
    )
    parents = view.rows(
        'SELECT "from", "table" FROM pragma_foreign_key_list(:table, :schema)', **where
    )
    if parents and not is_indexed:
        return " OR ".join(
            f"{column} IN (SELECT rowid FROM {schema}.{parent} WHERE namespace = :namespace)"
            for column, parent in parents
        )
    columns = view.column("SELECT name FROM pragma_table_info(:table, :schema)", **where)
    return "namespace = :namespace" if "namespace" in columns else "1"

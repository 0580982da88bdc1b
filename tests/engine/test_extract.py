"""A dry run's copy has the whole of one namespace, and costs nothing for the others."""

from contextlib import closing

import apsw
import pytest

from hypnod_daemon.engine.store.extract import belonging, copy_namespace
from hypnod_daemon.engine.store.transaction import View
from tests.filling import fill
from tests.support import query

NAMESPACED = (
    "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c "
    "WHERE t.type = 'table' AND c.name = 'namespace' AND t.name NOT LIKE 'receipt%'"
)


@pytest.fixture
def source(start):
    daemon = start({"model": {"name": "none", "dimension": 2}})
    for name in ("before", "ours", "after"):
        fill(h := daemon.client(name), vector=[1, 0])
        h.consolidate()
    daemon.stop()
    return daemon


@pytest.fixture
def copy(source):
    flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI
    with closing(apsw.Connection(":memory:", flags=flags)) as connection:
        copy_namespace(view := View(connection, "ours", 0), source.home / "hypnod.db")
        yield view


def test_it_has_the_rows_of_one_namespace_and_goes_on_from_the_same_numbers(source, copy):
    for table in copy.column(NAMESPACED):
        newest = "OR revision = (SELECT max(revision) FROM events)" if table == "events" else ""
        ours = query(source, f"SELECT * FROM {table} WHERE namespace = 'ours' {newest}")
        assert set(copy.rows(f"SELECT * FROM {table}")) == set(ours), table
    for table in ("meta", "models", "sqlite_sequence"):
        assert set(copy.rows(f"SELECT * FROM {table}")) == set(
            query(source, f"SELECT * FROM {table}")
        )
    schema = "SELECT sql FROM sqlite_schema ORDER BY name"
    assert copy.rows(schema) == query(source, schema)
    assert copy.value("SELECT count(*) FROM supplied_vectors") == 1
    assert copy.rows("PRAGMA foreign_key_check") == []


def test_no_table_is_read_whole_to_find_them(copy):
    for table in [*copy.column(NAMESPACED), "supplied_vectors"]:
        plan = copy.rows(f"EXPLAIN QUERY PLAN SELECT * FROM {table} WHERE {belonging(copy, table)}")
        assert not [step for *_, step in plan if step.startswith("SCAN")], table

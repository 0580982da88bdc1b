from contextlib import closing

import apsw
import pytest

import hypnod
from hypnod_daemon.engine.store.migrations import Schema, open_current
from hypnod_daemon.engine.store.store import SCHEMA


@pytest.fixture
def add_migration(tmp_path):
    (tmp_path / "pets" / "schema").mkdir(parents=True)
    add = lambda name, sql: (tmp_path / "pets" / "schema" / f"{name}.sql").write_text(sql)  # noqa: E731
    add("001", "CREATE TABLE pets (name TEXT); INSERT INTO pets VALUES ('Rex');")
    rows(tmp_path)
    return add


def rows(folder):
    schemas = [SCHEMA, Schema("pets", folder / "pets" / "schema")]
    with closing(open_current(folder / "hypnod.db", schemas, folder / "backups", 0)) as connection:
        return connection.execute("SELECT * FROM pets").fetchall()


def test_a_migration_keeps_the_rows_and_a_copy_from_before(tmp_path, add_migration):
    assert not (tmp_path / "backups").exists()
    add_migration("002", "ALTER TABLE pets ADD COLUMN legs INTEGER DEFAULT 4;")
    assert rows(tmp_path) == rows(tmp_path) == [("Rex", 4)]
    (backup,) = (tmp_path / "backups").iterdir()
    assert apsw.Connection(str(backup)).execute("SELECT * FROM pets").fetchall() == [("Rex",)]


def test_a_migration_that_fails_changes_nothing(tmp_path, add_migration):
    add_migration("002", "DELETE FROM pets; SELECT no_such_function();")
    with pytest.raises(apsw.SQLError):
        rows(tmp_path)
    (tmp_path / "pets" / "schema" / "002.sql").unlink()
    assert rows(tmp_path) == [("Rex",)]


def test_a_migration_that_was_edited_is_noticed(tmp_path, add_migration):
    add_migration("001", "CREATE TABLE pets (name BLOB);")
    with pytest.raises(hypnod.FailedPrecondition, match="format"):
        rows(tmp_path)

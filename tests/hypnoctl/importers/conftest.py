import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from hypnoctl.main import main


@pytest.fixture
def load(daemon, h):
    """Runs `hypnoctl import` in this process, which is quicker, and checks that it adds up."""

    def call(path, *options, into=h, status=0):
        arguments = ["--home", daemon.home, "-n", into.namespace, "--json", "import", path]
        result = CliRunner().invoke(main, [*map(str, arguments), *options], catch_exceptions=False)
        assert result.exit_code == status, result.output
        if not result.stdout:
            return result.stderr
        report = json.loads(result.stdout)
        for table in (t for source in report["sources"] for t in source["tables"].values()):
            assert table["read"] == table["imported"] + table["skipped"]
            assert table["skipped"] == sum(table["reasons"].values())
        return report

    return call


@pytest.fixture
def load_twice(load):
    """Gives each table's account of the first time. The second must add nothing."""

    def call(path, *options, status=0):
        first, second = (
            {
                k: v
                for source in load(path, *options, status=status)["sources"]
                for k, v in source["tables"].items()
            }
            for _ in range(2)
        )
        assert not any(table["imported"] for table in second.values())
        return {name: table["reasons"] or table["imported"] for name, table in first.items()}

    return call


@pytest.fixture
def database(tmp_path):
    def make(**tables):
        with closing(sqlite3.connect(tmp_path / "source.db")) as connection, connection:
            for name, rows in tables.items():
                columns = list({column: None for row in rows for column in row})
                quoted = ", ".join(f'"{column}"' for column in columns)
                connection.execute(f"CREATE TABLE {name} ({quoted})")
                for row in rows:
                    values = [row.get(column) for column in columns]
                    connection.execute(
                        f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})",
                        [json.dumps(v) if isinstance(v, dict | list) else v for v in values],
                    )
        return tmp_path / "source.db"

    return make


@pytest.fixture
def jsonl(tmp_path):
    def make(*rows, name="source.jsonl"):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return make

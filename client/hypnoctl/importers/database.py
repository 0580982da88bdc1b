"""Reads another program's SQLite file without touching it."""

from __future__ import annotations

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from hypnoctl.importers.rows import SourceRow, fold
from hypnoctl.importers.target import Item, Record, Target
from hypnoctl.importers.text_files import Rows, Unreadable
from hypnod._contract.decoding import decode_value

MAGIC = b"SQLite format 3\0"
COMPANIONS = ("-wal", "-journal", "-shm")

_SEARCH_INDEX = re.compile(r".*_fts(_\w+)?")


def _text(encoding: str | None, raw: bytes) -> str:
    """Decode a text column, in which SQLite stores whatever bytes a program hands it."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return decode_value(raw, encoding)


class Database:
    def __init__(self, path: Path, stack: ExitStack, encoding: str | None = None) -> None:
        """Opening it in place would make or change the files beside it, so those are copied."""
        self.path = path = path.resolve()
        address = f"{path.as_uri()}?immutable=1"
        if logs := [log for end in COMPANIONS[:2] if (log := Path(f"{path}{end}")).exists()]:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hypnod-")))
            for file in (path, *logs):
                shutil.copyfile(file, folder / file.name)
            address = (folder / path.name).as_uri()
        self._connection = sqlite3.connect(address, uri=True)
        stack.callback(self._connection.close)
        self._connection.text_factory = partial(_text, encoding)
        try:
            names = self._connection.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
            )
            self.tables = {name: self._count(name) for (name,) in names.fetchall()}
        except sqlite3.Error as error:
            raise Unreadable(f"SQLite cannot read it: {error}.") from None

    def _count(self, table: str) -> int:
        try:
            return int(self._select("count(*)", table).fetchone()[0])
        except sqlite3.DatabaseError:
            return (
                0  # It is damaged, which reading it shows; or of an extension that is not loaded.
            )

    def _select(self, what: str, table: str) -> sqlite3.Cursor:
        quoted = table.replace('"', '""')
        return self._connection.execute(f'SELECT {what} FROM "{quoted}"')

    def has(self, table: str, *columns: str) -> bool:
        if table not in self.tables:
            return False
        found = self._connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
        return {fold(name) for (name,) in found} >= set(map(fold, columns))

    def rows(self, table: str) -> Rows:
        try:
            if table in self.tables:
                cursor = self._select("*", table)
                names = [column[0] for column in cursor.description]
                for number, values in enumerate(cursor, 1):
                    yield f"row {number}", dict(zip(names, values, strict=True))
        except sqlite3.Error as error:
            raise Unreadable(f"SQLite cannot read its table {table}: {error}.") from None

    def each(self, table: str) -> Iterator[SourceRow]:
        """Yield a table's rows for looking ahead. Damage is reported when it is converted."""
        with suppress(Unreadable):
            yield from (SourceRow(fields) for _, fields in self.rows(table))

    def convert(
        self, target: Target, mapped: Mapping[str, Callable[[SourceRow], Iterable[Record]]]
    ) -> Iterator[Item]:
        """Convert the mapped tables in their order, then account for all the others."""
        damage = []
        for table, to_records in mapped.items():
            try:
                yield from target.convert(table, self.rows(table), to_records)
            except Unreadable as error:
                damage.append(str(error))
        for table, count in self.tables.items():
            if table not in mapped or not count:
                reason = "hypnod has no use for this table"
                if _SEARCH_INDEX.fullmatch(table):
                    reason = "a search index, which hypnod builds itself"
                elif table.endswith(("embeddings", "vectors")):
                    reason = "foreign vectors; hypnod embeds the texts itself"
                yield Item(table, "", [], reason, rows=count)
        if damage:
            raise Unreadable(" ".join(damage))

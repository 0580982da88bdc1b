"""What a subject writes to have its rows exported and imported."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hypnod._contract.errors import NotFound
from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.fields import Field
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import Transaction, View

SCHEMA = Schema.beside("transfer", __file__)

Record = dict[str, Any]
# Where an export has got to among the records of one type.
Position = int | str


class Adjusted(NamedTuple):
    """A record was added, but not quite as given."""

    how: str


@dataclass(kw_only=True)
class Records:
    """One type of record. By itself it can only be imported."""

    name: str
    fields: Mapping[str, Field]
    # The tables whose rows these records carry.
    tables: tuple[str, ...] = ()

    def count(self, view: View) -> int:
        return 0

    def export(self, view: View, after: Position) -> Iterator[tuple[Position, Record]]:
        return iter(())

    def prepare(self, record: Any, redactor: Redactor) -> Record:
        """Check a record, away from the writer."""
        return f.load_all(self.fields, record, redactor)

    def exists(self, view: View, row: Record) -> bool:
        raise NotImplementedError

    def add(self, tx: Transaction, row: Record) -> Adjusted | None:
        raise NotImplementedError


class Reference(NamedTuple):
    """A column that holds another row's seq. In a record it is that row's id or name."""

    table: str
    column: str = "id"

    def seq_of(self, view: View, value: str) -> int | None:
        sql = f"SELECT seq FROM {self.table} WHERE namespace = ? AND {self.column} = ? LIMIT 1"
        seq: int | None = view.connection.execute(sql, (view.namespace, value)).get
        return seq

    def require(self, view: View, value: str) -> int:
        if seq := self.seq_of(view, value):
            return seq
        raise NotFound(f"It refers to {value!r}, which is not among the {self.table}.", "NO_PARENT")


class Children(NamedTuple):
    """Rows of another table that are exported as a list inside their parent's record."""

    table: str
    # The column that holds the parent's seq.
    parent: str
    fields: Mapping[str, Field]


@dataclass(kw_only=True)
class TableRecords(Records):
    """A record for each row of a table. A field is the column of its name."""

    table: str
    # The columns by which a row is known to be there already.
    key: tuple[str, ...]
    where: str = "1"
    order: str = "rowid"
    references: Mapping[str, Reference] = field(default_factory=dict)
    children: Mapping[str, Children] = field(default_factory=dict)
    # Adds the columns that follow from the fields.
    derive: Callable[[Record], Record] = lambda row: {}
    # The same, for those that need the database. It is given the references as seqs.
    complete: Callable[[Transaction, Record], Record] = lambda tx, row: {}
    # Gets the new row's seq. It adds what hangs on it, and raises if the row cannot be used.
    finish: Callable[[Transaction, int], object] = lambda tx, seq: None

    def __post_init__(self) -> None:
        self.tables += (self.table, *(each.table for each in self.children.values()))
        self._columns = dict(self.fields)
        same = "".join(f" AND {name} = ?" for name in self.key)
        self._find = f"SELECT 1 FROM {self.table} WHERE namespace = ?{same} LIMIT 1"
        self.fields = self._columns | {
            name: f.children(each.fields) for name, each in self.children.items()
        }

    def count(self, view: View) -> int:
        return int(
            view.value(
                f"SELECT count(*) FROM {self.table} t WHERE namespace = :namespace AND {self.where}"
            )
        )

    def export(self, view: View, after: Position) -> Iterator[tuple[Position, Record]]:
        shown = (
            f"(SELECT {to.column} FROM {to.table} WHERE seq = t.{name})"
            if (to := self.references.get(name))
            else f"t.{name}"
            for name in self._columns
        )
        for position, *values in view.scan(
            f"SELECT t.{self.order}, {', '.join(shown)} FROM {self.table} t WHERE t.namespace = "
            f":namespace AND {self.where} AND t.{self.order} > :after ORDER BY 1",
            after=after,
        ):
            record = f.dump_all(self._columns, values)
            for name, (table, parent, fields) in self.children.items():
                sql = (
                    f"SELECT {', '.join(fields)} FROM {table} WHERE {parent} = :seq ORDER BY rowid"
                )
                record[name] = [f.dump_all(fields, each) for each in view.rows(sql, seq=position)]
            yield position, record

    def prepare(self, record: Any, redactor: Redactor) -> Record:
        row = super().prepare(record, redactor)
        return row | self.derive(row)

    def exists(self, view: View, row: Record) -> bool:
        key = [
            to.seq_of(view, row[name]) if (to := self.references.get(name)) else row[name]
            for name in self.key
        ]
        return bool(view.connection.execute(self._find, (view.namespace, *key)).get)

    def add(self, tx: Transaction, row: Record) -> None:
        columns = {name: value for name, value in row.items() if name not in self.children}
        columns |= {name: to.require(tx, row[name]) for name, to in self.references.items()}
        seq = tx.insert(self.table, **columns | self.complete(tx, columns))
        for name, (table, parent, _) in self.children.items():
            for child in row[name]:
                given = {k: tx.now if v is f.Missing.NOW else v for k, v in child.items()}
                tx.insert(table, **{parent: seq}, **given)
        self.finish(tx, seq)


@dataclass(kw_only=True)
class Statements(Records):
    """Records that act on what is there, as a call would. Each acts once for its `source`."""

    apply: Callable[[Transaction, Record], Adjusted | None]
    is_kept: bool = True

    def __post_init__(self) -> None:
        self.fields = {"source": f.ID, **self.fields}

    def exists(self, view: View, row: Record) -> bool:
        return was_imported(view, row["source"])

    def add(self, tx: Transaction, row: Record) -> Adjusted | None:
        note_imported(tx, row["source"], is_kept=self.is_kept)
        return self.apply(tx, row)


def was_imported(view: View, source: str) -> bool:
    sql = "SELECT 1 FROM imported WHERE namespace = :namespace AND source = :source"
    return bool(view.value(sql, source=source))


def note_imported(tx: Transaction, source: str, *, is_kept: bool = True) -> None:
    tx.insert("imported", source=source, is_kept=is_kept)


IMPORTED = TableRecords(
    name="imported",
    table="imported",
    key=("source",),
    where="is_kept",
    fields={"source": f.ID},
    derive=lambda row: {"is_kept": True},
)

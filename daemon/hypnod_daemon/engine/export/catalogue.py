"""Every type of record, and the export and import that go through them."""

from __future__ import annotations

import json
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import apsw

from hypnod._contract.errors import Error, InvalidArgument
from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.fields import Missing
from hypnod_daemon.engine.export.records import Adjusted, Position, Record, Records
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import Transaction, View

T = TypeVar("T")

IMPORTED_EVENT = "namespace.imported"

# The tables that an export leaves out, and why that loses nothing.
_ENGINES_OWN = {
    **dict.fromkeys(
        ("meta", "migrations", "models", "jobs", "hooks", "erasures"), "about this file"
    ),
    **dict.fromkeys(
        ("namespaces", "documents", "backlog", "tallies", "snapshots", "snapshot_changes"),
        "derived from the rest",
    ),
    **dict.fromkeys(
        ("receipts", "receipt_ids", "spool_cursors", "refused_writes"), "about calls to this daemon"
    ),
    **dict.fromkeys(
        ("sync_progress", "sync_links", "sync_erasures"), "about this daemon's sharing"
    ),
    **dict.fromkeys(("sleep_cycles", "sleep_changes", "sleep_marks"), "about this daemon's sleep"),
}
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
# What a record with sound fields can still raise, when its parts do not fit together.
_UNUSABLE = (
    apsw.ConstraintError,
    apsw.MismatchError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
)


# Whether a record was added, or why it could not be.
Outcome = bool | Adjusted | str


class Prepared(NamedTuple):
    """A line of an import that has been checked and is ready to be added."""

    type: str
    row: Record
    # The fields that get their values when it is written.
    missing: dict[str, Missing]


# For each line of an import, its record or why it is refused.
Batch = list[Prepared | str]


class Catalogue:
    """All types of record, with the export and the import of a namespace."""

    def __init__(self, types: Mapping[str, Records], unexported: Mapping[str, str]) -> None:
        # In the order of export, in which a record comes after those that it refers to.
        self.types = types
        self.left_out = ChainMap(dict(_ENGINES_OWN), unexported)  # type: ignore[arg-type]

    @cached_property
    def _days(self) -> dict[str, list[str]]:
        return self._fields_like(f.DAYS_AGO)

    @cached_property
    def _revisions(self) -> dict[str, list[str]]:
        return self._fields_like(f.REVISION)

    def _fields_like(self, example: f.Field) -> dict[str, list[str]]:
        return {
            name: [field for field, its in records.fields.items() if its.load is example.load]
            for name, records in self.types.items()
        }

    def count(self, view: View) -> int:
        return sum(each.count(view) for each in self.types.values())

    def export(
        self, view: View, start: str, after: Position
    ) -> Iterator[tuple[str, Position, bytes]]:
        """Lines from a position on, each with its type and its own position."""
        names, today = list(self.types), active_days.today(view)
        if start and start not in names:
            raise InvalidArgument("page_token did not come from this listing.", "BAD_PAGE_TOKEN")
        for name in names[names.index(start) if start else 0 :]:
            days = {day: self.types[name].fields[day].default for day in self._days[name]}
            for position, record in self.types[name].export(view, after if name == start else 0):
                for day, default in days.items():
                    if (stored := record.get(day, default)) is not None:
                        record[day] = today - stored
                yield name, position, f"{_ENCODER.encode({'record': name} | record)}\n".encode()

    def prepare_all(self, lines: bytes, redactor: Redactor) -> Batch:
        """Parse, check, redact and analyse JSON Lines. It needs no database."""
        lines = lines.removesuffix(b"\n")
        return [self._prepare(line, redactor) for line in lines.split(b"\n")] if lines else []

    def _prepare(self, line: bytes, redactor: Redactor) -> Prepared | str:
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            return "It is not valid JSON."
        name = record.pop("record", None) if isinstance(record, dict) else None
        if not isinstance(name, str) or name not in self.types:
            return f"This hypnod knows no type of record {str(name)[:50]!r}."
        try:
            row = self.types[name].prepare(record, redactor)
        except Error as error:
            return str(error)
        except _UNUSABLE:
            return "Its fields do not fit together."
        missing = {field: value for field, value in row.items() if type(value) is Missing}
        return Prepared(name, row, missing)

    def add_all(self, tx: Transaction, batch: Batch) -> list[Outcome]:
        if not any(isinstance(each, Prepared) and not self.exists(tx, each) for each in batch):
            return [each if isinstance(each, str) else False for each in batch]
        # Versions are kept as they were, so the store's own must come after them all.
        given = (
            each.row[name]
            for each in batch
            if isinstance(each, Prepared)
            for name in self._revisions[each.type]
        )
        highest = max((value for value in given if isinstance(value, int)), default=0)
        revision = tx.emit(IMPORTED_EVENT, "", after=highest)
        add = partial(self._add, tx, revision)
        # A savepoint for each record would cost a third of the time, and few batches need them.
        outcomes = tried(
            tx, lambda: [each if isinstance(each, str) else add(each) for each in batch]
        )
        if isinstance(outcomes, str):
            outcomes = [
                each if isinstance(each, str) else tried(tx, partial(add, each)) for each in batch
            ]
        if any(isinstance(each, Prepared) and self._days[each.type] for each in batch):
            active_days.ensure_started(tx)
        return outcomes

    def exists(self, view: View, prepared: Prepared) -> bool:
        type, row, missing = prepared
        # Left to default, a time is never the same twice.
        return self.types[type].exists(view, row | dict.fromkeys(missing) if missing else row)

    def _add(self, tx: Transaction, revision: int, prepared: Prepared) -> Outcome:
        records, row, missing = self.types[prepared.type], prepared.row, prepared.missing
        for name, default in missing.items():
            row[name] = tx.now if default is Missing.NOW else revision
        missing.clear()
        if records.exists(tx, row):
            return False
        if days := [name for name in self._days[records.name] if row[name] is not None]:
            today = active_days.today(tx) or 1
            row = row | {name: today - row[name] for name in days}
        return records.add(tx, row) or True


def tried(tx: Transaction, work: Callable[[], T]) -> T | str:
    """Run work in a savepoint. Return its result, or roll it back and say why it failed."""
    emitted = tx.changes.revision
    tx.connection.execute("SAVEPOINT records")
    result: T | str
    try:
        result = work()
    except (Error, *_UNUSABLE) as error:
        tx.connection.execute("ROLLBACK TO records")
        tx.changes.revision = emitted
        result = _why(error)
    tx.connection.execute("RELEASE records")
    return result


def _why(error: Any) -> str:
    if isinstance(error, Error):
        return str(error)
    if isinstance(error, apsw.ConstraintError) and "UNIQUE" in str(error):
        return "Its id or key is in use by another record, perhaps in another namespace."
    return "Its fields do not fit together."

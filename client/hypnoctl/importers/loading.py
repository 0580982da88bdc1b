"""Sends a source's records to the daemon in batches, and keeps the account."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

import hypnod
from hypnoctl.importers.target import Item
from hypnoctl.importers.text_files import Unreadable
from hypnod._contract import limits

ALREADY_THERE = "already imported"

_BATCH_RECORDS = 500
_BATCH_BYTES = 4 * limits.MIB
_REASONS_KEPT, _REMARKS_KEPT = 20, 1000
# A record of this type stands for no row. It only has to be there before those that do.
_SCAFFOLDING = b'{"record":"q_table"'


@dataclass
class TableCounts:
    """How many rows of a source's table were read, imported and skipped, and why."""

    read: int = 0
    imported: int = 0
    skipped: int = 0
    reasons: dict[str, int] = field(default_factory=dict)


@dataclass
class Remark:
    """What was wrong with a row or was changed in it, and where the row is."""

    table: str
    place: str
    reason: str


@dataclass
class Account:
    """The report on importing one file."""

    path: str
    format: str
    encoding: str | None = None
    namespaces: list[str] = field(default_factory=list)
    tables: dict[str, TableCounts] = field(default_factory=dict)
    bad_rows: int = 0
    # The first thousand bad rows, and of those that were imported with a change.
    problems: list[Remark] = field(default_factory=list)
    adjusted: list[Remark] = field(default_factory=list)
    # Why it could not be read to its end.
    error: str | None = None

    def enter(self, item: Item) -> None:
        if item.is_bad:
            self.bad_rows += 1
            _remark(self.problems, item, item.reason)
        if not item.table:
            return
        table = self.tables.setdefault(item.table, TableCounts())
        table.read += item.rows
        if not item.reason:
            table.imported += item.rows
        elif item.rows:
            table.skipped += item.rows
            has_room = item.reason in table.reasons or len(table.reasons) < _REASONS_KEPT
            reason = item.reason if has_room or not item.is_bad else "other faults"
            table.reasons[reason] = table.reasons.get(reason, 0) + item.rows

    @property
    def has_failed(self) -> bool:
        read = sum(table.read for table in self.tables.values())
        return self.error is not None or 0 < read <= self.bad_rows


def _remark(remarks: list[Remark], item: Item, reason: str) -> None:
    if len(remarks) < _REMARKS_KEPT:
        remarks.append(Remark(item.table, item.place, reason))


def load(
    h: hypnod.Client,
    items: Iterable[Item],
    account: Account,
    *,
    dry_run: bool,
    on_progress: Callable[[int], None],
) -> None:
    done = 0
    for batch, following in pairwise(chain(_batches(_until_unreadable(items, account)), [[]])):
        namespace = next((item.namespace for item in batch if item.namespace), h.namespace)
        if namespace not in account.namespaces[-1:]:
            account.namespaces.append(namespace)
        _send(h.scoped(namespace), batch, following, account, dry_run=dry_run)
        on_progress(done := done + sum(item.rows for item in batch))


def _until_unreadable(items: Iterable[Item], account: Account) -> Iterator[Item]:
    try:
        for item in items:
            if any(len(line) >= limits.LINES_BYTES - _BATCH_BYTES for line in item.lines):
                item = item._replace(lines=[], reason="It is over 26 MiB as a record.", is_bad=True)
            yield item
    except Unreadable as error:
        account.error = str(error)


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    records = size = 0
    namespace = ""
    for item in items:
        is_elsewhere = item.namespace not in ("", namespace)
        if batch and (records >= _BATCH_RECORDS or size >= _BATCH_BYTES or is_elsewhere):
            yield batch
            batch, records, size = [], 0, 0
        batch.append(item)
        namespace = item.namespace or namespace
        records += len(item.lines) or 1
        size += sum(map(len, item.lines))
    if batch:
        yield batch


def _send(
    h: hypnod.Client, batch: list[Item], following: list[Item], account: Account, *, dry_run: bool
) -> None:
    lines, later = ([line for item in each for line in item.lines] for each in (batch, following))
    present: set[int] = set()
    refused: dict[int, str] = {}
    adjusted: dict[int, str] = {}
    for first in range(0, len(lines), limits.BATCH_ITEMS):
        last = first + limits.BATCH_ITEMS
        next_lines = (lines[last:] or later)[: limits.BATCH_ITEMS]
        reply = h.transfer.import_records(lines[first:last], dry_run=dry_run, next_lines=next_lines)
        present |= {first + index for index in reply.present}
        refused |= {first + index: why for index, why in reply.refused.items()}
        adjusted |= {first + index: how for index, how in reply.adjusted.items()}
    end = 0
    for item in batch:
        its = range(end, end := end + len(item.lines))
        own = its[1:] if len(its) > 1 and lines[its[0]].startswith(_SCAFFOLDING) else its
        if reason := next((refused[index] for index in its if index in refused), ""):
            item = item._replace(reason=reason, is_bad=True)
        elif own and present.issuperset(own):
            item = item._replace(reason=ALREADY_THERE)
        for index in adjusted.keys() & its if adjusted else ():
            _remark(account.adjusted, item, adjusted[index])
        account.enter(item)

"""Numbers each erasure, so that it can be repeated in any copy of the database that predates it.

An erasure waits in the table `erasures` until the backups have been cleaned. After that only a hash
of it is kept, in a file beside the database, which a restore consults.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hypnod._contract import limits
from hypnod._contract.files import replacing, sync, sync_descriptor
from hypnod_daemon.engine.store.transaction import Transaction, View

LEDGER = "erased"
NAMESPACE = "namespace"

_COUNTER = "erasures"
_ITEM_LINE = re.compile(rb"^([0-9a-f]{32}) (\d+)\n", re.MULTILINE)
# Past this size, the ledger keeps its namespaces and only this many of the latest items.
_LEDGER_BYTES, _ITEMS_KEPT = 64 * limits.MIB, 1_000_000


@dataclass(frozen=True)
class Eraser:
    """How one kind of thing is found and erased, in the database or in a copy of it."""

    name: str
    # Selects `namespace` and `id` for all that exist.
    sql: str
    erase: Callable[[Transaction, str], object]


Erasers = Mapping[str, Eraser]


class Erasure(NamedTuple):
    """One thing that a client has erased."""

    number: int
    namespace: str
    kind: str
    id: str


def note(tx: Transaction, kind: str, id: str) -> None:
    """Record an erasure, in the transaction that makes it."""
    tx.set_meta(_COUNTER, number := count(tx) + 1)
    tx.execute(
        "INSERT INTO erasures VALUES (:n, :namespace, :kind, :id)", n=number, kind=kind, id=id
    )
    # A name of several parts starts with the id of the record that it belongs to.
    for each in {id, id.partition(" ")[0]}:
        tx.changes.erased_ids.add(each)
        blank_receipts(tx, each)


def blank_receipts(tx: Transaction, id: str) -> None:
    """Take the texts out of the stored replies that are tied to an id."""
    tx.execute(
        "UPDATE receipts SET texts = '[]' WHERE seq IN "
        "(SELECT receipt FROM receipt_ids WHERE namespace = :namespace AND id = :id)",
        id=id,
    )


def tie_to_receipt(tx: Transaction, ids: Iterable[str], receipt: int) -> None:
    """Have the erasure of any of these ids take the texts out of a receipt."""
    rows = ((tx.namespace, id, receipt) for id in ids)
    tx.connection.executemany("INSERT INTO receipt_ids VALUES (?, ?, ?)", rows)


def count(view: View) -> int:
    """The number of the last erasure that this file has seen."""
    return view.meta(_COUNTER) or 0


def waiting(view: View) -> list[Erasure]:
    """The erasures that have yet to be repeated in the backups, oldest first."""
    return list(map(Erasure._make, view.scan("SELECT * FROM erasures ORDER BY number")))


def is_held(view: View, erasure: Erasure, erasers: Erasers) -> bool:
    """Whether a copy of the database has what was erased."""
    sql = f"SELECT 1 FROM ({erasers[erasure.kind].sql}) WHERE namespace = :space AND id = :id"
    return erasure.number > count(view) and bool(
        view.value(f"{sql} LIMIT 1", space=erasure.namespace, id=erasure.id)
    )


def repeat(tx: Transaction, erasures: Iterable[Erasure], erasers: Erasers) -> int:
    """Erase in a copy of the database whatever it holds of these, and return how many."""
    held = [each for each in erasures if is_held(tx, each, erasers)]
    seen = count(tx)
    for each in held:
        there = Transaction(tx.connection, each.namespace, tx.now, tx.agent)
        if is_held(there, each._replace(number=count(tx) + 1), erasers):  # One may take another.
            erasers[each.kind].erase(there, each.id)
    tx.execute("DELETE FROM erasures")
    tx.set_meta(_COUNTER, seen)
    return len(held)


def settle(tx: Transaction, home: Path, erasures: list[Erasure]) -> None:
    """Move erasures from the table to the ledger."""
    items = (each for each in erasures if each.kind != NAMESPACE)
    append(home, "".join(f"{_hash(*each[1:])} {each.number}\n" for each in items))
    tx.execute("DELETE FROM erasures WHERE number <= :last", last=erasures[-1].number)


def append(home: Path, lines: str) -> None:
    """Add to the ledger. It is no part of the database, and so outlasts going back to a backup."""
    file = home / LEDGER
    is_new = not file.exists()
    with file.open("a") as ledger:
        ledger.write(lines)
        ledger.flush()
        sync_descriptor(ledger.fileno())
    if is_new:
        sync(home)
    if file.stat().st_size > _LEDGER_BYTES:
        kept = sorted(_read(home).items(), key=lambda item: item[1])[-_ITEMS_KEPT:]
        namespaces = _ITEM_LINE.sub(b"", file.read_bytes())
        with replacing(file) as aside:
            aside.write_bytes(namespaces + "".join(f"{h} {n}\n" for h, n in kept).encode())


def in_ledger(view: View, home: Path, erasers: Erasers) -> Iterator[Erasure]:
    """The things in a database that the ledger has as erased after it was copied."""
    seen = count(view)
    later = {hash: number for hash, number in _read(home).items() if number > seen}
    for eraser in erasers.values() if later else ():
        for namespace, id in view.rows(eraser.sql):
            if number := later.get(_hash(namespace, eraser.name, id)):
                yield Erasure(number, namespace, eraser.name, id)


def catch_up(tx: Transaction, home: Path, at_least: int = 0) -> None:
    """Have a new or restored database number its erasures after all those in the ledger."""
    if (last := max(at_least, *_read(home).values(), 0)) > count(tx):
        tx.set_meta(_COUNTER, last)


def _read(home: Path) -> dict[str, int]:
    file = home / LEDGER
    lines = _ITEM_LINE.findall(file.read_bytes()) if file.exists() else []
    return {hash.decode(): int(number) for hash, number in lines}


def _hash(namespace: str, kind: str, id: str) -> str:
    return hashlib.sha256(f"{namespace}\0{kind}\0{id}".encode()).hexdigest()[:32]

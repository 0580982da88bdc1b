"""Carries the erasure of a namespace to Postgres, whatever the settings say by then."""

from __future__ import annotations

import os
from collections import defaultdict

from hypnod_daemon.engine.sharing.postgres import Postgres
from hypnod_daemon.engine.store import namespaces
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction, View

_WHOLE = ""


def note(tx: Transaction, *, is_whole: bool) -> None:
    """Where only single items are shared, those of other machines are not ours to erase."""
    ours = "SELECT key FROM sync_links WHERE namespace = :namespace AND is_ours"
    name, token = namespaces.tombstone(tx.namespace), os.urandom(16).hex()
    for key in [_WHOLE] if is_whole else tx.column(ours):
        tx.execute(
            "INSERT INTO sync_erasures VALUES (:name, :key, :token)",
            name=name,
            key=key,
            token=token,
        )


def is_waiting(view: View) -> bool:
    sql = "SELECT 1 FROM sync_erasures WHERE tombstone = :name LIMIT 1"
    return bool(view.value(sql, name=namespaces.tombstone(view.namespace)))


def count(view: View) -> int:
    return int(view.value("SELECT count(DISTINCT tombstone) FROM sync_erasures"))


async def send(store: Store, postgres: Postgres) -> None:
    if not (rows := store.peek(EVERYWHERE, lambda view: view.rows("SELECT * FROM sync_erasures"))):
        return
    keys: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for tombstone, key, token in rows:
        keys[tombstone][token].append(key)
    # An erased name is kept here only as a hash.
    for name in await postgres.names():
        for token, its in keys[namespaces.tombstone(name)].items():
            async with postgres.locked(name) as head:
                if await postgres.has_batch(token):
                    continue
                if _WHOLE in its:
                    await postgres.erase(head, token)
                else:
                    await postgres.delete(head, its, token)
    sql = "DELETE FROM sync_erasures WHERE (tombstone, key, token) = (?, ?, ?)"
    await store.write(EVERYWHERE, lambda tx: tx.connection.executemany(sql, rows).fetchall())

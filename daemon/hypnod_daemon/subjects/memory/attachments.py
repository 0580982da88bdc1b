"""Rows that other subjects keep about a memory, under its `id`, and that must go when it does."""

from __future__ import annotations

from hypnod_daemon.engine.store.slices import in_slices
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction


def erase(table: str, tx: Transaction, id: str) -> bool:
    return tx.execute(f"DELETE FROM {table} WHERE id = :id AND namespace = :namespace", id=id) > 0


async def prune(store: Store, table: str) -> None:
    """Delete the rows whose memories were pruned, and can no longer come back."""
    orphans = await store.read(
        EVERYWHERE,
        lambda view: view.column(
            f"SELECT id FROM {table} t WHERE NOT EXISTS (SELECT 1 FROM memories WHERE id = t.id) "
            "AND NOT EXISTS (SELECT 1 FROM sleep_changes WHERE subject = t.id AND undo IS NOT NULL)"
        ),
    )
    await in_slices(
        store,
        EVERYWHERE,
        orphans,
        lambda tx, id: tx.execute(f"DELETE FROM {table} WHERE id = :id", id=id),
    )

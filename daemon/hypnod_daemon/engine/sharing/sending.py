"""Gathers a batch for Postgres, and settles it exactly once, whatever becomes of the reply."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

from hypnod._contract import limits
from hypnod_daemon.engine.sharing import links
from hypnod_daemon.engine.sharing.links import DELETED, PRUNED, REJOINED, REPLACED, Link
from hypnod_daemon.engine.sharing.shared_types import SharedTypes, digest, to_body
from hypnod_daemon.engine.sharing.taking import Item
from hypnod_daemon.engine.store.transaction import Transaction, View

BATCH_BYTES = 8 * limits.MIB


class Outgoing(NamedTuple):
    """A changed link with the item to send for it, or None if Postgres has that already."""

    link: Link
    # None if Postgres needs to hear nothing.
    item: Item | None
    base: str | None


def gather(
    view: View, types: SharedTypes, waiting: Sequence[Link], stamp: int, most_bytes: float
) -> list[Outgoing]:
    """`stamp` is for those that have changed."""
    batch, size = [], 0
    for link in waiting:
        shared_type = types[link.type_name]
        if link.state == DELETED:
            tombstone = Item(link.key, link.type_name, None, bool(link.is_single), None, stamp)
            batch.append(Outgoing(link, tombstone if link.base else None, None))
        elif link.state == PRUNED or (state := shared_type.read(view, link.subject)) is None:
            batch.append(Outgoing(link, None, link.base))
        else:
            body = to_body(state)
            has_changed = digest(body) != link.digest
            its = max(stamp, link.stamp + 1) if has_changed else link.stamp
            item = Item(
                link.key, link.type_name, body, bool(link.is_single), shared_type.expiry(state), its
            )
            is_news = has_changed or link.is_single or link.state == REJOINED
            batch.append(
                Outgoing(
                    link, item if is_news else None, links.base_for(shared_type, state, body, its)
                )
            )
            if (size := size + len(body)) > most_bytes:
                break
    return batch


def note_sent(tx: Transaction, batch: Sequence[Outgoing], token: str) -> None:
    """Record a batch before sending it. After a crash, the token tells whether it arrived."""
    links.advance(tx, batch=token)
    tx.connection.executemany(
        "UPDATE sync_links SET sending = ? WHERE seq = ? AND key = ?",
        (
            (json.dumps([base, link.changes, link.subject, item is not None]), link.seq, link.key)
            for link, item, base in batch
        ),
    )


def is_in_doubt(view: View) -> bool:
    return any(list(links.LINKS.select(view, "sending IS NOT NULL LIMIT 1")))


def settle(tx: Transaction, types: SharedTypes, *, has_arrived: bool) -> None:
    for link in list(links.LINKS.select(tx, "sending IS NOT NULL")):
        base, changes, subject, was_sent = json.loads(link.sending or "")
        is_current = link.changes == changes
        if not has_arrived:
            tx.update("sync_links", link.seq, sending=None)
        elif is_current and base is None:
            tx.delete("sync_links", link.seq)
        else:
            is_done = link.state in (REPLACED, REJOINED) and link.subject == subject
            tx.update(
                "sync_links",
                link.seq,
                sending=None,
                is_outdated=False,
                base=base,
                changes=0 if is_current else link.changes,
                state="" if is_done else link.state,
            )
            if was_sent and is_current:
                types[link.type_name].announce(tx, subject)

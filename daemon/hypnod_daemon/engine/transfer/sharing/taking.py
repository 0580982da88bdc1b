"""Merges an item from Postgres into what is here."""

from __future__ import annotations

import json
from functools import partial
from typing import NamedTuple

from hypnod.errors import FailedPrecondition
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.engine.transfer.catalogue import tried
from hypnod_daemon.engine.transfer.sharing import links
from hypnod_daemon.engine.transfer.sharing.links import DELETED, REGROWN, REJOINED, REPLACED, Link
from hypnod_daemon.engine.transfer.sharing.sorts import Sort, Sorts, digest, to_body


class Item(NamedTuple):
    key: str
    sort: str
    # None if it was deleted.
    body: str | None
    is_single: bool
    expires_at: int | None = None
    seq: int = 0


def take(tx: Transaction, sorts: Sorts, item: Item, *, overrule: bool = False) -> bool:
    """Return whether something was deleted. What cannot be taken is noted, and holds nothing up."""
    while links.scan(tx, sorts) == links.BATCH:
        pass
    if not (known := links.progress(tx)):
        return False  # The namespace was erased meanwhile.
    link = links.by_key(tx, item.key)
    if item.sort not in sorts:
        outcome: bool | str = f"This hypnod knows no {item.sort[:50]!r}. Upgrade it."
    elif item.body is None:
        outcome = _take_deletion(tx, sorts[item.sort], link)
    else:
        work = partial(_take_state, tx, sorts[item.sort], link, item, known.is_whole, overrule)
        outcome = tried(tx, work)
    if isinstance(outcome, str):
        if link:
            tx.update("sync_links", link.seq, error=outcome, changes=0)
        else:
            tx.insert("sync_links", key=item.key, sort=item.sort, subject="", error=outcome)
    return outcome is True


def _take_deletion(tx: Transaction, sort: Sort, link: Link | None) -> bool:
    if link is None:
        return False
    is_another = link.state in (REPLACED, REGROWN) or (not link.base and link.state != REJOINED)
    is_edited = link.changes and link.state != DELETED and not sort.deletion_is_final
    if not link.error and (is_another or is_edited):
        links.mark(tx, link, base=None, state="" if link.state != DELETED else DELETED)
        return False
    tx.delete("sync_links", link.seq)
    if link.subject:
        sort.delete(tx, link.subject)
    return True


def _take_state(
    tx: Transaction, sort: Sort, link: Link | None, item: Item, is_whole: bool, overrule: bool
) -> bool:
    theirs = json.loads(body := item.body or "")
    agreed = {"base": links.base_for(sort, theirs, body), "error": ""}
    agreed_on = agreed | {"is_single": item.is_single or bool(link and link.is_single)}
    state = link.state if link else ""
    if link and (state == REPLACED or (state == DELETED and theirs["id"] == link.subject)):
        links.mark(tx, link, **agreed_on)
        return False
    if link and link.digest == digest(body) and state != REGROWN and not (overrule or link.error):
        tx.update("sync_links", link.seq, **agreed_on)
        return False

    was_remade = bool(link and link.base and state != REGROWN and link.subject != theirs["id"])
    if link and was_remade:
        sort.delete(tx, link.subject)
    id = sort.find(tx, theirs)
    if id and not is_whole and not (link and link.subject):
        raise FailedPrecondition("Its id is in use here by one that is not shared.", "ID_IN_USE")
    merged, ours = theirs, sort.read(tx, id) if id else None
    if ours and not overrule and not (link and link.digest == digest(to_body(ours))):
        base = link.outline if link and state != REGROWN and not was_remade else None
        merged = sort.merge(ours, theirs, sort.outline(theirs) if state == REJOINED else base)
    if merged != ours:
        (sort.overwrite if overrule else sort.write)(tx, id, merged)

    columns = {**agreed_on, "subject": merged["id"], "state": "", "changes": int(merged != theirs)}
    if link:
        tx.update("sync_links", link.seq, since=link.since if link.changes else tx.now, **columns)
    else:
        tx.insert("sync_links", key=item.key, sort=sort.name, since=tx.now, **columns)
    return was_remade

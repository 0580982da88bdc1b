"""Merges an item from Postgres into what is here."""

from __future__ import annotations

import json
from functools import partial
from typing import NamedTuple

from hypnod._contract.errors import FailedPrecondition
from hypnod_daemon.engine.export.catalogue import tried
from hypnod_daemon.engine.sharing import links
from hypnod_daemon.engine.sharing.links import DELETED, REGROWN, REJOINED, REPLACED, Link
from hypnod_daemon.engine.sharing.shared_types import SharedType, SharedTypes, digest, to_body
from hypnod_daemon.engine.store.transaction import Transaction, View


class Item(NamedTuple):
    """One shared record as Postgres stores it. A deleted one has no body."""

    key: str
    type_name: str
    # None if it was deleted.
    body: str | None
    is_single: bool
    expires_at: int | None = None
    # Orders an item's states. Unlike `seq`, it stays when the item has to be sent again.
    stamp: int = 0
    seq: int = 0


def take(tx: Transaction, types: SharedTypes, item: Item, *, overrule: bool = False) -> bool:
    """Return whether something was deleted. What cannot be taken is noted, and holds nothing up."""
    links.scan_all(tx, types)
    if not (known := links.progress(tx)):
        return False  # The namespace was erased meanwhile.
    link = links.by_key(tx, item.key)
    if link and not (known.is_whole or link.is_single):
        # It is left from a time when all was shared, and what it leads to is now private.
        tx.delete("sync_links", link.seq)
        link = None
    was_outdated = bool(link and link.is_outdated)
    if link and was_outdated:
        overrule = True
        link = link._replace(state="", changes=0, is_outdated=False)
        tx.update("sync_links", link.seq, state="", changes=0, is_outdated=False)
    if item.type_name not in types:
        outcome: bool | str = f"This hypnod knows no {item.type_name[:50]!r}. Upgrade it."
    elif item.body is None:
        outcome = link is not None and take_deletion(
            tx, types[item.type_name], link, item.stamp, is_final=was_outdated
        )
    else:
        work = partial(_take_state, tx, types[item.type_name], link, item, known.is_whole, overrule)
        outcome = tried(tx, work)
    if isinstance(outcome, str):
        if link:
            tx.update("sync_links", link.seq, error=outcome, changes=0)
        else:
            tx.insert("sync_links", key=item.key, sort=item.type_name, subject="", error=outcome)
    return outcome is True


def outlives_deletion(view: View, shared_type: SharedType, link: Link, stamp: float) -> bool:
    """Whether what is here is newer than a deletion in Postgres, or another thing altogether."""
    if link.error or link.state == DELETED or link.is_outdated:
        return False
    if not link.base or link.state in (REPLACED, REGROWN) or _is_stale(link, stamp):
        return True
    ours = None if shared_type.deletion_is_final else shared_type.read(view, link.subject)
    return ours is not None and digest(to_body(ours)) != link.digest


def take_deletion(
    tx: Transaction, shared_type: SharedType, link: Link, stamp: float, *, is_final: bool = False
) -> bool:
    if not is_final and outlives_deletion(tx, shared_type, link, stamp):
        links.mark(tx, link, base=None, state="")
        return False
    tx.delete("sync_links", link.seq)
    if link.subject and link.state != DELETED:  # Else a row with that id is a new, private one.
        shared_type.delete(tx, link.subject)
    return True


def _is_stale(link: Link, stamp: float) -> bool:
    """Whether Postgres has gone back to before what it last agreed on with us."""
    return link.state == REJOINED and stamp <= link.stamp


def _take_state(
    tx: Transaction,
    shared_type: SharedType,
    link: Link | None,
    item: Item,
    is_whole: bool,
    overrule: bool,
) -> bool:
    theirs = json.loads(body := item.body or "")
    agreed = {
        "base": links.base_for(shared_type, theirs, body, item.stamp),
        "error": "",
        "is_single": item.is_single or bool(link and link.is_single),
    }
    state = link.state if link else ""
    if link and (state == REPLACED or (state == DELETED and theirs["id"] == link.subject)):
        links.mark(tx, link, **agreed)
        return False
    if link and link.digest == digest(body) and state != REGROWN and not (overrule or link.error):
        tx.update("sync_links", link.seq, **agreed, state="" if state == REJOINED else state)
        return False

    is_another = bool(link and link.base and link.subject != theirs["id"])
    was_remade = is_another and state not in (REGROWN, REJOINED)
    if link and was_remade:
        shared_type.delete(tx, link.subject)
    id = shared_type.find(tx, theirs)
    if id and not is_whole and not link:
        raise FailedPrecondition(f"{id!r} is in use here by one that is not shared.", "ID_IN_USE")
    merged, ours = theirs, shared_type.read(tx, id) if id else None
    is_ours_as_agreed = link and ours and state != REJOINED and link.digest == digest(to_body(ours))
    if ours and not (overrule or is_ours_as_agreed):
        base = link.outline if link and state != REGROWN and not is_another else None
        # After a loss of history theirs need not build on ours, so nothing may be added twice.
        if link and (_is_stale(link, item.stamp) or (state == REJOINED and is_another)):
            base = shared_type.outline(theirs)
        merged = shared_type.merge(ours, theirs, base)
    if merged != ours:
        (shared_type.overwrite if overrule else shared_type.write)(tx, id, merged)

    columns = {**agreed, "subject": merged["id"], "state": "", "changes": int(merged != theirs)}
    if link:
        tx.update("sync_links", link.seq, since=link.since if link.changes else tx.now, **columns)
    else:
        tx.insert("sync_links", key=item.key, sort=shared_type.name, since=tx.now, **columns)
    return was_remade

"""Makes one entity of two, in such a way that they can be parted again."""

from __future__ import annotations

import json

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.json_text import to_json
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.graph import entities, timeline
from hypnod_daemon.subjects.graph.entities import Entity

_LENDABLE = ("type", "description")


def merge(tx: Transaction, drop: Entity, keep: Entity) -> Entity:
    if drop.seq == keep.seq:
        raise FailedPrecondition("Both name the same entity already.", "SAME_ENTITY")
    if drop.derived or keep.derived:
        raise FailedPrecondition(
            "A derived concept cannot be merged. Add it as an entity first.", "DERIVED"
        )
    own = json.loads(keep.properties or "{}")
    fields = {name: getattr(drop, name) for name in _LENDABLE if not getattr(keep, name)}
    properties = {k: v for k, v in json.loads(drop.properties or "{}").items() if k not in own}
    revision = tx.emit("entity.merged", drop.id, parent=keep.id)
    _move(tx, drop, drop.seq, keep.seq)
    entities.update(
        tx,
        drop,
        merged_into=keep.seq,
        lent=to_json([list(fields), list(properties)]),
        changed=revision,
    )
    timeline.reconcile(tx, keep.seq)
    return entities.update(
        tx, keep, properties=_stored(own | properties), changed=revision, **fields
    )


def attach(tx: Transaction, drop: Entity, host: Entity, lent: str) -> None:
    """Make an imported merge hold again. The host has what was lent to it already."""
    root = entities.root_of(tx, host)
    if root.seq == drop.seq:
        raise FailedPrecondition("An entity cannot be merged into itself.", "SAME_ENTITY")
    _move(tx, drop, drop.seq, root.seq)
    entities.update(tx, drop, merged_into=host.seq, lent=lent)
    entities.update(tx, root)


def split(tx: Transaction, merged: Entity) -> Entity:
    """Take one that was merged away out again, with all that had been merged into it."""
    root = entities.root_of(tx, merged)
    revived = {"changed": tx.emit("entity.split", merged.id, parent=root.id)}
    revived["linked_day"] = active_days.today(tx)
    _move(tx, merged, root.seq, merged.seq)
    _take_back_loans(tx, merged)
    entities.update(tx, entities.at(tx, root.seq), **revived)
    for source in (root.seq, merged.seq):
        timeline.reconcile(tx, source)
    return entities.update(tx, merged, merged_into=None, lent="", **revived)


def _take_back_loans(tx: Transaction, lender: Entity) -> None:
    """Remove what a merged entity lent to its hosts, unless a caller has changed it since."""
    fields, keys = json.loads(lender.lent)
    lent = {k: v for k, v in json.loads(lender.properties or "{}").items() if k in keys}
    host = lender
    while host.merged_into:
        host = entities.at(tx, host.merged_into)
        returned = {name: "" for name in fields if getattr(host, name) == getattr(lender, name)}
        own = {k: v for k, v in json.loads(host.properties or "{}").items() if lent.get(k) != v}
        entities.update(tx, host, properties=_stored(own), **returned)


def _move(tx: Transaction, family_head: Entity, old: int, new: int) -> None:
    """Hand what was said of a family from one entity to another."""
    family = str([member.seq for member in entities.family_of(tx, family_head)])
    for table, column, stated in (
        ("relations", "source", "stated_source"),
        ("relations", "target", "stated_target"),
        ("entity_names", "entity", "owner"),
    ):
        tx.execute(
            f"UPDATE {table} SET {column} = :new "
            f"WHERE {column} = :old AND {stated} IN (SELECT value FROM json_each(:family))",
            old=old,
            new=new,
            family=family,
        )


def _stored(properties: dict[str, object]) -> str:
    return to_json(properties) if properties else ""

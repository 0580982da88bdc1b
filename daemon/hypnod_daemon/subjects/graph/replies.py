"""Turns the graph's rows into the messages that clients see."""

from __future__ import annotations

from hypnod.v1 import graph_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.graph import entities
from hypnod_daemon.subjects.graph.entities import Entity
from hypnod_daemon.subjects.graph.relations import Relation


def entity(view: View, row: Entity) -> pb.Entity:
    return pb.Entity(
        id=row.id,
        namespace=row.namespace,
        name=row.name,
        type=row.type,
        description=row.description,
        properties_json=row.properties,
        aliases=entities.aliases_of(view, row),
        merged_ids=[each.id for each in entities.absorbed_by(view, row.seq)],
        derived=bool(row.derived or row.claimed),
        agent=row.agent,
        created_at=stamp(row.created_at),
    )


def relation(view: View, row: Relation) -> pb.Relation:
    source_id, source, target_id, target = view.row(
        "SELECT s.id, s.name, t.id, t.name FROM entities s, entities t "
        "WHERE s.seq = :source AND t.seq = :target",
        source=row.source,
        target=row.target,
    )
    return pb.Relation(
        namespace=row.namespace,
        source=source,
        type=row.type,
        target=target,
        source_id=source_id,
        target_id=target_id,
        weight=row.weight,
        evidence=row.evidence,
        valid_from=stamp(row.valid_from),
        valid_until=stamp(row.valid_until if row.valid_until < FOREVER else None),
        exclusive=bool(row.exclusive),
        derived=bool(row.derived or row.claimed),
        agent=row.agent,
    )

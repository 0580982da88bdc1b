"""`h.graph`: entities, and the relations between them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hypnod._api.records import Memory
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import (
    Calls,
    Feed,
    Mode,
    Steps,
    arguments_of,
    call,
    in_batches,
    listed,
    listing,
    send,
)
from hypnod.v1 import graph_pb2 as pb


@dataclass(frozen=True, slots=True)
class Entity:
    """graph.proto explains each field of these records."""

    id: str
    name: str
    type: str
    description: str
    properties: dict[str, Any]
    aliases: list[str]
    merged_ids: list[str]
    derived: bool
    agent: str
    created_at: datetime
    namespace: str


@dataclass(frozen=True, slots=True)
class Relation:
    source: str
    type: str
    target: str
    weight: float
    evidence: int
    valid_from: datetime
    valid_until: datetime | None
    exclusive: bool
    derived: bool
    source_id: str
    target_id: str
    agent: str
    namespace: str


@dataclass(frozen=True, slots=True)
class Neighbour:
    entity: Entity
    distance: int
    relation: Relation


@dataclass(frozen=True, slots=True)
class EntityHit:
    entity: Entity
    score: float


class EntityHits(list[EntityHit]):
    """Best first. `degraded` and `pending` are as on a recall's hits."""

    degraded: str | None = None
    pending = 0


@dataclass(frozen=True, slots=True)
class Dream:
    at: datetime
    outcome: str
    activated: int
    omitted: int
    associations: int
    proposed: int


# An entity, or its id, name or alias.
Reference = Entity | str


class Graph(Calls[Mode]):
    @call
    def add_entity(
        self,
        name: str,
        type: str | None = None,
        *,
        description: str | None = None,
        properties: Mapping[str, Any] | None = None,
        aliases: Iterable[str] | None = None,
        request_id: str | None = None,
    ) -> Steps[Entity]:
        """Create an entity, or add to the one of this name and type."""
        new = build(
            pb.NewEntity,
            name=name,
            type=type,
            description=description,
            properties=properties,
            aliases=aliases,
        )
        return (yield from _add_entities([new], request_id))[0]

    @call
    def add_entities(
        self, entities: Iterable[Mapping[str, Any]], *, request_id: str | None = None
    ) -> Steps[list[Entity]]:
        """Each is given as `add_entity`'s arguments. Every 1,000 are atomic."""
        new = [build(pb.NewEntity, **arguments_of(each)) for each in listed(entities)]
        return in_batches(new, request_id, _add_entities)

    @call
    def relate(
        self,
        source: Reference,
        type: str,
        target: Reference,
        valid_from: datetime | None = None,
        exclusive: bool = False,
        *,
        valid_until: datetime | None = None,
        weight: float | None = None,
        source_type: str | None = None,
        target_type: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Relation]:
        """State a relation, or state it again. An exclusive one ends those before it."""
        new = _new_relation(
            source=source,
            type=type,
            target=target,
            valid_from=valid_from,
            valid_until=valid_until,
            exclusive=exclusive,
            weight=weight,
            source_type=source_type,
            target_type=target_type,
        )
        return (yield from _relate([new], request_id))[0]

    @call
    def relate_many(
        self, relations: Iterable[Mapping[str, Any]], *, request_id: str | None = None
    ) -> Steps[list[Relation]]:
        """Each is given as `relate`'s arguments. Every 1,000 are atomic."""
        new = [_new_relation(**arguments_of(each)) for each in listed(relations)]
        return in_batches(new, request_id, _relate)

    @call
    def unrelate(
        self, source: Reference, type: str, target: Reference, *, request_id: str | None = None
    ) -> Steps[bool]:
        """Delete a relation with its history, and say whether it was there."""
        request = build(
            pb.UnrelateRequest,
            source=_id(source),
            type=type,
            target=_id(target),
            request_id=request_id,
        )
        return (yield from send(request, pb.UnrelateResponse)).existed

    @listing
    def relations(
        self,
        source: Reference | None = None,
        type: str | None = None,
        as_of: datetime | None = None,
        *,
        target: Reference | None = None,
        history: bool = False,
    ) -> Feed[Relation]:
        """Those that hold now, or at `as_of`, or with `history` at any time. Earliest first."""
        if "" in (source, target):
            raise InvalidArgument("A name is empty. Leave it out to list all.", "BAD_VALUE")
        request = build(
            pb.ListRelationsRequest,
            source=_id(source),
            type=type,
            target=_id(target),
            as_of=as_of,
            history=history,
        )
        return Feed(request, lambda page: (read(Relation, each) for each in page.relations))

    @call
    def get(self, entity: Reference, type: str | None = None) -> Steps[Entity | None]:
        request = build(pb.GetEntityRequest, entity=_id(entity), type=type)
        reply = yield from send(request, pb.GetEntityResponse)
        return read(Entity, reply.entity) if reply.HasField("entity") else None

    @listing
    def entities(self, type: str | None = None) -> Feed[Entity]:
        """Newest first."""
        request = build(pb.ListEntitiesRequest, type=type)
        return Feed(request, lambda page: (read(Entity, each) for each in page.entities))

    @call
    def search(self, query: str, limit: int = 10, *, type: str | None = None) -> Steps[EntityHits]:
        """Find entities by meaning and keyword."""
        request = build(pb.SearchEntitiesRequest, query=query, limit=limit, type=type)
        reply = yield from send(request, pb.SearchEntitiesResponse)
        hits = EntityHits(read(EntityHit, each) for each in reply.hits)
        hits.degraded, hits.pending = reply.degraded or None, reply.pending
        return hits

    @call
    def neighbours(
        self, entity: Reference, depth: int = 2, limit: int = 20, *, as_of: datetime | None = None
    ) -> Steps[list[Neighbour]]:
        """Nearest first, then strongest, along relations in either direction."""
        request = build(
            pb.FindNeighboursRequest, entity=_id(entity), depth=depth, limit=limit, as_of=as_of
        )
        reply = yield from send(request, pb.FindNeighboursResponse)
        return [read(Neighbour, each) for each in reply.neighbours]

    @call
    def path(
        self,
        source: Reference,
        target: Reference,
        *,
        directed: bool = False,
        as_of: datetime | None = None,
    ) -> Steps[list[Relation] | None]:
        """The fewest relations that lead from one to the other, or None."""
        request = build(
            pb.FindPathRequest,
            source=_id(source),
            target=_id(target),
            directed=directed,
            as_of=as_of,
        )
        reply = yield from send(request, pb.FindPathResponse)
        return [read(Relation, each) for each in reply.relations] if reply.found else None

    @listing
    def memories(self, entity: Reference) -> Feed[Memory]:
        """Those that mention it by any of its names, last written first."""
        request = build(pb.ListMentionsRequest, entity=_id(entity))
        return Feed(request, lambda page: (read(Memory, each) for each in page.memories))

    @call
    def merge(
        self, entity: Reference, into: Reference, *, request_id: str | None = None
    ) -> Steps[Entity]:
        request = build(
            pb.MergeEntitiesRequest, entity=_id(entity), into=_id(into), request_id=request_id
        )
        return read(Entity, (yield request).entity)

    @call
    def split(self, entity: Reference, *, request_id: str | None = None) -> Steps[list[Entity]]:
        """Undo a merge, given either side of it. Each gets back what was said of it."""
        request = build(pb.SplitEntityRequest, entity=_id(entity), request_id=request_id)
        return [read(Entity, each) for each in (yield request).entities]

    @call
    def delete(self, entity: Reference, *, request_id: str | None = None) -> Steps[bool]:
        """Take an entity and its relations off the disk, and say whether it was there."""
        request = build(pb.DeleteEntityRequest, entity=_id(entity), request_id=request_id)
        return (yield from send(request, pb.DeleteEntityResponse)).existed

    @listing
    def dreams(self) -> Feed[Dream]:
        """Latest first."""
        return Feed(
            pb.ListDreamsRequest(), lambda page: (read(Dream, each) for each in page.dreams)
        )


def _id(reference: Reference | None) -> str | None:
    return reference.id if isinstance(reference, Entity) else reference


def _new_relation(source: Any = None, target: Any = None, **rest: Any) -> pb.NewRelation:
    return build(pb.NewRelation, source=_id(source), target=_id(target), **rest)


def _add_entities(batch: Sequence[pb.NewEntity], request_id: str | None) -> Steps[list[Entity]]:
    reply = yield build(pb.AddEntitiesRequest, entities=batch, request_id=request_id)
    return [read(Entity, each) for each in reply.entities]


def _relate(batch: Sequence[pb.NewRelation], request_id: str | None) -> Steps[list[Relation]]:
    reply = yield build(pb.RelateRequest, relations=batch, request_id=request_id)
    return [read(Relation, each) for each in reply.relations]

"""`h.graph`: entities, and the relations between them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from hypnod._runtime.rpc import rpc_listing
from hypnod.v1 import graph_pb2 as pb


@dataclass(frozen=True, slots=True)
class Entity:
    """A named thing in the graph, such as a person, a service or a file."""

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
    """A typed link from one entity to another, and the time in which it holds."""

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
    """An entity near another, with its distance in relations and the one that reaches it."""

    entity: Entity
    distance: int
    relation: Relation


@dataclass(frozen=True, slots=True)
class EntityHit:
    """An entity that a search found, with its score."""

    entity: Entity
    score: float


class EntityHits(list[EntityHit]):
    """The entities that a search found, best first.

    `degraded` says why the search may be worse than usual, and `pending` how many items still wait
    for a vector.
    """

    degraded: str | None = None
    pending = 0


@dataclass(frozen=True, slots=True)
class Dream:
    """One run of the step of sleep that looks for new associations in the graph."""

    at: datetime
    outcome: str
    activated: int
    omitted: int
    associations: int
    proposed: int


# An entity, or its id, name or alias.
Reference = Entity | str


class Graph(Calls[Mode]):
    """`h.graph`: entities and their relations. Give an entity, or its id, name or alias."""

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
        """Add entities, each a dict of `add_entity`'s arguments. Every 1,000 are atomic."""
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
        """State a relation between two entities, or add evidence to one that exists.

        An `exclusive` relation ends the source's earlier relations of the same type.
        """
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
        """State relations, each a dict of `relate`'s arguments. Every 1,000 are atomic."""
        new = [_new_relation(**arguments_of(each)) for each in listed(relations)]
        return in_batches(new, request_id, _relate)

    @call
    def unrelate(
        self, source: Reference, type: str, target: Reference, *, request_id: str | None = None
    ) -> Steps[bool]:
        """Delete a relation with its history, and return whether it existed."""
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
        """Iterate over the matching relations that hold now, earliest first.

        `as_of` gives those that held at that time, and `history` those that held at any time.
        """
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
        """Return the entity with this id, name or alias, or None."""
        request = build(pb.GetEntityRequest, entity=_id(entity), type=type)
        reply = yield from send(request, pb.GetEntityResponse)
        return read(Entity, reply.entity) if reply.HasField("entity") else None

    @rpc_listing(pb.ListEntitiesRequest, returns="entities")
    def entities(self, type: str | None = None) -> Iterator[Entity]:
        """Iterate over all entities, or those of one type, newest first."""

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
        """Return the entities within `depth` relations, nearest first and then strongest.

        Relations are followed in both directions.
        """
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
        """Return the shortest chain of relations from `source` to `target`, or None."""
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
        """Iterate over the memories that mention an entity by any name, last written first."""
        request = build(pb.ListMentionsRequest, entity=_id(entity))
        return Feed(request, lambda page: (read(Memory, each) for each in page.memories))

    @call
    def merge(
        self, entity: Reference, into: Reference, *, request_id: str | None = None
    ) -> Steps[Entity]:
        """Merge `entity` into the entity `into`, and return the result. `split` undoes it."""
        request = build(
            pb.MergeEntitiesRequest, entity=_id(entity), into=_id(into), request_id=request_id
        )
        return read(Entity, (yield request).entity)

    @call
    def split(self, entity: Reference, *, request_id: str | None = None) -> Steps[list[Entity]]:
        """Undo a merge, given either entity. Each gets back what was stated about it."""
        request = build(pb.SplitEntityRequest, entity=_id(entity), request_id=request_id)
        return [read(Entity, each) for each in (yield request).entities]

    @call
    def delete(self, entity: Reference, *, request_id: str | None = None) -> Steps[bool]:
        """Delete an entity and its relations from the disk, and return whether it existed."""
        request = build(pb.DeleteEntityRequest, entity=_id(entity), request_id=request_id)
        return (yield from send(request, pb.DeleteEntityResponse)).existed

    @rpc_listing(pb.ListDreamsRequest, returns="dreams")
    def dreams(self) -> Iterator[Dream]:
        """Iterate over sleep's searches for new associations, latest first."""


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

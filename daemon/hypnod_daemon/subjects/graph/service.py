"""GraphService."""

from __future__ import annotations

from hypnod._contract.errors import FailedPrecondition, InvalidArgument
from hypnod._contract.limits import require_within
from hypnod.v1 import graph_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.calls import Call, Entries, Service
from hypnod_daemon.engine.rpc.messages import each, limit_of, prepare, time_of
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.graph import (
    entities,
    mentions,
    merging,
    names,
    relations,
    replies,
    walks,
    writing,
)
from hypnod_daemon.subjects.graph.search import EntityIndex, search
from hypnod_daemon.subjects.graph.sleep import dreaming
from hypnod_daemon.subjects.graph.writing import Writing
from hypnod_daemon.subjects.memory import MemoryIndex, Presenter

_HITS, _NEIGHBOURS = 10, 20
# Even the largest entities then fit in one reply.
_MOST_ENTITIES = 200
_DEPTH, _GREATEST_DEPTH = 2, 10


class GraphService(Service):
    """Answers the calls that change, search and walk the graph."""

    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine, writer: Writing, presenter: Presenter) -> None:
        self._engine = engine
        self._writer = writer
        self._presenter = presenter

    async def add_entities(
        self, call: Call, request: pb.AddEntitiesRequest
    ) -> pb.AddEntitiesResponse:
        checked = await prepare(
            request.ByteSize(), lambda: each(request.entities, writing.checked_entity)
        )

        def add(tx: Transaction) -> pb.AddEntitiesResponse:
            active_days.start(tx)
            added = each(checked, lambda new: replies.entity(tx, self._writer.add_entity(tx, new)))
            return pb.AddEntitiesResponse(entities=added)

        return await call.write(add)

    async def relate(self, call: Call, request: pb.RelateRequest) -> pb.RelateResponse:
        checked = await prepare(
            request.ByteSize(), lambda: each(request.relations, writing.checked_relation)
        )

        def relate(tx: Transaction) -> pb.RelateResponse:
            active_days.start(tx)
            stated = each(checked, lambda new: replies.relation(tx, self._writer.relate(tx, new)))
            return pb.RelateResponse(relations=stated)

        return await call.write(relate)

    async def unrelate(self, call: Call, request: pb.UnrelateRequest) -> pb.UnrelateResponse:
        def unrelate(tx: Transaction) -> pb.UnrelateResponse:
            source, target = entities.find(tx, request.source), entities.find(tx, request.target)
            if not source or not target:
                return pb.UnrelateResponse()
            name = f"{source.entity.id} {target.entity.id} {names.tidy(request.type)}"
            return pb.UnrelateResponse(existed=writing.erase_relation(tx, name))

        return await call.erase(unrelate)

    async def delete_entity(
        self, call: Call, request: pb.DeleteEntityRequest
    ) -> pb.DeleteEntityResponse:
        def delete(tx: Transaction) -> pb.DeleteEntityResponse:
            named = entities.find(tx, request.entity)
            existed = writing.erase_entity(tx, named.entity.id if named else request.entity)
            return pb.DeleteEntityResponse(existed=existed)

        return await call.erase(delete)

    async def merge_entities(
        self, call: Call, request: pb.MergeEntitiesRequest
    ) -> pb.MergeEntitiesResponse:
        def merge(tx: Transaction) -> pb.MergeEntitiesResponse:
            drop, keep = (
                entities.require(tx, name).entity for name in (request.entity, request.into)
            )
            return pb.MergeEntitiesResponse(
                entity=replies.entity(tx, merging.merge(tx, drop, keep))
            )

        return await call.write(merge)

    async def split_entity(
        self, call: Call, request: pb.SplitEntityRequest
    ) -> pb.SplitEntityResponse:
        def split(tx: Transaction) -> pb.SplitEntityResponse:
            root, owner = entities.require(tx, request.entity)
            leaving = (
                entities.absorbed_by(tx, owner) if owner == root.seq else [entities.at(tx, owner)]
            )
            if not leaving:
                raise FailedPrecondition(f"Nothing was merged into {root.name!r}.", "NOT_MERGED")
            parted = [merging.split(tx, entity) for entity in leaving]
            everyone = [entities.at(tx, root.seq), *parted]
            return pb.SplitEntityResponse(entities=[replies.entity(tx, row) for row in everyone])

        return await call.write(split)

    async def get_entity(self, call: Call, request: pb.GetEntityRequest) -> pb.GetEntityResponse:
        def get(view: View) -> pb.GetEntityResponse:
            named = entities.find(view, request.entity, request.type)
            return pb.GetEntityResponse(
                entity=replies.entity(view, named.entity) if named else None
            )

        return await call.read(get)

    async def list_entities(
        self, call: Call, request: pb.ListEntitiesRequest
    ) -> pb.ListEntitiesResponse:
        return await call.page(
            pb.ListEntitiesResponse,
            (FOREVER,),
            lambda view, before: (
                ((row.seq,), replies.entity(view, row))
                for row in entities.newest_first(view, request.type, before)
            ),
        )

    async def search_entities(
        self, call: Call, request: pb.SearchEntitiesRequest
    ) -> pb.SearchEntitiesResponse:
        if not request.query.strip():
            raise InvalidArgument(
                "The query is empty. To see entities, list them.", "MISSING_FIELD"
            )
        engine, limit = self._engine, limit_of(request, _HITS, _MOST_ENTITIES)
        vector, degraded = await engine.model.query_vector(request.query)
        await engine.backlog.catch_up(request.namespace)

        def find(view: View, index: EntityIndex) -> pb.SearchEntitiesResponse:
            hits = [
                pb.EntityHit(entity=replies.entity(view, row), score=score)
                for row, score in search(view, index, request.query, vector, request.type, limit)
            ]
            pending = engine.backlog.pending(view)
            return pb.SearchEntitiesResponse(hits=hits, degraded=degraded, pending=pending)

        return await engine.indexes.search(request.namespace, EntityIndex, find)

    async def list_mentions(
        self, call: Call, request: pb.ListMentionsRequest
    ) -> pb.ListMentionsResponse:
        def list_page(view: View, index: MemoryIndex) -> pb.ListMentionsResponse:
            (before,) = paging.resume(request, (FOREVER,))
            entity = entities.require(view, request.entity).entity
            entries = (
                ((row.document,), self._presenter.memory(row, view.now))
                for row in mentions.memories_of(view, index, entity.seq, before)
            )
            return paging.reply(pb.ListMentionsResponse, request, entries)

        return await self._engine.indexes.search(request.namespace, MemoryIndex, list_page)

    async def list_relations(
        self, call: Call, request: pb.ListRelationsRequest
    ) -> pb.ListRelationsResponse:
        if request.history and request.HasField("as_of"):
            raise InvalidArgument("Give either as_of or history.", "BAD_VALUE")

        def entries(view: View, since: int, seq: int) -> Entries:
            ends: list[int | None] = []
            for reference in (request.source, request.target):
                named = entities.find(view, reference) if reference else None
                if reference and not named:
                    return ()
                ends.append(named.entity.seq if named else None)
            at = None if request.history else _moment(view, request)
            return (
                ((row.valid_from, row.seq), replies.relation(view, row))
                for row in relations.listed(
                    view, ends[0], names.tidy(request.type), ends[1], at, (since, seq)
                )
            )

        return await call.page(pb.ListRelationsResponse, (-FOREVER, 0), entries)

    async def find_neighbours(
        self, call: Call, request: pb.FindNeighboursRequest
    ) -> pb.FindNeighboursResponse:
        limit, depth = limit_of(request, _NEIGHBOURS, _MOST_ENTITIES), request.depth or _DEPTH
        require_within("depth", depth, _GREATEST_DEPTH, "steps")

        def find(view: View) -> pb.FindNeighboursResponse:
            start = entities.require(view, request.entity).entity
            reply = pb.FindNeighboursResponse()
            for found in walks.neighbours(view, start.seq, _moment(view, request), depth, limit):
                reply.neighbours.add(
                    entity=replies.entity(view, entities.at(view, found.entity)),
                    distance=found.distance,
                    relation=replies.relation(view, found.relation),
                )
            return reply

        return await call.read(find)

    async def find_path(self, call: Call, request: pb.FindPathRequest) -> pb.FindPathResponse:
        def find(view: View) -> pb.FindPathResponse:
            source, target = (
                entities.require(view, end).entity.seq for end in (request.source, request.target)
            )
            at = _moment(view, request)
            path = walks.shortest_path(view, source, target, at, directed=request.directed)
            steps = [replies.relation(view, step) for step in path or ()]
            return pb.FindPathResponse(found=path is not None, relations=steps)

        return await call.read(find)

    async def list_dreams(self, call: Call, request: pb.ListDreamsRequest) -> pb.ListDreamsResponse:
        return await call.page(
            pb.ListDreamsResponse, (FOREVER,), lambda view, before: dreaming.log(view, before)
        )


def _moment(
    view: View, request: pb.ListRelationsRequest | pb.FindNeighboursRequest | pb.FindPathRequest
) -> int:
    as_of = time_of(request, "as_of")
    return view.now if as_of is None else as_of

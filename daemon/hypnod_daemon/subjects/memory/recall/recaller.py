"""A recall from end to end: embed the query, rank each namespace, merge, and note the use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from hypnod import limits
from hypnod.errors import InvalidArgument
from hypnod.project import require_namespace
from hypnod.v1 import memory_pb2 as pb
from hypnod_daemon.engine.health import describe
from hypnod_daemon.engine.rpc.intake import optional, prepare, time_of
from hypnod_daemon.engine.search.passages import PASSAGE_BYTES
from hypnod_daemon.engine.search.vectors import normalized
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.memory import listing
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.filters import Filter
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.recall.candidates import Search
from hypnod_daemon.subjects.memory.recall.context import Packer
from hypnod_daemon.subjects.memory.recall.dates import zone_named
from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.index import MemoryIndex
from hypnod_daemon.subjects.memory.recall.leads import Guide
from hypnod_daemon.subjects.memory.recall.query import Query
from hypnod_daemon.subjects.memory.recall.ranking import RecallSettings, rank
from hypnod_daemon.subjects.memory.recall.restatements import newer_first
from hypnod_daemon.subjects.memory.recall.touches import Touches
from hypnod_daemon.subjects.memory.replies import Presenter
from hypnod_daemon.subjects.memory.rows import Row

_DEFAULT_LIMIT = 5
_DEFAULT_BUDGET, _LARGEST_BUDGET = 1000, 200_000
_MOST_NAMESPACES = 16
# Ranked beyond the limit, since a newer restatement of a hit may stand just below it.
_SPARE_HITS = 5
_TOKENS_PER_HIT = 20


@dataclass
class Results:
    hits: list[Found]
    degraded: str
    pending: int


class Recaller:
    def __init__(
        self, engine: Engine, decay: Decay, lifecycle: Lifecycle, presenter: Presenter
    ) -> None:
        self._engine = engine
        self._decay = decay
        self._presenter = presenter
        self._settings = engine.config.section("recall", RecallSettings())
        self.guides: list[Guide] = []
        self.touches = Touches(engine.store, engine.health, lifecycle)

    async def recall(self, request: pb.RecallRequest) -> pb.RecallResponse:
        limit = request.limit or _DEFAULT_LIMIT
        limits.require_within("limit", limit, limits.BATCH_ITEMS, "hits")
        results = await self.search(request, limit, time_of(request, "as_of"), request.vector)
        size = sum(len(hit.row.text) for hit in results.hits)
        reply = await prepare(size, lambda: self._reply(results))
        self._touch(request, [hit.row for hit in results.hits[: len(reply.hits)] if not hit.weak])
        return reply

    async def context(self, request: pb.BuildContextRequest) -> pb.BuildContextResponse:
        budget = request.budget or _DEFAULT_BUDGET
        limits.require_within("budget", budget, _LARGEST_BUDGET, "tokens")
        limit = min(budget // _TOKENS_PER_HIT + _DEFAULT_LIMIT, limits.BATCH_ITEMS)
        results = await self.search(request, limit)
        hits = [hit for hit in results.hits if not hit.weak]
        wanted = Filter.parse(request.filter)
        cherished: list[Row] = []
        for namespace in _namespaces(request):
            cherished += await self._engine.store.read(
                namespace,
                lambda view: list(islice(filter(wanted.passes, listing.cherished(view)), limit)),
            )

        def pack() -> pb.BuildContextResponse:
            packer = Packer(budget, zone_named(request.time_zone))
            always = [(row, row.text, 1.0) for row in cherished]
            # Cherished memories come first, but may not crowd out the answer.
            packer.add_all(always, reserve=packer.room // 2 if hits else 0)
            packer.add_all(
                (hit.row, hit.excerpt(), self._decay.resolution(hit.row)) for hit in hits
            )
            packer.add_all(always)
            return packer.reply()

        reply = await prepare(
            sum(len(row.text) for row in [*cherished, *(hit.row for hit in hits)]), pack
        )
        reply.degraded, reply.pending = results.degraded, results.pending
        self._touch(request, [hit.row for hit in hits if hit.row.id in reply.ids])
        return reply

    async def search(
        self, request: Any, limit: int, as_of: int | None = None, vector: Sequence[float] = ()
    ) -> Results:
        """The best hits for a request with a namespace, query, filter, also and time_zone."""
        if not request.query.strip() and not vector:
            raise InvalidArgument(
                "The query is empty. To see memories, list them.", "MISSING_FIELD"
            )
        engine, namespaces = self._engine, _namespaces(request)
        query = Query.parse(request.query, engine.clock.now(), zone_named(request.time_zone))
        query = replace(query, filter=Filter.parse(request.filter), as_of=as_of)
        model, degraded = engine.model, ""
        await model.settle()
        if vector:
            space, given = model.admit(vector)
            unit = normalized(given)
            query = replace(query, vector=lambda: unit, space=space)
        elif model.embedder is None:
            degraded = model.absence
        else:
            embedding = await model.embed_query(query.text)
            try:
                by_meaning = replace(query, vector=embedding.result, space=model.space)
                return await self._search(namespaces, by_meaning, limit)
            except Exception as error:
                if not embedding.done() or embedding.exception() is not error:
                    raise
                degraded = f"Recall went by keyword only, as the model failed: {describe(error)}"
        return replace(await self._search(namespaces, query, limit), degraded=degraded)

    async def _search(self, namespaces: list[str], query: Query, limit: int) -> Results:
        hits: list[Found] = []
        pending = 0
        for namespace in namespaces:
            await self._engine.backlog.catch_up(namespace)
            found, waiting = await self._engine.indexes.search(
                namespace, MemoryIndex, partial(self._rank, query, limit + _SPARE_HITS)
            )
            hits += found
            pending += waiting
        return Results(newer_first(hits, query)[:limit], "", pending)

    def _rank(
        self, query: Query, count: int, view: View, index: MemoryIndex
    ) -> tuple[list[Found], int]:
        leads = [lead for guide in self.guides for lead in guide(view, query)]
        search = Search(view, index, query, self._decay, leads)
        pending = self._engine.backlog.pending(view)
        return rank(view, search, count, self._settings), pending

    def _reply(self, results: Results) -> pb.RecallResponse:
        reply = pb.RecallResponse(degraded=results.degraded, pending=results.pending)
        now, size = self._engine.clock.now(), 0
        for hit in results.hits:
            memory = self._presenter.memory(hit.row, now)
            size += memory.ByteSize() + PASSAGE_BYTES
            if size > limits.REQUEST_BYTES:
                cut = f"Only the best {len(reply.hits)} hits fit in a reply of 32 MiB."
                reply.degraded = f"{reply.degraded} {cut}".strip()
                break
            reply.hits.add(
                memory=memory,
                excerpt=hit.excerpt(),
                score=hit.score,
                similarity=hit.similarity,
                weak=hit.weak,
                explanation=hit.explanation,
            )
        return reply

    def _touch(self, request: Any, used: list[Row]) -> None:
        if optional(request, "touch", True):
            for namespace in _namespaces(request):
                self.touches.note(namespace, (row.id for row in used if row.namespace == namespace))


def _namespaces(request: Any) -> list[str]:
    limits.require_within("also", len(request.also), _MOST_NAMESPACES, "namespaces")
    return list(dict.fromkeys([request.namespace, *map(require_namespace, request.also)]))

"""A recall from end to end: embed the query, rank each namespace, merge, and note the use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.namespaces import require_namespace
from hypnod.v1 import memory_pb2 as pb
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.health import describe
from hypnod_daemon.engine.rpc.messages import optional, prepare, time_of
from hypnod_daemon.engine.search.vectors import normalized
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory import listing
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.filters import Filter
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.recall import reasons
from hypnod_daemon.subjects.memory.recall.candidates import Search
from hypnod_daemon.subjects.memory.recall.context import Packer
from hypnod_daemon.subjects.memory.recall.dates import zone_named
from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.index import MemoryIndex
from hypnod_daemon.subjects.memory.recall.leads import Guide
from hypnod_daemon.subjects.memory.recall.query import Query
from hypnod_daemon.subjects.memory.recall.ranking import Ranking, RecallSettings
from hypnod_daemon.subjects.memory.recall.reasons import Reason
from hypnod_daemon.subjects.memory.recall.restatements import newer_first
from hypnod_daemon.subjects.memory.recall.selection import Entry, select
from hypnod_daemon.subjects.memory.recall.touches import Touches
from hypnod_daemon.subjects.memory.recall.worth import worth_showing
from hypnod_daemon.subjects.memory.replies import Presenter
from hypnod_daemon.subjects.memory.rows import MemoryRow

_DEFAULT_LIMIT = 5
_DEFAULT_BUDGET, _LARGEST_BUDGET = 1000, 200_000
_MOST_NAMESPACES = 16
# Ranked beyond the limit, since a newer restatement of a hit may stand just below it.
_SPARE_HITS = 5
_TOKENS_PER_HIT = 20


T = TypeVar("T")


@dataclass
class Results(Generic[T]):
    """What a search found in all its namespaces."""

    hits: list[T]
    query: Query
    # Why it went without the model, if it did.
    degraded: str
    # How many memories still wait for a vector.
    pending: int
    # For a context: what was found and is not worth showing.
    left_out: dict[Entry, Reason] = field(default_factory=dict)


class Recaller:
    """Answers recalls, and builds contexts."""

    def __init__(
        self, engine: Engine, decay: Decay, lifecycle: Lifecycle, presenter: Presenter
    ) -> None:
        self._engine = engine
        self._decay = decay
        self._presenter = presenter
        self._settings = engine.config.section("recall", RecallSettings())
        self._guides: list[Guide] = engine.contributed.recall_guides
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
        results = await self.select(request, limit)
        entries, wanted = results.hits, results.query.filter
        cherished: list[MemoryRow] = []
        for namespace in _namespaces(request):
            cherished += self._engine.store.peek(
                namespace,
                lambda view: list(islice(filter(wanted.passes, listing.cherished(view)), limit)),
            )

        def pack() -> pb.BuildContextResponse:
            packer = Packer(budget, zone_named(request.time_zone))
            # Cherished memories come first, but may not crowd out the answer.
            packer.add_cherished(cherished, reserve=packer.room // 2 if entries else 0)
            answers = max((n + 1 for n, each in enumerate(entries) if not each.hit.weak), default=0)
            packer.add_entries(entries[:answers])
            packer.add_cherished(cherished)
            packer.add_entries(entries[answers:])
            packer.expand()
            reply = packer.reply()
            if request.explain:
                left_out = results.left_out | {
                    each: Reason.REPEATS if packer.repeats(each.hit.row) else Reason.NO_ROOM
                    for each in entries
                }
                reply.shown.extend(self._briefly(reasons.of_lines(reply.ids, entries, cherished)))
                reply.missed.extend(self._briefly(reasons.of_misses(reply.ids, left_out)))
            return reply

        rows = [*cherished, *(entry.hit.row for entry in entries)]
        reply = await prepare(sum(len(row.text) for row in rows), pack)
        reply.degraded, reply.pending = results.degraded, results.pending
        shown = set(reply.ids)
        hits = (each.hit for entry in entries for each in (entry, *entry.changes))
        self._touch(
            request,
            list(
                {
                    hit.row.id: hit.row for hit in hits if not hit.weak and hit.row.id in shown
                }.values()
            ),
        )
        return reply

    async def search(
        self, request: Any, limit: int, as_of: int | None = None, vector: Sequence[float] = ()
    ) -> Results[Found]:
        """The best hits for a request with a namespace, query, filter, also and time_zone."""

        def edited(ranking: Ranking, count: int) -> list[Found]:
            hits = ranking.describe(ranking.best(count))
            for edit in self._engine.contributed.recall_editors:
                edit(ranking.view, ranking.candidates.search.query, hits)
            return hits

        results = await self._search(request, limit + _SPARE_HITS, edited, as_of, vector)
        if results.query.wants.nothing:
            for hit in results.hits:
                hit.weak = True
        return replace(results, hits=newer_first(results.hits, results.query)[:limit])

    async def select(self, request: Any, limit: int) -> Results[Entry]:
        """Like `search`, but what is worth putting in a prompt, with what must go with it."""

        def edited(ranking: Ranking, count: int) -> list[Entry]:
            entries = select(ranking, count)
            for edit in self._engine.contributed.context_editors:
                edit(ranking.view, ranking.candidates.search.query, entries)
            return entries

        results = await self._search(request, limit, edited)
        ranked = sorted(results.hits, key=lambda entry: -entry.score)
        shown, left_out = worth_showing(ranked, results.query)
        return replace(results, hits=shown, left_out=left_out)

    async def _search(
        self,
        request: Any,
        count: int,
        choose: Callable[[Ranking, int], list[T]],
        as_of: int | None = None,
        vector: Sequence[float] = (),
    ) -> Results[T]:
        if not request.query.strip() and not vector:
            raise InvalidArgument(
                "The query is empty. To see memories, list them.", "MISSING_FIELD"
            )
        engine = self._engine
        zone, now = zone_named(request.time_zone), engine.clock.now()
        query = await prepare(len(request.query), lambda: Query.parse(request.query, now, zone))
        query = replace(query, filter=Filter.parse(request.filter), as_of=as_of)
        in_all = partial(self._in_all, _namespaces(request), count, choose)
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
                return await in_all(replace(query, vector=embedding.result, space=model.space))
            except Exception as error:
                if not embedding.done() or embedding.exception() is not error:
                    raise
                degraded = f"Recall went by keyword only, as the model failed: {describe(error)}"
        return replace(await in_all(query), degraded=degraded)

    async def _in_all(
        self,
        namespaces: list[str],
        count: int,
        choose: Callable[[Ranking, int], list[T]],
        query: Query,
    ) -> Results[T]:
        def rank(view: View, index: MemoryIndex) -> tuple[list[T], int]:
            leads = [lead for guide in self._guides for lead in guide(view, query)]
            search = Search(view, index, query, self._decay, leads)
            pending = self._engine.backlog.pending(view)
            if not search.visible.memories:
                return [], pending
            return choose(Ranking(view, search, count, self._settings), count), pending

        results = Results[T]([], query, "", 0)
        for namespace in namespaces:
            await self._engine.backlog.catch_up(namespace)
            found, pending = await self._engine.indexes.search(namespace, MemoryIndex, rank)
            results.hits += found
            results.pending += pending
        return results

    def _reply(self, results: Results[Found]) -> pb.RecallResponse:
        reply = pb.RecallResponse(degraded=results.degraded, pending=results.pending)
        size = 0
        for hit in map(self._hit, results.hits):
            size += hit.ByteSize()
            if size > limits.REQUEST_BYTES:
                cut = f"Only the best {len(reply.hits)} hits fit in a reply of 32 MiB."
                reply.degraded = f"{reply.degraded} {cut}".strip()
                break
            reply.hits.append(hit)
        return reply

    def _hit(self, hit: Found) -> pb.Hit:
        return pb.Hit(
            memory=self._presenter.memory(hit.row, self._engine.clock.now()),
            excerpt=hit.excerpt(),
            score=hit.score,
            similarity=hit.similarity,
            weak=hit.weak,
            explanation=hit.explanation,
        )

    def _briefly(self, considered: list[reasons.Considered]) -> Iterator[pb.Considered]:
        for hit, reason in considered:
            brief = pb.Considered(hit=self._hit(hit), reason=reason)
            brief.hit.memory.ClearField("text")
            yield brief

    def _touch(self, request: Any, used: list[MemoryRow]) -> None:
        if optional(request, "touch", True):
            for namespace in _namespaces(request):
                self.touches.note(namespace, (row.id for row in used if row.namespace == namespace))


def _namespaces(request: Any) -> list[str]:
    limits.require_within("also", len(request.also), _MOST_NAMESPACES, "namespaces")
    return list(dict.fromkeys([request.namespace, *map(require_namespace, request.also)]))

"""SessionMemoryService."""

from __future__ import annotations

from hypnod._contract.limits import require_within
from hypnod.v1 import memory_pb2
from hypnod.v1 import session_memory_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import each, limit_of, optional, prepare
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.lessons.recording import Recording
from hypnod_daemon.subjects.memory import replies
from hypnod_daemon.subjects.memory.subject import Memory
from hypnod_daemon.subjects.sessions import messages, observations, permanent, rows
from hypnod_daemon.subjects.style.scanning import Scan
from hypnod_daemon.subjects.style.subject import Style

_HITS, _DEPTH, _MOST_BRIEF = 10, 3, 100
# Even the longest then fit in one reply.
_MOST_IN_FULL = 25


class SessionMemoryService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine, memory: Memory, lessons: Recording, style: Style) -> None:
        self._engine = engine
        self._read = engine.store.read
        self._write = engine.receipts.write
        self._memory = memory
        self._lessons = lessons
        self._style = style

    async def add_messages(self, request: pb.AddMessagesRequest) -> pb.AddMessagesResponse:
        redactor, session = self._engine.intake.redactor(), request.session
        checked = await prepare(
            request.ByteSize(),
            lambda: each(request.messages, lambda new: messages.checked(new, session, redactor)),
        )

        def add(tx: Transaction) -> pb.AddMessagesResponse:
            rows.in_use(tx, session)
            return pb.AddMessagesResponse(
                ids=[messages.add(tx, self._memory.writing, new) for new in checked]
            )

        return await self._write(request, add)

    async def list_messages(self, request: pb.ListMessagesRequest) -> pb.ListMessagesResponse:
        require(request, "session")

        def list_page(view: View) -> pb.ListMessagesResponse:
            start = 0
            if (last := optional(request, "last")) is not None:
                before = messages.from_the_end(view, request.session, last)
                start = FOREVER if not last else before.seq if before else 0
            (after,) = paging.resume(request, (start,))
            entries = (
                ((row.seq,), messages.present(view, row))
                for row in messages.in_order(view, request.session, after)
            )
            found, token = paging.page(request, entries)
            return pb.ListMessagesResponse(messages=found, next_page_token=token)

        return await self._read(request.namespace, list_page)

    async def pop_message(self, request: pb.PopMessageRequest) -> pb.PopMessageResponse:
        require(request, "session")

        def pop(tx: Transaction) -> pb.PopMessageResponse:
            if not (row := messages.from_the_end(tx, request.session)):
                return pb.PopMessageResponse()
            reply = pb.PopMessageResponse(message=messages.present(tx, row))
            self._memory.lifecycle.erase(tx, row.id)
            return reply

        return await self._engine.erasing.write(request, pop)

    async def clear_messages(self, request: pb.ClearMessagesRequest) -> pb.ClearMessagesResponse:
        require(request, "session")

        def clear(tx: Transaction) -> pb.ClearMessagesResponse:
            ids = messages.every_id(tx, request.session)
            for id in ids:
                self._memory.lifecycle.erase(tx, id)
            return pb.ClearMessagesResponse(removed=len(ids))

        return await self._engine.erasing.write(request, clear)

    async def observe(self, request: pb.ObserveRequest) -> pb.ObserveResponse:
        engine, style, text = self._engine, self._style, request.text
        draft = await prepare(
            request.ByteSize(), lambda: observations.draft_of(request, engine.intake.redactor())
        )
        model = engine.store.peek(
            request.namespace, lambda view: rows.require(view, request.session)
        ).model
        is_scanned = len(text) >= style.settings.scan_from_characters
        scan = await style.auditor.scan(request.namespace, text, model) if is_scanned else Scan()

        def observe(tx: Transaction) -> pb.ObserveResponse:
            rows.in_use(tx, request.session)
            row = observations.add(tx, self._memory.writing, draft)
            style.records.add_detections(tx, scan.hits, model, request.session)
            return pb.ObserveResponse(
                observation=observations.present(row), redactions=draft.redactions
            )

        def refill(view: View, reply: pb.ObserveResponse) -> None:
            for row in observations.visible(view, [reply.observation.id]):
                reply.observation.CopyFrom(observations.present(row))

        reply = await self._write(request, observe, refill)
        reply.detections.extend(style.auditor.detections(text, scan))
        reply.degraded = scan.degraded
        return reply

    async def search_observations(
        self, request: pb.SearchObservationsRequest
    ) -> pb.SearchObservationsResponse:
        wanted = memory_pb2.Filter(tags=[observations.TAG], session=request.session)
        recall = memory_pb2.RecallRequest(
            namespace=request.namespace, query=request.query, filter=wanted
        )
        results = await self._memory.recaller.search(recall, limit_of(request, _HITS, _MOST_BRIEF))
        found = [observations.present(hit.row, brief=True) for hit in results.hits]
        return pb.SearchObservationsResponse(
            observations=found, degraded=results.degraded, pending=results.pending
        )

    async def get_timeline(self, request: pb.GetTimelineRequest) -> pb.GetTimelineResponse:
        depth = optional(request, "depth", _DEPTH)
        require_within("depth", depth, _MOST_BRIEF, "observations")
        found = await self._read(
            request.namespace, lambda view: observations.timeline(view, request.id, depth)
        )
        return pb.GetTimelineResponse(
            observations=[observations.present(row, brief=True) for row in found]
        )

    async def get_observations(
        self, request: pb.GetObservationsRequest
    ) -> pb.GetObservationsResponse:
        require_within("ids", len(request.ids), _MOST_IN_FULL, "items")

        def get(view: View) -> pb.GetObservationsResponse:
            found = map(observations.present, observations.visible(view, request.ids))
            return pb.GetObservationsResponse(observations=found)

        return await self._read(request.namespace, get)

    async def record_permanent(
        self, request: pb.RecordPermanentRequest
    ) -> pb.RecordPermanentResponse:
        redactor, memory = self._engine.intake.redactor(), self._memory
        new = await prepare(request.ByteSize(), lambda: permanent.checked(request, redactor))

        def record(tx: Transaction) -> pb.RecordPermanentResponse:
            row = permanent.record(tx, memory.writing, self._lessons, new)
            return pb.RecordPermanentResponse(
                memory=memory.presenter.memory(row, tx.now, redactor.count)
            )

        return await self._write(
            request, record, lambda view, reply: replies.refill(view, [reply.memory])
        )

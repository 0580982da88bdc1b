"""SessionMemoryService."""

from __future__ import annotations

from hypnod._contract.limits import require_within
from hypnod.v1 import memory_pb2
from hypnod.v1 import session_memory_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import each, limit_of, optional, prepare
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.lessons import Recording
from hypnod_daemon.subjects.memory import Memory
from hypnod_daemon.subjects.sessions import messages, observations, permanent, rows
from hypnod_daemon.subjects.style import Scan, Style

_HITS, _DEPTH, _MOST_BRIEF = 10, 3, 100
# Even the longest then fit in one reply.
_MOST_IN_FULL = 25


class SessionMemoryService(Service):
    """Answers the calls for sessions' messages, observations and permanent memory."""

    proto = pb.DESCRIPTOR

    def __init__(self, memory: Memory, lessons: Recording, style: Style) -> None:
        self._memory = memory
        self._lessons = lessons
        self._style = style

    async def add_messages(
        self, call: Call, request: pb.AddMessagesRequest
    ) -> pb.AddMessagesResponse:
        session = request.session
        checked = await prepare(
            request.ByteSize(),
            lambda: each(request.messages, lambda new: messages.checked(new, session)),
        )

        def add(tx: Transaction) -> pb.AddMessagesResponse:
            rows.in_use(tx, session)
            return pb.AddMessagesResponse(
                ids=[messages.add(tx, self._memory.writing, new) for new in checked]
            )

        return await call.write(add)

    async def list_messages(
        self, call: Call, request: pb.ListMessagesRequest
    ) -> pb.ListMessagesResponse:
        def list_page(view: View) -> pb.ListMessagesResponse:
            start = 0
            if (last := optional(request, "last")) is not None:
                before = messages.from_the_end(view, request.session, last)
                start = FOREVER if not last else before.seq if before else 0
            if request.near:
                start = max(start, messages.shortly_before(view, request.session, request.near))
            (after,) = paging.resume(request, (start,))
            entries = (
                ((row.seq,), messages.present(view, row))
                for row in messages.in_order(view, request.session, after)
            )
            return paging.reply(pb.ListMessagesResponse, request, entries)

        return await call.read(list_page)

    async def pop_message(self, call: Call, request: pb.PopMessageRequest) -> pb.PopMessageResponse:
        def pop(tx: Transaction) -> pb.PopMessageResponse:
            if not (row := messages.from_the_end(tx, request.session)):
                return pb.PopMessageResponse()
            reply = pb.PopMessageResponse(message=messages.present(tx, row))
            self._memory.lifecycle.erase(tx, row.id)
            return reply

        return await call.erase(pop)

    async def clear_messages(
        self, call: Call, request: pb.ClearMessagesRequest
    ) -> pb.ClearMessagesResponse:
        def clear(tx: Transaction) -> pb.ClearMessagesResponse:
            ids = messages.every_id(tx, request.session)
            for id in ids:
                self._memory.lifecycle.erase(tx, id)
            return pb.ClearMessagesResponse(removed=len(ids))

        return await call.erase(clear)

    async def observe(self, call: Call, request: pb.ObserveRequest) -> pb.ObserveResponse:
        style, text = self._style, request.text
        draft = await prepare(request.ByteSize(), lambda: observations.draft_of(request))
        model = call.peek(lambda view: rows.SESSIONS.require(view, request.session)).model
        is_scanned = len(text) >= style.settings.scan_from_characters
        scan = await style.auditor.scan(request.namespace, text, model) if is_scanned else Scan()
        detections = list(style.auditor.detections(text, scan))

        def observe(tx: Transaction) -> pb.ObserveResponse:
            rows.in_use(tx, request.session)
            row = observations.add(tx, self._memory.writing, draft)
            style.records.add_detections(tx, scan.hits, model, request.session)
            return pb.ObserveResponse(
                observation=observations.present(row),
                redactions=call.redactions(),
                detections=detections,
                degraded=scan.degraded,
            )

        return await call.write(observe)

    async def search_observations(
        self, call: Call, request: pb.SearchObservationsRequest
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

    async def get_timeline(
        self, call: Call, request: pb.GetTimelineRequest
    ) -> pb.GetTimelineResponse:
        depth = optional(request, "depth", _DEPTH)
        require_within("depth", depth, _MOST_BRIEF, "observations")
        found = await call.read(lambda view: observations.timeline(view, request.id, depth))
        return pb.GetTimelineResponse(
            observations=[observations.present(row, brief=True) for row in found]
        )

    async def get_observations(
        self, call: Call, request: pb.GetObservationsRequest
    ) -> pb.GetObservationsResponse:
        require_within("ids", len(request.ids), _MOST_IN_FULL, "items")

        def get(view: View) -> pb.GetObservationsResponse:
            found = map(observations.present, observations.visible(view, request.ids))
            return pb.GetObservationsResponse(observations=found)

        return await call.read(get)

    async def record_permanent(
        self, call: Call, request: pb.RecordPermanentRequest
    ) -> pb.RecordPermanentResponse:
        memory = self._memory
        new = await prepare(request.ByteSize(), lambda: permanent.checked(request))

        def record(tx: Transaction) -> pb.RecordPermanentResponse:
            row = permanent.record(tx, memory.writing, self._lessons, new)
            return pb.RecordPermanentResponse(
                memory=memory.presenter.memory(row, tx.now, call.redactions())
            )

        return await call.write(record)

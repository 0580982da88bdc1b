"""EventService. A watcher is only a cursor, so a slow one costs a writer nothing."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import Any

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument, ResourceExhausted, Unavailable
from hypnod._contract.json_text import parse_json
from hypnod.v1 import events_pb2 as pb
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import optional, stamp
from hypnod_daemon.engine.store import event_log
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import Changes, Transaction, View
from hypnod_daemon.subjects.events.own_types import OWN_TYPES

# A watcher that does not read leaves a few copies of one batch in the daemon.
_BATCH_BYTES = 16 * limits.KIB
_MOST_WATCHERS = 2000


class EventService(Service):
    """Answers the calls that publish, replay and watch events."""

    proto = pb.DESCRIPTOR

    def __init__(self, store: Store) -> None:
        self._store = store
        self._watchers: dict[str, set[asyncio.Event]] = {}
        self._draining = False
        store.listen(self._wake_watchers)

    async def publish_event(
        self, call: Call, request: pb.PublishEventRequest
    ) -> pb.PublishEventResponse:
        if event_log.matches(request.type, OWN_TYPES):
            raise InvalidArgument(
                f"Types under {request.type.partition('.')[0]!r} are the daemon's own. Choose "
                "another name.",
                "RESERVED_TYPE",
            )
        if request.payload_json:
            parse_json("payload", request.payload_json)

        def publish(tx: Transaction) -> pb.PublishEventResponse:
            revision = tx.emit(
                request.type, request.subject, parent=request.parent, payload=request.payload_json
            )
            event = pb.Event(
                revision=revision,
                namespace=tx.namespace,
                type=request.type,
                subject=request.subject,
                agent=tx.agent,
                at=stamp(tx.now),
                parent=request.parent,
            )
            return pb.PublishEventResponse(event=event)

        return await call.write(publish)

    async def replay_events(
        self, call: Call, request: pb.ReplayEventsRequest
    ) -> pb.ReplayEventsResponse:
        def replay(view: View) -> pb.ReplayEventsResponse:
            start = optional(request, "after", event_log.pruned_through(view))
            (after,) = paging.resume(request, (start,))
            events, token = paging.page(request, _entries(view, request, after))
            return pb.ReplayEventsResponse(
                events=events, next_page_token=token, revision=event_log.head(view)
            )

        return await call.read(replay)

    async def watch_events(
        self, call: Call, request: pb.WatchEventsRequest
    ) -> AsyncIterator[pb.WatchEventsResponse]:
        cursor = optional(request, "after", self._store.revision)
        if sum(map(len, self._watchers.values())) >= _MOST_WATCHERS:
            raise ResourceExhausted(
                f"There are {_MOST_WATCHERS:,} watchers already. Close some.", "TOO_MANY_WATCHERS"
            )
        news = asyncio.Event()
        watchers = self._watchers.setdefault(request.namespace, set())
        watchers.add(news)
        try:
            while not self._draining:
                news.clear()
                reply, more = await call.read(partial(_next_batch, request, cursor))
                cursor = reply.revision
                yield reply
                if not more:
                    await news.wait()
        finally:
            watchers.discard(news)
            if not watchers:
                del self._watchers[request.namespace]
        raise Unavailable(f"The daemon is stopping. Resume after revision {cursor}.", "STOPPING")

    def _wake_watchers(self, changes: Changes) -> None:
        if changes.revision:
            for news in self._watchers.get(changes.namespace, ()):
                news.set()

    def drain(self) -> None:
        self._draining = True
        for watchers in self._watchers.values():
            for news in watchers:
                news.set()


def _next_batch(
    request: pb.WatchEventsRequest, after: int, view: View
) -> tuple[pb.WatchEventsResponse, bool]:
    events, more = paging.page(request, _entries(view, request, after), _BATCH_BYTES)
    revision = events[-1].revision if more else event_log.head(view)
    return pb.WatchEventsResponse(events=events, revision=revision), bool(more)


def _entries(view: View, request: Any, after: int) -> Iterator[tuple[tuple[int], pb.Event]]:
    types = tuple(request.types)
    for row in event_log.read(view, after):
        if event_log.matches(row.type, types):
            event = pb.Event(
                revision=row.revision,
                namespace=view.namespace,
                type=row.type,
                subject=row.subject,
                agent=row.agent,
                at=stamp(row.at),
                parent=row.parent,
                payload_json=row.payload,
            )
            yield (row.revision,), event

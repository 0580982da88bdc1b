"""`h.events`: the log of changes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send, stream
from hypnod.v1 import events_pb2 as pb


@dataclass(frozen=True, slots=True)
class Event:
    revision: int
    type: str
    subject: str
    agent: str
    at: datetime
    parent: str | None
    payload: Any
    namespace: str


class Events(Calls[Mode]):
    @stream
    def watch(self, after: int | None = None, *, types: Iterable[str] | None = None) -> Feed[Event]:
        """Each event after a revision, or from now, in order and across restarts of the daemon.

        The type "memory" also matches "memory.forgotten". On an `AsyncClient`, "now" is when the
        iteration starts. It ends when the client is closed.
        """
        return Feed(build(pb.WatchEventsRequest, after=after, types=types), _events_of)

    @listing
    def replay(
        self, after: int | None = None, *, types: Iterable[str] | None = None
    ) -> Feed[Event]:
        """The events after a revision, or all that are kept, up to the present."""
        request = build(pb.ReplayEventsRequest, after=after, types=types, page_size=1000)
        return Feed(request, _events_of)

    @call
    def publish(
        self,
        type: str,
        payload: Any = None,
        *,
        subject: str | None = None,
        parent: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Event]:
        """Append an event of your own, with any JSON value as its payload."""
        request = build(
            pb.PublishEventRequest,
            type=type,
            payload=payload,
            subject=subject,
            parent=parent,
            request_id=request_id,
        )
        reply = yield from send(request, pb.PublishEventResponse)
        return read(Event, reply.event, payload=payload)


def _events_of(reply: Any) -> Iterable[Event]:
    return (read(Event, event) for event in reply.events)

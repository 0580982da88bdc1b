"""`h.events`: the log of changes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, send, stream
from hypnod._runtime.rpc import rpc_listing
from hypnod.v1 import events_pb2 as pb


@dataclass(frozen=True, slots=True)
class Event:
    """One change in a namespace, or something that an agent published."""

    revision: int
    type: str
    subject: str
    agent: str
    at: datetime
    parent: str | None
    payload: Any
    namespace: str


class Events(Calls[Mode]):
    """`h.events`: watch, replay and add to the log of changes."""

    @stream
    def watch(self, after: int | None = None, *, types: Iterable[str] | None = None) -> Feed[Event]:
        """Iterate over events as they happen, in order and across restarts of the daemon.

        It starts after the revision `after`, or now, and ends when the client is closed. On an
        `AsyncClient`, "now" is when the iteration starts. The type "memory" also matches
        "memory.forgotten".
        """
        return Feed(build(pb.WatchEventsRequest, after=after, types=types), _events_of)

    @rpc_listing(pb.ReplayEventsRequest, returns="events", page_size=1000)
    def replay(
        self, after: int | None = None, *, types: Iterable[str] | None = None
    ) -> Iterator[Event]:
        """Iterate over past events: those after the revision `after`, or all that are kept."""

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

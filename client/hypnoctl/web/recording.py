"""Reads the records that a saved copy of the page shows, as JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from itertools import islice
from operator import attrgetter
from typing import Any, cast

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

import hypnod
from hypnod._runtime.calls import Feed, send
from hypnod._runtime.transport import BlockingTransport
from hypnod.v1 import (
    admin_pb2,
    analytics_pb2,
    facts_pb2,
    graph_pb2,
    lessons_pb2,
    memory_pb2,
    proposals_pb2,
    sessions_pb2,
    sleep_pb2,
)

# These keep the file quick to open. The page says what it has only a part of.
_MEMORIES, _CHARACTERS, _OPENED = 200_000, 300, 50
_PAGE = 1000
_LISTINGS = {
    "facts": (facts_pb2.ListFactsRequest, {"history": True}, 5000),
    "reports": (sleep_pb2.ListSleepReportsRequest, {}, _OPENED),
    "proposals": (proposals_pb2.ListProposalsRequest, {}, 500),
    "lessons": (lessons_pb2.ListLessonsRequest, {}, 1000),
    "sessions": (sessions_pb2.ListSessionsRequest, {}, 500),
    "entities": (graph_pb2.ListEntitiesRequest, {}, 5000),
    "relations": (graph_pb2.ListRelationsRequest, {}, 20_000),
}


def record(h: hypnod.Client, on_progress: Callable[[float], None]) -> dict[str, Any]:
    """Return the client's namespace in the form that page/recorded.js reads."""

    scope = h._scope
    transport = cast(BlockingTransport, scope.transport)

    def get(request: Message) -> dict[str, Any]:
        return MessageToDict(transport.run(scope, send(request, Message)))

    def listed(request: Any, field: str) -> Iterator[Any]:
        request.page_size = _PAGE
        return transport.page(scope, Feed(request, attrgetter(field)))

    status = get(admin_pb2.GetStatusRequest())
    total, parts = int(status.get("total", 0)), list[str]()
    records: dict[str, Any] = {"status": status, "parts": parts, "memories": []}
    for each in islice(listed(memory_pb2.ListMemoriesRequest(touch=False), "memories"), _MEMORIES):
        records["memories"].append(_row(each))
        if len(records["memories"]) % _PAGE == 0:
            on_progress(len(records["memories"]) / max(min(total, _MEMORIES), _PAGE))
    if total > _MEMORIES:
        parts.append(f"the latest {_MEMORIES:,} memories")
    for field, (request, arguments, limit) in _LISTINGS.items():
        items = list(islice(listed(request(**arguments), field), limit + 1))
        records[field] = [MessageToDict(item) for item in items[:limit]]
        if len(items) > limit:
            parts.append(f"{limit:,} of the {field}")
    for each in records["reports"]:
        each |= get(sleep_pb2.GetSleepReportRequest(id=each["id"])).get("report", {})
    for each in records["sessions"]:
        each |= get(sessions_pb2.GetSessionRequest(id=each["id"])).get("session", {})
    records["profile"] = get(facts_pb2.GetProfileRequest())
    records["models"] = get(analytics_pb2.CompareModelsRequest()).get("models", [])
    return records


def _row(memory: memory_pb2.Memory) -> list[Any]:
    """A memory without the names of its fields, which would be most of the file."""
    text = memory.text if len(memory.text) <= _CHARACTERS else f"{memory.text[:_CHARACTERS]}…"
    speaker = memory.author
    if not speaker and memory.kind == "message":
        speaker = str(json.loads(memory.metadata_json or "{}").get("role", ""))
    return [
        memory.id,
        memory.kind,
        memory.at.seconds,
        text,
        list(memory.tags),
        speaker,
        memory.session,
        int(memory.cherished),
    ]

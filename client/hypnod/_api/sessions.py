"""`h.sessions`: stretches of work, and the observations and permanent memory that come of them."""

from __future__ import annotations

import builtins
import json
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from hypnod._api.records import Memory
from hypnod._api.session import Session
from hypnod._api.session_records import Observation, SessionRecord
from hypnod._contract.files import replacing
from hypnod._contract.kinds import PERMANENT_FIELDS
from hypnod._contract.paths import PathLike
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listed, listing, send
from hypnod.v1 import memory_pb2
from hypnod.v1 import session_memory_pb2 as memory_pb
from hypnod.v1 import sessions_pb2 as pb

_OBSERVATIONS_AT_ONCE = 25


class Observations(list[Observation]):
    """Best first. `degraded` and `pending` are as on a recall's hits."""

    degraded: str | None = None
    pending: int = 0


class Sessions(Calls[Mode]):
    @call
    def start(
        self,
        id: str | None = None,
        *,
        branch: str | None = None,
        model: str | None = None,
        provider: str | None = None,
        model_name: str | None = None,
        parent: str | None = None,
        domain: str | None = None,
        nature: str | None = None,
        complexity: str | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[Session[Any]]:
        """Start a session, or resume the one with this id. `model` is the model's id."""
        request = build(
            pb.StartSessionRequest,
            id=id,
            branch=branch,
            model=model,
            provider=provider,
            model_name=model_name,
            parent=parent,
            domain=domain,
            nature=nature,
            complexity=complexity,
            at=at,
            request_id=request_id,
        )
        reply = yield from send(request, pb.StartSessionResponse)
        return Session(self._scope, reply.session.id, reply.context, reply.resumed)

    def open(self, id: str) -> Session[Mode]:
        """The calls of a session that was started elsewhere. This itself makes no call."""
        return Session(self._scope, id)

    @call
    def get(self, id: str) -> Steps[SessionRecord | None]:
        reply = yield from send(build(pb.GetSessionRequest, id=id), pb.GetSessionResponse)
        return read(SessionRecord, reply.session) if reply.HasField("session") else None

    @listing
    def list(
        self, *, status: str | None = None, branch: str | None = None, model: str | None = None
    ) -> Feed[SessionRecord]:
        """Last started first, without their `work`."""
        request = build(pb.ListSessionsRequest, status=status, branch=branch, model=model)
        return Feed(request, lambda page: (read(SessionRecord, each) for each in page.sessions))

    @call
    def delete(self, id: str, *, request_id: str | None = None) -> Steps[bool]:
        """Its memories, lessons and proposals stay."""
        request = build(pb.DeleteSessionRequest, id=id, request_id=request_id)
        return (yield from send(request, pb.DeleteSessionResponse)).existed

    @call
    def search_observations(
        self, query: str, limit: int = 10, *, session: str | None = None
    ) -> Steps[Observations]:
        """Briefly: ids, titles and times. `observations` gives the rest."""
        request = build(
            memory_pb.SearchObservationsRequest, query=query, limit=limit, session=session
        )
        reply = yield from send(request, memory_pb.SearchObservationsResponse)
        found = Observations(read(Observation, each) for each in reply.observations)
        found.degraded, found.pending = reply.degraded or None, reply.pending
        return found

    @call
    def timeline(self, id: str, depth: int = 3) -> Steps[builtins.list[Observation]]:
        """An observation among those just before and after it, briefly."""
        reply = yield build(memory_pb.GetTimelineRequest, id=id, depth=depth)
        return [read(Observation, each) for each in reply.observations]

    @call
    def observations(self, ids: Iterable[str]) -> Steps[builtins.list[Observation]]:
        """In full, without those that do not exist."""
        wanted, found = listed(ids), []
        for first in range(0, len(wanted), _OBSERVATIONS_AT_ONCE):
            reply = yield build(
                memory_pb.GetObservationsRequest, ids=wanted[first : first + _OBSERVATIONS_AT_ONCE]
            )
            found += [read(Observation, each) for each in reply.observations]
        return found

    @call
    def record_decision(
        self,
        decision: str,
        reasoning: str | None = None,
        *,
        alternatives: Iterable[str] | None = None,
        session: str | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[Memory]:
        return _permanent(
            "decision",
            decision,
            reasoning=reasoning,
            alternatives=alternatives,
            session=session,
            at=at,
            request_id=request_id,
        )

    @call
    def record_mistake(
        self,
        error: str,
        *,
        cause: str | None = None,
        fix: str | None = None,
        prevention: str | None = None,
        session: str | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[Memory]:
        """The same error again counts in its `occurrences`. It also goes to the lessons."""
        return _permanent(
            "mistake",
            error,
            cause=cause,
            fix=fix,
            prevention=prevention,
            session=session,
            at=at,
            request_id=request_id,
        )

    @call
    def record_convention(
        self,
        convention: str,
        *,
        example: str | None = None,
        rationale: str | None = None,
        session: str | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[Memory]:
        return _permanent(
            "convention",
            convention,
            example=example,
            rationale=rationale,
            session=session,
            at=at,
            request_id=request_id,
        )

    @call
    def export_permanent(self, folder: PathLike) -> Steps[builtins.list[Path]]:
        """Write decisions.json, mistakes.json and conventions.json, each oldest first."""
        files = []
        for kind in PERMANENT_FIELDS:
            request = memory_pb2.ListMemoriesRequest(filter=memory_pb2.Filter(kinds=[kind]))
            entries = []
            while True:
                page = yield from send(request, memory_pb2.ListMemoriesResponse)
                entries += [_entry(read(Memory, each)) for each in page.memories]
                if not page.next_page_token:
                    break
                request.page_token = page.next_page_token
            files.append(Path(folder) / f"{kind}s.json")
            with replacing(files[-1]) as aside:
                in_order = sorted(entries, key=lambda entry: entry["id"])
                aside.write_text(json.dumps(in_order, ensure_ascii=False, indent=2) + "\n", "utf-8")
        return files


def _permanent(kind: str, title: str, **fields: Any) -> Steps[Memory]:
    reply = yield build(memory_pb.RecordPermanentRequest, kind=kind, title=title, **fields)
    return read(Memory, reply.memory)


def _entry(memory: Memory) -> dict[str, Any]:
    return (
        {"title": memory.text}
        | memory.metadata
        | {
            "id": memory.id,
            "text": memory.text,
            "session": memory.session,
            "at": memory.at.isoformat(),
        }
    )

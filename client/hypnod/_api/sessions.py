"""`h.sessions`: stretches of work, and the observations and permanent memory that come of them."""

from __future__ import annotations

import builtins
import json
from collections.abc import Iterable, Iterator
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
from hypnod._runtime.calls import Calls, Mode, Steps, call, listed, send
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import memory_pb2
from hypnod.v1 import session_memory_pb2 as memory_pb
from hypnod.v1 import sessions_pb2 as pb

_OBSERVATIONS_AT_ONCE = 25


class Observations(list[Observation]):
    """The observations that a search found, best first.

    `degraded` says why the search may be worse than usual, and `pending` how many items still wait
    for a vector.
    """

    degraded: str | None = None
    pending: int = 0


class Sessions(Calls[Mode]):
    """`h.sessions`: stretches of work, and the observations and decisions that come of them."""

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
        title: str | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[Session[Mode]]:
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
            title=title,
            at=at,
            request_id=request_id,
        )
        reply = yield from send(request, pb.StartSessionResponse)
        return self._variant_of(Session)(
            self._scope, reply.session.id, reply.context, reply.resumed
        )

    def open(self, id: str) -> Session[Mode]:
        """Return a handle on a session that was started elsewhere, without calling the daemon."""
        return self._variant_of(Session)(self._scope, id)

    @rpc(pb.GetSessionRequest, returns="session")
    def get(self, id: str) -> SessionRecord | None:
        """Return the record of the session with this id, or None."""

    @rpc_listing(pb.ListSessionsRequest, returns="sessions")
    def list(
        self, *, status: str | None = None, branch: str | None = None, model: str | None = None
    ) -> Iterator[SessionRecord]:
        """Iterate over the matching sessions, last started first, without their `work`."""

    @rpc(pb.DeleteSessionRequest, returns="existed")
    def delete(self, id: str, *, request_id: str | None = None) -> bool:
        """Delete a session with its messages and observations, and return whether it existed.

        The other memories, the lessons and the proposals that came of it stay.
        """

    @call
    def search_observations(
        self, query: str, limit: int = 10, *, session: str | None = None
    ) -> Steps[Observations]:
        """Find observations, as ids, titles and times only. `observations` gives the rest."""
        request = build(
            memory_pb.SearchObservationsRequest, query=query, limit=limit, session=session
        )
        reply = yield from send(request, memory_pb.SearchObservationsResponse)
        found = Observations(read(Observation, each) for each in reply.observations)
        found.degraded, found.pending = reply.degraded or None, reply.pending
        return found

    @rpc(memory_pb.GetTimelineRequest, returns="observations")
    def timeline(self, id: str, depth: int = 3) -> builtins.list[Observation]:
        """Return an observation and up to `depth` on each side of it in time, in brief."""

    @call
    def observations(self, ids: Iterable[str]) -> Steps[builtins.list[Observation]]:
        """Return these observations in full, leaving out ids that do not exist."""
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
        """Store a decision with its reasoning, as a permanent memory."""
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
        """Store a mistake as a permanent memory, and record it in the lessons too.

        Recording the same error again raises the memory's count of `occurrences`.
        """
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
        """Store a convention of the project, as a permanent memory."""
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

"""SessionService."""

from __future__ import annotations

from typing import Any

from hypnod.v1 import sessions_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import prepare, time_of, to_json
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.erasures import Eraser
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.sessions import observations, rows, work
from hypnod_daemon.subjects.sessions.lifecycle import STATUSES, Lifecycle, outcome_of
from hypnod_daemon.subjects.sessions.settings import SessionSettings
from hypnod_daemon.subjects.style.prose import fingerprint_of

# An end waits this long for its hooks, so that the next session mostly starts with what it taught.
_HOOK_SECONDS = 1


class SessionService(Service):
    proto = pb.DESCRIPTOR

    def __init__(
        self, engine: Engine, lifecycle: Lifecycle, settings: SessionSettings, eraser: Eraser
    ) -> None:
        self._eraser = eraser
        self._engine = engine
        self._read = engine.store.read
        self._write = engine.receipts.write
        self._lifecycle = lifecycle
        self._settings = settings

    async def start_session(self, request: pb.StartSessionRequest) -> pb.StartSessionResponse:
        lifecycle = self._lifecycle

        def start(tx: Transaction) -> pb.StartSessionResponse:
            session, resumed = lifecycle.start(tx, request)
            return pb.StartSessionResponse(session=pb.Session(id=session.id), resumed=resumed)

        def describe(view: View) -> None:
            if session := self._describe(view, reply):
                reply.context = lifecycle.context(view, session)

        reply = await self._write(request, start)
        await self._read(request.namespace, describe)
        return reply

    async def update_session(self, request: pb.UpdateSessionRequest) -> pb.UpdateSessionResponse:
        redactor = self._engine.intake.redactor()
        done = await prepare(request.ByteSize(), lambda: work.checked(request.work, redactor))
        pending = (
            work.checked_tasks(request.pending, redactor) if request.HasField("pending") else ""
        )

        def update(tx: Transaction) -> pb.UpdateSessionResponse:
            self._lifecycle.update(tx, request, done, pending)
            return pb.UpdateSessionResponse()

        return await self._write(request, update)

    async def end_session(self, request: pb.EndSessionRequest) -> pb.EndSessionResponse:
        def fingerprint(view: View) -> str:
            narrative = observations.narrative_of(view, request.id)
            is_enough = len(narrative) >= self._settings.fingerprint_from_characters
            return to_json(fingerprint_of(narrative)) if is_enough else ""

        columns = outcome_of(request.outcome) | {"exception": request.exception}
        columns["fingerprint"] = await self._read(request.namespace, fingerprint)

        def end(tx: Transaction) -> pb.EndSessionResponse:
            self._lifecycle.end(tx, request.id, time_of(request, "at"), **columns)
            return pb.EndSessionResponse(session=pb.Session(id=request.id))

        reply = await self._write(request, end)
        await self._read(request.namespace, lambda view: self._describe(view, reply))
        await self._engine.hooks.settle(rows.ENDED, _HOOK_SECONDS)
        return reply

    def _describe(self, view: View, reply: Any) -> rows.Session | None:
        """After the write, which keeps a long session's work off the writer and out of receipts."""
        if session := rows.by_id(view, reply.session.id):
            reply.session.CopyFrom(self._lifecycle.present(view, session))
        return session

    async def get_session(self, request: pb.GetSessionRequest) -> pb.GetSessionResponse:
        def get(view: View) -> pb.GetSessionResponse:
            session = rows.by_id(view, request.id)
            return pb.GetSessionResponse(
                session=self._lifecycle.present(view, session) if session else None
            )

        return await self._read(request.namespace, get)

    async def list_sessions(self, request: pb.ListSessionsRequest) -> pb.ListSessionsResponse:
        require_among("status", request.status, STATUSES)

        def list_page(view: View) -> pb.ListSessionsResponse:
            entries = (
                ((each.started_at, each.seq), self._lifecycle.present(view, each, with_work=False))
                for each in rows.last_started_first(view, paging.resume(request, (FOREVER, 0)))
                if request.status in ("", self._lifecycle.status_of(each, view.now))
                and request.branch in ("", each.branch)
                and request.model in ("", each.model)
            )
            sessions, token = paging.page(request, entries)
            return pb.ListSessionsResponse(sessions=sessions, next_page_token=token)

        return await self._read(request.namespace, list_page)

    async def delete_session(self, request: pb.DeleteSessionRequest) -> pb.DeleteSessionResponse:
        def delete(tx: Transaction) -> pb.DeleteSessionResponse:
            return pb.DeleteSessionResponse(existed=bool(self._eraser.erase(tx, request.id)))

        return await self._engine.erasing.write(request, delete)

"""SessionService."""

from __future__ import annotations

from hypnod._contract.json_text import to_json
from hypnod.v1 import sessions_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.jobs.hooks import HookBus
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import prepare, time_of
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.erasures import Eraser
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.sessions import observations, rows, work
from hypnod_daemon.subjects.sessions.lifecycle import STATUSES, Lifecycle, outcome_of
from hypnod_daemon.subjects.sessions.settings import SessionSettings
from hypnod_daemon.subjects.style import fingerprint_of

# An end waits this long for its hooks, so that the next session mostly starts with what it taught.
_HOOK_SECONDS = 1


class SessionService(Service):
    """Answers the calls that start, update, end and list sessions."""

    proto = pb.DESCRIPTOR

    def __init__(
        self, hooks: HookBus, lifecycle: Lifecycle, settings: SessionSettings, eraser: Eraser
    ) -> None:
        self._eraser = eraser
        self._hooks = hooks
        self._lifecycle = lifecycle
        self._settings = settings

    async def start_session(
        self, call: Call, request: pb.StartSessionRequest
    ) -> pb.StartSessionResponse:
        lifecycle = self._lifecycle

        def start(tx: Transaction) -> pb.StartSessionResponse:
            session, resumed = lifecycle.start(tx, request)
            return pb.StartSessionResponse(
                session=lifecycle.present(tx, session),
                resumed=resumed,
                context=lifecycle.context(tx, session),
            )

        return await call.write(start)

    async def update_session(
        self, call: Call, request: pb.UpdateSessionRequest
    ) -> pb.UpdateSessionResponse:
        done = await prepare(request.ByteSize(), lambda: work.checked(request.work))
        pending = work.checked_tasks(request.pending) if request.HasField("pending") else ""

        def update(tx: Transaction) -> pb.UpdateSessionResponse:
            self._lifecycle.update(tx, request, done, pending)
            return pb.UpdateSessionResponse()

        return await call.write(update)

    async def end_session(self, call: Call, request: pb.EndSessionRequest) -> pb.EndSessionResponse:
        def fingerprint(view: View) -> str:
            narrative = observations.narrative_of(view, request.id)
            is_enough = len(narrative) >= self._settings.fingerprint_from_characters
            return to_json(fingerprint_of(narrative)) if is_enough else ""

        columns = outcome_of(request.outcome) | {"exception": request.exception}
        columns["fingerprint"] = await call.read(fingerprint)

        def end(tx: Transaction) -> pb.EndSessionResponse:
            session = self._lifecycle.end(tx, request.id, time_of(request, "at"), **columns)
            return pb.EndSessionResponse(session=self._lifecycle.present(tx, session))

        reply = await call.write(end)
        await self._hooks.settle(rows.ENDED, _HOOK_SECONDS)
        return reply

    async def get_session(self, call: Call, request: pb.GetSessionRequest) -> pb.GetSessionResponse:
        def get(view: View) -> pb.GetSessionResponse:
            session = rows.SESSIONS.get(view, request.id)
            return pb.GetSessionResponse(
                session=self._lifecycle.present(view, session) if session else None
            )

        return await call.read(get)

    async def list_sessions(
        self, call: Call, request: pb.ListSessionsRequest
    ) -> pb.ListSessionsResponse:
        require_among("status", request.status, STATUSES)

        return await call.page(
            pb.ListSessionsResponse,
            (FOREVER, 0),
            lambda view, *before: (
                ((each.started_at, each.seq), self._lifecycle.present(view, each, with_work=False))
                for each in rows.last_started_first(view, before)
                if request.status in ("", self._lifecycle.status_of(each, view.now))
                and request.branch in ("", each.branch)
                and request.model in ("", each.model)
            ),
        )

    async def delete_session(
        self, call: Call, request: pb.DeleteSessionRequest
    ) -> pb.DeleteSessionResponse:
        def delete(tx: Transaction) -> pb.DeleteSessionResponse:
            return pb.DeleteSessionResponse(existed=bool(self._eraser.erase(tx, request.id)))

        return await call.erase(delete)

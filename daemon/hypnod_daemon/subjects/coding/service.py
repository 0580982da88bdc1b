"""CodingService."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from hypnod.v1 import coding_pb2 as pb
from hypnod.v1 import memory_pb2, session_memory_pb2, sessions_pb2
from hypnod_daemon.engine.clock import DAY, FOREVER
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import prepare
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.coding import advice, failures, injections
from hypnod_daemon.subjects.lessons import Failure, Lessons
from hypnod_daemon.subjects.memory import Memory
from hypnod_daemon.subjects.sessions import Lifecycle, session_messages, session_rows

_ROLES = {"prompt": "user", "reply": "assistant"}
_STEPS = ("start", injections.COMPACT, *_ROLES, "failure", "success", "end")
# Enough that some are left when other sessions' messages have been taken out.
_CANDIDATES = 50
_SPOOL_SECONDS = 0.5


@dataclass(frozen=True)
class CodingSettings:
    """The settings under [coding]."""

    keep_days: float = 7


class CodingService(Service):
    """Answers the hooks of coding agents: it records their steps and advises them."""

    proto = pb.DESCRIPTOR

    def __init__(
        self,
        engine: Engine,
        memory: Memory,
        lessons: Lessons,
        lifecycle: Lifecycle,
        insights: Callable[[View], str],
    ) -> None:
        self._engine = engine
        self._memory = memory
        self._lessons = lessons
        self._lifecycle = lifecycle
        self._insights = insights
        self._kept = int(engine.config.section("coding", CodingSettings()).keep_days * DAY)

    def prune(self, tx: Transaction) -> int:
        before = trusted_now(tx) - self._kept
        return injections.prune(tx, before) + failures.prune(tx, before)

    async def record_step(self, call: Call, request: pb.RecordStepRequest) -> pb.RecordStepResponse:
        require_among("step", step := request.step, _STEPS)
        id, recording = request.session, self._lessons.recording

        def check() -> tuple[session_messages.New | None, Failure | None]:
            if step in _ROLES:
                given = session_memory_pb2.SessionMessage(role=_ROLES[step], text=request.text)
                return session_messages.checked(given, id), None
            return None, Failure.of(request.error) if step == "failure" else None

        message, failure = await prepare(request.ByteSize(), check)

        def record(tx: Transaction) -> pb.RecordStepResponse:
            session = session_rows.SESSIONS.get(tx, id)
            if step == "end":
                if session:
                    self._lifecycle.end(tx, id, None, exception="", fingerprint="")
                return pb.RecordStepResponse()
            if not session or session.ended_at is not None or request.branch or request.model:
                start = sessions_pb2.StartSessionRequest(
                    id=id, branch=request.branch, model=request.model
                )
                self._lifecycle.start(tx, start)
            session = session_rows.in_use(tx, id)
            if message:
                session_messages.add(tx, self._memory.writing, message)
            elif failure:
                failures.note_failure(tx, recording, id, request.command, failure)
            elif step == "success":
                failures.note_success(tx, recording, id, request.command, request.description)
                self._lifecycle.note_files(tx, session, request.files)
            elif step == injections.COMPACT:
                injections.add(tx, id, step)
            return pb.RecordStepResponse()

        return await call.write(record)

    async def advise(self, call: Call, request: pb.AdviseRequest) -> pb.AdviseResponse:
        store, namespace, session = self._engine.store, request.namespace, request.session
        await self._engine.spool.catch_up(_SPOOL_SECONDS)
        step, prompt = "failure" if request.error else "prompt" if request.query else "start", ""
        if request.error:
            lines = advice.for_a_failure(
                namespace, await self._lessons.suggest(call, request.error)
            )
        elif request.query:
            lines = await self._for_a_prompt(call, request)
            last = store.peek(namespace, lambda view: session_messages.from_the_end(view, session))
            prompt = last.id if last else ""
        else:
            lines = await store.read(
                namespace,
                lambda view: advice.briefing(view, session, self._lifecycle, self._insights),
            )
        text, shown = advice.worded(lines)
        if shown:
            await asyncio.shield(
                store.write(
                    namespace,
                    lambda tx: injections.add(tx, session, step, shown, prompt),
                    agent=request.agent,
                )
            )
        return pb.AdviseResponse(text=text)

    async def _for_a_prompt(self, call: Call, request: pb.AdviseRequest) -> list[advice.Line]:
        recall = memory_pb2.RecallRequest(
            namespace=request.namespace,
            query=request.query,
            also=request.also,
            time_zone=request.time_zone,
        )
        entries = (await self._memory.recaller.select(recall, _CANDIDATES)).hits
        return await call.read(
            lambda view: advice.for_a_prompt(
                view, request.session, request.query, entries, self._lifecycle
            ),
        )

    async def list_injections(
        self, call: Call, request: pb.ListInjectionsRequest
    ) -> pb.ListInjectionsResponse:
        return await call.page(
            pb.ListInjectionsResponse,
            (FOREVER,),
            lambda view, before: injections.latest_first(
                view, request.session, before, view.now - self._kept
            ),
        )

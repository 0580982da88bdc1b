"""CodingService."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from hypnod.v1 import coding_pb2 as pb
from hypnod.v1 import lessons_pb2, memory_pb2, session_memory_pb2, sessions_pb2
from hypnod_daemon.engine.clock import DAY, FOREVER
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import prepare
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require, require_among
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.coding import advice, failures, injections
from hypnod_daemon.subjects.lessons.signature import Failure
from hypnod_daemon.subjects.lessons.subject import Lessons
from hypnod_daemon.subjects.memory.subject import Memory
from hypnod_daemon.subjects.sessions import messages, rows
from hypnod_daemon.subjects.sessions.lifecycle import Lifecycle

_ROLES = {"prompt": "user", "reply": "assistant"}
_STEPS = ("start", injections.COMPACT, *_ROLES, "failure", "success", "end")
# Enough that some are left when other sessions' messages have been taken out.
_CANDIDATES = 50
_SPOOL_SECONDS = 0.5


@dataclass(frozen=True)
class CodingSettings:
    keep_days: float = 7


class CodingService(Service):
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

    async def record_step(self, request: pb.RecordStepRequest) -> pb.RecordStepResponse:
        for name in ("session", "step"):
            require(request, name)
        require_among("step", step := request.step, _STEPS)
        redactor, id, recording = (
            self._engine.intake.redactor(),
            request.session,
            self._lessons.recording,
        )

        def check() -> tuple[messages.New | None, Failure | None]:
            if step in _ROLES:
                given = session_memory_pb2.SessionMessage(role=_ROLES[step], text=request.text)
                return messages.checked(given, id, redactor), None
            return None, Failure.of(redactor.text(request.error)) if step == "failure" else None

        message, failure = await prepare(request.ByteSize(), check)
        description = redactor.text(request.description)
        files = [redactor.text(file) for file in request.files]

        def record(tx: Transaction) -> pb.RecordStepResponse:
            session = rows.by_id(tx, id)
            if step == "end":
                if session:
                    self._lifecycle.end(tx, id, None, exception="", fingerprint="")
                return pb.RecordStepResponse()
            if not session or session.ended_at is not None or request.branch or request.model:
                start = sessions_pb2.StartSessionRequest(
                    id=id, branch=request.branch, model=request.model
                )
                self._lifecycle.start(tx, start)
            session = rows.in_use(tx, id)
            if message:
                messages.add(tx, self._memory.writing, message)
            elif failure:
                failures.note_failure(tx, recording, id, request.command, failure)
            elif step == "success":
                failures.note_success(tx, recording, id, request.command, description)
                self._lifecycle.note_files(tx, session, files)
            elif step == injections.COMPACT:
                injections.add(tx, id, step)
            return pb.RecordStepResponse()

        return await self._engine.receipts.write(request, record)

    async def advise(self, request: pb.AdviseRequest) -> pb.AdviseResponse:
        require(request, "session")
        store, namespace, session = self._engine.store, request.namespace, request.session
        await self._engine.spool.catch_up(_SPOOL_SECONDS)
        step, prompt = "failure" if request.error else "prompt" if request.query else "start", ""
        if request.error:
            asked = lessons_pb2.SuggestRequest(namespace=namespace, error=request.error)
            lines = advice.for_a_failure(
                namespace, (await self._lessons.suggest(asked)).suggestions
            )
        elif request.query:
            lines = await self._for_a_prompt(request)
            last = store.peek(namespace, lambda view: messages.from_the_end(view, session))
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

    async def _for_a_prompt(self, request: pb.AdviseRequest) -> list[advice.Line]:
        recall = memory_pb2.RecallRequest(
            namespace=request.namespace,
            query=request.query,
            also=request.also,
            time_zone=request.time_zone,
        )
        entries = (await self._memory.recaller.select(recall, _CANDIDATES)).hits
        return await self._engine.store.read(
            request.namespace,
            lambda view: advice.for_a_prompt(
                view, request.session, request.query, entries, self._lifecycle
            ),
        )

    async def list_injections(self, request: pb.ListInjectionsRequest) -> pb.ListInjectionsResponse:
        def list_page(view: View) -> pb.ListInjectionsResponse:
            (before,) = paging.resume(request, (FOREVER,))
            entries = injections.latest_first(view, request.session, before, view.now - self._kept)
            found, token = paging.page(request, entries)
            return pb.ListInjectionsResponse(injections=found, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

"""CodingService."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass

from hypnod.v1 import coding_pb2 as pb
from hypnod.v1 import memory_pb2
from hypnod_daemon.engine.clock import DAY, FOREVER
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import prepare
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.coding import advice, failures, injections, personal, prompts
from hypnod_daemon.subjects.coding.briefing import Briefing
from hypnod_daemon.subjects.coding.recording import Recorder, Step
from hypnod_daemon.subjects.coding.shell import commands_in
from hypnod_daemon.subjects.facts import Facts
from hypnod_daemon.subjects.lessons import Lessons
from hypnod_daemon.subjects.memory import Memory, is_assistant, zone_named
from hypnod_daemon.subjects.sessions import session_messages

# Enough that some are left when other sessions' messages have been taken out.
_CANDIDATES = 50
# How long a call waits for the spool, and a briefing for the latest facts.
_SPOOL_SECONDS, _FACT_SECONDS = 0.5, 1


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
        facts: Facts,
        briefing: Briefing,
    ) -> None:
        self._engine = engine
        self._memory = memory
        self._lessons = lessons
        self._facts = facts
        self._briefing = briefing
        self._recorder = Recorder(briefing.lifecycle, memory.writing, lessons.recording)
        self._kept = int(engine.config.section("coding", CodingSettings()).keep_days * DAY)

    def prune(self, tx: Transaction) -> int:
        before = trusted_now(tx) - self._kept
        return injections.prune(tx, before) + failures.prune(tx, before)

    async def record_step(self, call: Call, request: pb.RecordStepRequest) -> pb.RecordStepResponse:
        step = await prepare(request.ByteSize(), lambda: Step.of(request))
        if not call.spooled:  # Hooks spool their steps while the daemon is away.
            await self._engine.spool.catch_up(_SPOOL_SECONDS)

        def record(tx: Transaction) -> pb.RecordStepResponse:
            self._recorder.record(tx, step)
            return pb.RecordStepResponse()

        reply = await call.write(record)
        if request.step in ("reply", "end"):  # The agent is idle, so nobody waits for this.
            self._facts.catch_up(request.namespace)
        return reply

    async def advise(self, call: Call, request: pb.AdviseRequest) -> pb.AdviseResponse:
        store, namespace, session = self._engine.store, request.namespace, request.session
        await self._engine.spool.catch_up(_SPOOL_SECONDS)
        step, prompt = "failure" if request.error else "prompt" if request.query else "start", ""
        if request.error:
            only_looked = request.shell and not commands_in(request.shell, "")
            found = [] if only_looked else await self._lessons.suggest(call, request.error)
            lines = advice.for_a_failure(namespace, found)
        elif request.query:
            lines = await self._for_a_prompt(call, request)
            last = store.peek(namespace, lambda view: session_messages.from_the_end(view, session))
            prompt = last.id if last and not is_assistant(last.author, last.metadata) else ""
        else:
            lines = await self._for_a_start(call, request)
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

    async def _for_a_start(self, call: Call, request: pb.AdviseRequest) -> list[advice.Line]:
        zone = zone_named(request.time_zone)
        also = [name for name in dict.fromkeys(request.also) if name != request.namespace]
        await self._engine.hooks.settle(personal.RULE_STATED, _SPOOL_SECONDS)
        reading = [self._facts.catch_up(name) for name in (request.namespace, *also)]
        await asyncio.wait(reading, timeout=_FACT_SECONDS)
        return await call.read(lambda view: self._briefing.lines(view, request.session, also, zone))

    async def _for_a_prompt(self, call: Call, request: pb.AdviseRequest) -> list[advice.Line]:
        if prompts.asks_to_resume(request.query):
            return await self._for_a_start(call, request)
        if prompts.is_routine(request.query):
            return []
        recall = memory_pb2.RecallRequest(
            namespace=request.namespace,
            query=request.query,
            also=request.also,
            time_zone=request.time_zone,
        )
        zone = zone_named(request.time_zone)
        entries = (await self._memory.recaller.select(recall, _CANDIDATES)).hits
        return await call.read(
            lambda view: advice.for_a_prompt(
                view, request.session, request.query, entries, self._briefing.lifecycle, zone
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

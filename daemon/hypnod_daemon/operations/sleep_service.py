"""SleepService."""

from __future__ import annotations

import asyncio
import hashlib
from typing import Any

from hypnod.v1 import sleep_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER, SECOND
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import stamp, time_of
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.sleeper import Sleeper
from hypnod_daemon.engine.store import namespaces


class SleepService(Service):
    """Answers the calls that start, stop, undo and report on sleep."""

    proto = pb.DESCRIPTOR

    def __init__(self, sleeper: Sleeper) -> None:
        self._sleeper = sleeper

    async def consolidate(
        self, call: Call, request: pb.ConsolidateRequest
    ) -> pb.ConsolidateResponse:
        # A cycle is many transactions, so it has no receipt: its id follows from the request's.
        seed = [request.namespace, request.dry_run, request.request_id or new_id(0)]
        id = hashlib.sha256(repr(seed).encode()).hexdigest()[:24]
        if not await self._exists(call):
            return pb.ConsolidateResponse(
                report=_empty_report(request, id, call.store.clock.now()),
                revision=call.store.revision,
            )
        if request.dry_run:
            task = self._sleeper.dry_run(request.namespace, id)
        else:
            task = self._sleeper.cycle(request.namespace, id, "request")
        report = await _report_in_time(request, task)
        return pb.ConsolidateResponse(report=report, revision=call.store.revision)

    async def _exists(self, call: Call) -> bool:
        if not call.peek(namespaces.exists):
            await self._sleeper.prepare(call.namespace)  # Its first write may be on its way.
        return call.peek(namespaces.exists)

    async def undo_sleep(self, call: Call, request: pb.UndoSleepRequest) -> pb.UndoSleepResponse:
        report = await _report_in_time(request, self._sleeper.undo(request.namespace, request.id))
        return pb.UndoSleepResponse(report=report, revision=call.store.revision)

    async def wake(self, call: Call, request: pb.WakeRequest) -> pb.WakeResponse:
        return pb.WakeResponse(was_asleep=await self._sleeper.wake(request.namespace))

    async def get_sleep_report(
        self, call: Call, request: pb.GetSleepReportRequest
    ) -> pb.GetSleepReportResponse:
        report = await call.read(lambda view: self._sleeper.report(view, request.id))
        return pb.GetSleepReportResponse(report=report)

    async def list_sleep_reports(
        self, call: Call, request: pb.ListSleepReportsRequest
    ) -> pb.ListSleepReportsResponse:
        return await call.page(
            pb.ListSleepReportsResponse,
            (FOREVER,),
            lambda view, before: (
                ((cycle.seq,), journal.report(view, cycle))
                for cycle in journal.latest_first(view, before)
            ),
        )


async def _report_in_time(
    request: Any, task: asyncio.Task[pb.SleepReport]
) -> pb.SleepReport | None:
    wait = time_of(request, "wait")
    await asyncio.wait([task], timeout=None if wait is None else wait / SECOND)
    return task.result() if task.done() else None


def _empty_report(request: pb.ConsolidateRequest, id: str, now: int) -> pb.SleepReport:
    """A report for a namespace that does not exist. Storing it would create the namespace."""
    return pb.SleepReport(
        id=id,
        namespace=request.namespace,
        trigger="request",
        outcome="completed",
        dry_run=request.dry_run,
        started_at=stamp(now),
        finished_at=stamp(now),
    )

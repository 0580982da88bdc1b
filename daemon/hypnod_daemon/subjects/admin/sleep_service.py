"""SleepService."""

from __future__ import annotations

import asyncio
import hashlib
from typing import Any

from hypnod.v1 import sleep_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER, SECOND
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import time_of
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store import namespaces
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Engine


class SleepService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine) -> None:
        self._store = engine.store
        self._sleeper = engine.sleeper

    async def consolidate(self, request: pb.ConsolidateRequest) -> pb.ConsolidateResponse:
        # A cycle is many transactions, so it has no receipt: its id follows from the request's.
        seed = [request.namespace, request.dry_run, request.request_id or new_id(0)]
        id = hashlib.sha256(repr(seed).encode()).hexdigest()[:24]
        if not await self._exists(request.namespace):
            return pb.ConsolidateResponse(
                report=self._empty_report(request, id), revision=self._store.revision
            )
        if request.dry_run:
            task = self._sleeper.dry_run(request.namespace, id)
        else:
            task = self._sleeper.cycle(request.namespace, id, "request")
        report = await _report_in_time(request, task)
        return pb.ConsolidateResponse(report=report, revision=self._store.revision)

    async def _exists(self, namespace: str) -> bool:
        if not self._store.peek(namespace, namespaces.exists):
            for prepare in self._sleeper.preparations:  # Its first write may be on its way.
                await prepare(namespace)
        return self._store.peek(namespace, namespaces.exists)

    def _empty_report(self, request: pb.ConsolidateRequest, id: str) -> pb.SleepReport:
        """It is not kept, since that would create the namespace, which may be a typing error."""
        report = pb.SleepReport(
            id=id,
            namespace=request.namespace,
            trigger="request",
            outcome="completed",
            dry_run=request.dry_run,
        )
        for moment in (report.started_at, report.finished_at):
            moment.FromMicroseconds(self._store.clock.now())
        return report

    async def undo_sleep(self, request: pb.UndoSleepRequest) -> pb.UndoSleepResponse:
        report = await _report_in_time(request, self._sleeper.undo(request.namespace, request.id))
        return pb.UndoSleepResponse(report=report, revision=self._store.revision)

    async def wake(self, request: pb.WakeRequest) -> pb.WakeResponse:
        return pb.WakeResponse(was_asleep=await self._sleeper.wake(request.namespace))

    async def get_sleep_report(
        self, request: pb.GetSleepReportRequest
    ) -> pb.GetSleepReportResponse:
        report = await self._store.read(
            request.namespace, lambda view: journal.report(view, journal.require(view, request.id))
        )
        return pb.GetSleepReportResponse(report=report)

    async def list_sleep_reports(
        self, request: pb.ListSleepReportsRequest
    ) -> pb.ListSleepReportsResponse:
        def list_page(view: View) -> pb.ListSleepReportsResponse:
            cycles = journal.latest_first(view, *paging.resume(request, (FOREVER,)))
            entries = (((c.seq,), journal.report(view, c, with_changes=False)) for c in cycles)
            reports, token = paging.page(request, entries)
            return pb.ListSleepReportsResponse(reports=reports, next_page_token=token)

        return await self._store.read(request.namespace, list_page)


async def _report_in_time(
    request: Any, task: asyncio.Task[pb.SleepReport]
) -> pb.SleepReport | None:
    wait = time_of(request, "wait")
    await asyncio.wait([task], timeout=None if wait is None else wait / SECOND)
    return task.result() if task.done() else None

"""AdminService."""

from __future__ import annotations

import asyncio
import os
from functools import partial

from hypnod._contract.errors import Error, FailedPrecondition, InvalidArgument
from hypnod._contract.version import __version__
from hypnod.v1 import admin_pb2 as pb
from hypnod_daemon.engine import ids
from hypnod_daemon.engine.clock import TestClock
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import stamp, time_of
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.sleeper import SLEPT_AT
from hypnod_daemon.engine.store import namespaces, tallies
from hypnod_daemon.engine.store.connections import is_out_of_space
from hypnod_daemon.engine.store.store import EVERYWHERE
from hypnod_daemon.engine.store.transaction import Transaction, View

_WAIT_SECONDS = 1
_ROWS_ON_A_FULL_DISK = 1024


class AdminService(Service):
    """Answers the calls about the daemon's status and its namespaces."""

    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._started_at = engine.clock.now()

    async def ping(self, call: Call, request: pb.PingRequest) -> pb.PingResponse:
        return pb.PingResponse()

    async def find_ids(self, call: Call, request: pb.FindIdsRequest) -> pb.FindIdsResponse:
        known = self._engine.contributed.identified
        if not (select := known.get(request.record)):
            raise InvalidArgument(f"record must be one of {', '.join(sorted(known))}.", "BAD_VALUE")
        found = await call.read(lambda view: ids.beginning_with(view, request.prefix, select))
        return pb.FindIdsResponse(matches=[pb.IdMatch(id=id, summary=text) for id, text in found])

    async def get_status(self, call: Call, request: pb.GetStatusRequest) -> pb.GetStatusResponse:
        engine = self._engine
        await engine.model.settle()
        await self._engine.flush()
        if engine.sharing.problem:
            await engine.sharing.scan()  # So that the lag counts the latest writes.
        status = pb.GetStatusResponse(
            namespace=request.namespace,
            version=__version__,
            pid=os.getpid(),
            home=str(engine.paths.home),
            started_at=stamp(self._started_at),
            now=stamp(engine.clock.now()),
            file_bytes=engine.store.file_bytes(),
            index_bytes=engine.indexes.nbytes,
            index_loads=engine.indexes.loads,
            model=engine.model.name,
            model_state=engine.model.state,
            asleep=request.namespace in engine.sleeper.asleep,
            sleep_scheduled=engine.sleep_schedule.is_on,
        )

        def count(view: View) -> None:
            status.backlog, status.embedding_failures = engine.backlog.totals(view)
            status.degraded.extend(engine.problems(view))
            status.MergeFrom(
                pb.GetStatusResponse(
                    last_sleep_at=stamp(journal.mark(view, SLEPT_AT) or None),
                    next_sleep_at=stamp(engine.sleep_schedule.next_sleep(view)),
                )
            )
            status.records.update(tallies.every(view))
            for report in engine.contributed.status:
                report(view, status)

        await call.read(count)
        return status

    async def wait_indexed(
        self, call: Call, request: pb.WaitIndexedRequest
    ) -> pb.WaitIndexedResponse:
        done, mark = await self._engine.backlog.wait(request.mark, _WAIT_SECONDS)
        done = done and await self._engine.upgrade.wait(_WAIT_SECONDS)
        return pb.WaitIndexedResponse(done=done, mark=mark)

    async def list_namespaces(
        self, call: Call, request: pb.ListNamespacesRequest
    ) -> pb.ListNamespacesResponse:
        def list_page(view: View) -> pb.ListNamespacesResponse:
            (after,) = paging.resume(request, ("",))
            entries = (((name,), name) for name in namespaces.names(view, after))
            names, token = paging.page(request, entries)
            return pb.ListNamespacesResponse(names=names, next_page_token=token)

        return await self._engine.store.read(EVERYWHERE, list_page)

    async def erase_namespace(
        self, call: Call, request: pb.EraseNamespaceRequest
    ) -> pb.EraseNamespaceResponse:
        engine, call.namespace = self._engine, request.name

        def erase(tx: Transaction) -> pb.EraseNamespaceResponse:
            engine.sharing.note_erasure(tx)
            return pb.EraseNamespaceResponse(existed=namespaces.erase(tx, engine.paths.home))

        async def erase_in_any_room() -> pb.EraseNamespaceResponse:
            store = engine.store
            await store.with_reserve(
                engine.spool.drain
            )  # What is only there needs a tombstone too.
            for forget in engine.contributed.before_erasing:
                await forget(request.name)
            write = partial(call.erase, erase)
            try:
                reply = await write()
            except Error as error:
                if not is_out_of_space(error):
                    raise
                await store.with_reserve(partial(self._shrink, request.name))
                reply = await write()
            await store.with_reserve(store.release_free_pages)
            await store.with_reserve(store.checkpoint)
            return reply

        reply = await asyncio.shield(erase_in_any_room())
        reply.backups.extend(
            await asyncio.to_thread(namespaces.backups_holding, engine.paths.backups, request.name)
        )
        return reply

    async def _shrink(self, namespace: str) -> None:
        """Delete most of a namespace in steps that are small enough for a full disk."""
        store, rows = self._engine.store, _ROWS_ON_A_FULL_DISK
        while True:
            try:
                if not await store.write(namespace, partial(namespaces.shrink, rows=rows)):
                    return
            except Error as error:
                if rows == 1 or not is_out_of_space(error):
                    raise
                rows //= 4
            await store.checkpoint()

    async def advance_clock(
        self, call: Call, request: pb.AdvanceClockRequest
    ) -> pb.AdvanceClockResponse:
        clock = self._engine.clock
        if not isinstance(clock, TestClock):
            raise FailedPrecondition(
                "This daemon keeps real time. Only one started with --test-clock can be advanced.",
                "NO_TEST_CLOCK",
            )
        await self._engine.spool.drain()
        await self._engine.flush()
        clock.advance(time_of(request, "by") or 0)
        for name in self._engine.hooks.hooks:
            await self._engine.hooks.catch_up(name)
        await self._engine.scheduler.catch_up()
        return pb.AdvanceClockResponse(now=stamp(clock.now()))

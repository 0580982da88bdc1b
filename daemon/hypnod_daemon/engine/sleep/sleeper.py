"""Runs cycles, dry runs and undos, one at a time."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import structlog

from hypnod._contract.errors import Error, FailedPrecondition, ResourceExhausted, Unavailable
from hypnod.v1 import sleep_pb2 as pb
from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.health import describe
from hypnod_daemon.engine.jobs.housekeeping import Housekeeping
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.pace import Paced
from hypnod_daemon.engine.sleep.steps import Cycle
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.sandbox import Sandbox
from hypnod_daemon.engine.store.slices import Workspace, in_slices
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import ByName, Contribution

log = structlog.get_logger()

SLEPT_AT = "slept_at"

_MOST_WAITING = 1000
# A result is kept this long for a caller who is between two polls.
_LINGER_SECONDS = 30


@dataclass(frozen=True)
class SleepSettings:
    """The settings under [sleep]."""

    # Unset is on, except under a test clock, where tests decide when sleep happens.
    scheduled: bool | None = None
    idle_minutes: float = 10
    undo_days: float = 30


@dataclass
class _Run:
    """A cycle or an undo that is queued or running, and the means to stop it."""

    namespace: str
    # Set to the outcome by whatever stops it.
    stop: asyncio.Future[str] = field(default_factory=asyncio.Future)
    is_undo: bool = False
    task: asyncio.Task[pb.SleepReport] = field(init=False)

    async def unless_stopped(self, work: Awaitable[Any]) -> bool:
        """Whether the work got to its end. Cancelling it is safe, as each slice is atomic."""
        task = asyncio.ensure_future(work)
        either: set[asyncio.Future[Any]] = {task, self.stop}
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        task.cancel()
        await asyncio.wait([task])
        if task.cancelled():
            return False
        task.result()
        return True


class Sleeper:
    """Runs cycles of sleep, dry runs and undos, one at a time."""

    def __init__(
        self,
        store: Store,
        housekeeping: Housekeeping,
        settings: SleepSettings,
        order: Sequence[str],
        contributed: Contribution,
        last_call: Callable[[], float],
    ) -> None:
        self._last_call = last_call
        self._store = store
        self._housekeeping = housekeeping
        self.undo_period = int(settings.undo_days * DAY)
        self._order = order
        self._steps = ByName(contributed.sleep_steps)
        self._preparations = contributed.before_sleep
        self._runs: dict[str, _Run] = {}
        self._turn = asyncio.Lock()
        # The namespace whose cycle is running. Only here, so a crash leaves nothing dreaming.
        self.asleep: set[str] = set()

    def prune(self, tx: Transaction) -> int:
        """Remove a little of the journal that can no longer be undone."""
        return journal.prune(tx, trusted_now(tx) - self.undo_period)

    async def start(self) -> None:
        await self._store.write(EVERYWHERE, journal.close_interrupted)

    async def stop(self) -> None:
        await self._halt(list(self._runs.values()), "interrupted")

    async def wake(self, namespace: str) -> bool:
        runs = [run for run in self._runs.values() if run.namespace == namespace]
        return await self._halt([run for run in runs if not run.is_undo], "woken")

    async def _halt(self, runs: list[_Run], outcome: str) -> bool:
        unfinished = [run for run in runs if not run.task.done()]
        for run in unfinished:
            if not run.stop.done():
                run.stop.set_result(outcome)
        if unfinished:
            await asyncio.wait([run.task for run in unfinished])
        return bool(unfinished)

    def cycle(self, namespace: str, id: str, trigger: str) -> asyncio.Task[pb.SleepReport]:
        """Queue a cycle. The same id gets the same one, across a restart too."""
        return self._queue(id, _Run(namespace), partial(self._cycle, id, trigger))

    def dry_run(self, namespace: str, id: str) -> asyncio.Task[pb.SleepReport]:
        return self._queue(id, _Run(namespace), partial(self._dry_run, id))

    def undo(self, namespace: str, id: str) -> asyncio.Task[pb.SleepReport]:
        cycle = self._store.peek(namespace, lambda view: journal.require(view, id))
        if cycle.started_at < self._store.clock.now() - self.undo_period:
            raise FailedPrecondition(
                f"Cycle {id} is past sleep.undo_days, and can no longer be undone.", "TOO_OLD"
            )
        return self._queue(f"undo {id}", _Run(namespace, is_undo=True), partial(self._undo, id))

    def _queue(
        self, key: str, run: _Run, work: Callable[[_Run], Coroutine[Any, Any, pb.SleepReport]]
    ) -> asyncio.Task[pb.SleepReport]:
        def drop() -> None:
            if self._runs.get(key) is run:
                del self._runs[key]

        def linger(task: asyncio.Task[pb.SleepReport]) -> None:
            asyncio.get_running_loop().call_later(_LINGER_SECONDS, drop)
            if not task.cancelled() and (error := task.exception()):
                log.warning("sleep failed", cause=describe(error))

        if earlier := self._runs.get(key):
            if earlier.task.done() and earlier.task.exception():
                del self._runs[key]  # Told once, after which it may be tried again.
            return earlier.task
        if sum(not each.task.done() for each in self._runs.values()) >= _MOST_WAITING:
            raise ResourceExhausted(f"{_MOST_WAITING:,} cycles are waiting already.", "QUEUE_FULL")
        run.task = asyncio.create_task(work(run))
        run.task.add_done_callback(linger)
        self._runs[key] = run
        return run.task

    async def _in_turn(self, work: Callable[[], Awaitable[None]]) -> None:
        async with self._turn:
            await work()

    async def _cycle(self, id: str, trigger: str, run: _Run) -> pb.SleepReport:
        namespace, store = run.namespace, self._store
        earlier = store.peek(namespace, lambda view: journal.find(view, id))
        if earlier and earlier.outcome != "interrupted":
            return await self._report(store, namespace, id)
        began = time.perf_counter()
        asked_at = store.clock.now()
        seq = await store.write(namespace, lambda tx: journal.begin(tx, id, trigger))

        async def sleep() -> None:
            await self.prepare(namespace)
            self.asleep.add(namespace)
            try:
                await self._run_steps(store, namespace, seq)
            finally:
                self.asleep.discard(namespace)
            await self._housekeeping.run()

        def finish(tx: Transaction) -> None:
            journal.require_cycle(tx, seq)
            journal.finish(tx, journal.require(tx, id), outcome, error)
            if outcome in ("completed", "woken"):
                journal.set_mark(tx, SLEPT_AT, asked_at)

        try:
            completed = await run.unless_stopped(self._in_turn(sleep))
            outcome, error = "completed" if completed else run.stop.result(), ""
        except Exception as failure:
            outcome, error = "failed", describe(failure)
        await store.write(namespace, finish)
        log.info("slept", cycle=id, outcome=outcome, seconds=round(time.perf_counter() - began, 3))
        if outcome == "interrupted":
            raise _stopping()
        if outcome == "failed":
            raise Error(f"The sleep cycle {id} failed: {error}", "SLEEP_FAILED")
        return await self._report(store, namespace, id)

    async def _dry_run(self, id: str, run: _Run) -> pb.SleepReport:
        """The real cycle on a throwaway copy, so that no step needs a second way to run."""
        namespace = run.namespace
        result = pb.SleepReport(id=id, namespace=namespace, trigger="request", outcome="woken")
        result.started_at.FromMicroseconds(self._store.clock.now())

        async def rehearse() -> None:
            await self.prepare(namespace)
            async with Sandbox(self._store, namespace) as copy:
                seq = await copy.write(namespace, lambda tx: journal.begin(tx, id, "request"))
                await self._run_steps(copy, namespace, seq)
                await copy.write(
                    namespace,
                    lambda tx: journal.finish(tx, journal.require(tx, id), "completed", ""),
                )
                result.CopyFrom(await self._report(copy, namespace, id))

        if not await run.unless_stopped(self._in_turn(rehearse)) and run.stop.result() != "woken":
            raise _stopping()
        result.dry_run = True
        return result

    async def _undo(self, id: str, run: _Run) -> pb.SleepReport:
        namespace, store = run.namespace, self._store

        def reverse(tx: Transaction, seq: int) -> None:
            journal.reverse(tx, seq, lambda step, record: self._steps[step].undo(tx, record))

        async def undo() -> None:
            await self.prepare(namespace)
            changes = await store.read(
                namespace, lambda view: journal.reversible(view, journal.require(view, id).seq)
            )
            await in_slices(store, namespace, changes, reverse)
            await store.write(namespace, lambda tx: journal.mark_undone(tx, id))

        if not await run.unless_stopped(self._in_turn(undo)):
            raise _stopping()
        return await self._report(store, namespace, id)

    async def prepare(self, namespace: str) -> None:
        """Write what is still on its way to a namespace."""
        for preparation in self._preparations:
            await preparation(namespace)

    async def _run_steps(self, workspace: Workspace, namespace: str, seq: int) -> None:
        paced = Paced(workspace, self._last_call)
        for step in sorted(self._steps.values(), key=lambda step: self._order.index(step.name)):
            await step.run(Cycle(paced, namespace, seq, step.name))

    def report(self, view: View, id: str) -> pb.SleepReport:
        """A cycle's report, with its changes."""
        cycle = journal.require(view, id)
        return journal.report(view, cycle, lambda step, *its: self._steps[step].quote(view, *its))

    async def _report(self, workspace: Workspace, namespace: str, id: str) -> pb.SleepReport:
        return await workspace.read(namespace, lambda view: self.report(view, id))


def _stopping() -> Unavailable:
    return Unavailable("The daemon is stopping. Send the request again to go on.", "STOPPING")

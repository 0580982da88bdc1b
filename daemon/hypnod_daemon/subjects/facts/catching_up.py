"""Reads the latest memories for facts between cycles, so that a briefing is never a night old."""

from __future__ import annotations

import asyncio
from functools import partial

import structlog

from hypnod._contract.errors import Error
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.facts import rows
from hypnod_daemon.subjects.facts.extraction import Turn, is_a_source, statements_in
from hypnod_daemon.subjects.facts.intake import Intake, Told
from hypnod_daemon.subjects.facts.sleep import STEP, is_unchanged, with_vector
from hypnod_daemon.subjects.memory import memories

log = structlog.get_logger()

# What is further back, as after an import, waits for sleep.
_LATEST = 300


class CatchingUp:
    """Applies the rules ahead of sleep, which later reads the same and finds nothing to change."""

    def __init__(self, engine: Engine, intake: Intake, *, is_enabled: bool) -> None:
        self._engine = engine
        self._intake = intake
        self._is_enabled = is_enabled
        self._read: dict[str, int] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def start(self, namespace: str) -> asyncio.Task[None]:
        """Start to read what is new in a namespace, after any reading that is under way."""
        self._tasks = {name: task for name, task in self._tasks.items() if not task.done()}
        task = asyncio.create_task(self._run(namespace, self._tasks.get(namespace)))
        self._tasks[namespace] = task
        return task

    async def _run(self, namespace: str, earlier: asyncio.Task[None] | None) -> None:
        store, model = self._engine.store, self._engine.model
        if earlier:
            await asyncio.wait([earlier])
        if not self._is_enabled:
            return
        try:
            await model.settle()
            found, last = await store.read(namespace, self._unread)
            for turn, told in found:
                statements = [await asyncio.to_thread(with_vector, model, each) for each in told]
                await store.write(namespace, partial(self._take, turn, statements))
            self._read[namespace] = last
        except Error as error:  # Sleep will meet it too, and report it.
            log.warning("facts not read ahead", error=str(error))

    def _unread(self, view: View) -> tuple[list[tuple[Turn, list[Told]]], int]:
        mark = max(self._read.get(view.namespace, 0), journal.mark(view, STEP))
        latest = memories.stored_last(view, mark, _LATEST)
        done = {each.memory for each in rows.citing(view, (r.id for r in latest)) if each.is_valid}
        wanted = (row for row in latest if is_a_source(row) and row.id not in done)
        turns = sorted(
            (Turn(r, memories.before(view, r)) for r in wanted), key=lambda t: t.row.said_at
        )
        found = [
            (t, [Told(each, [t.row], rows.RULES) for each in statements_in(*t)]) for t in turns
        ]
        return [pair for pair in found if pair[1]], latest[-1].document if latest else mark

    def _take(self, turn: Turn, statements: list[Told], tx: Transaction) -> None:
        for told in statements:
            if is_unchanged(tx, turn, told):
                self._intake.take(tx, told)

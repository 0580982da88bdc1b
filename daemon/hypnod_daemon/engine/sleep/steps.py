"""What a subject writes to take part in sleep."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.store.slices import Workspace, in_slices, read_in_slices
from hypnod_daemon.engine.store.transaction import Transaction, View

T = TypeVar("T")
R = TypeVar("R")

# When a step last left work for a later cycle.
UNFINISHED_AT = "unfinished_at"


@dataclass(frozen=True)
class SleepStep:
    """A step reads and writes only through its `Cycle`, which is what makes a dry run true.

    Run again straight away, it must find nothing to do.
    """

    name: str
    run: Callable[[Cycle], Awaitable[None]]
    # Given a change's `undo`, reverses it and returns True, unless that would lose a later edit.
    undo: Callable[[Transaction, Any], bool]
    # Given a change's action and subject, what that says now. The journal itself keeps no text.
    quote: Callable[[View, str, str], str] = lambda view, action, subject: ""


class Cycle:
    """One step's view of a running cycle."""

    def __init__(self, workspace: Workspace, namespace: str, seq: int, step: str) -> None:
        self._workspace = workspace
        self.namespace = namespace
        self._seq = seq
        self._step = step

    async def read(self, work: Callable[[View], T]) -> T:
        """Compute on a snapshot. `wake` does not wait for it, but keep it to about a second."""
        return await self._workspace.read(self.namespace, work)

    async def each(self, items: Iterable[T], work: Callable[[View, T], R]) -> list[R]:
        """Compute something for each item, in slices between which clients go first."""
        return await read_in_slices(self._workspace, self.namespace, items, work)

    async def apply(
        self, items: Iterable[T], change: Callable[[Transaction, T], Iterable[Change]]
    ) -> None:
        """Commit in slices. `change` must look again: clients may have written meanwhile."""

        def record(tx: Transaction, item: T) -> None:
            journal.require_cycle(tx, self._seq)
            for made in change(tx, item):
                journal.record(tx, self._seq, self._step, made)

        await in_slices(self._workspace, self.namespace, items, record)

    async def mark(self) -> int:
        """How far this step got in the last cycle that it finished; at first zero."""
        return await self.read(lambda view: journal.mark(view, self._step))

    async def set_mark(self, value: int) -> None:
        await self._note(lambda tx: journal.set_mark(tx, self._step, value))

    async def leave_unfinished(self, reason: str) -> None:
        """Report that work is left, and have the schedule run another cycle for it."""
        await self.apply([Change("left for later", "", reason)], lambda _, change: [change])
        await self._note(lambda tx: journal.set_mark(tx, UNFINISHED_AT, tx.now))

    async def _note(self, write: Callable[[Transaction], None]) -> None:
        def save(tx: Transaction) -> None:
            journal.require_cycle(tx, self._seq)
            write(tx)

        await self._workspace.write(self.namespace, save)

"""How far a step that files proposals has read, with a way back to what found no room."""

from __future__ import annotations

from collections.abc import Iterator

from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.proposals import rows
from hypnod_daemon.subjects.proposals.queue import Finding, Queue


class Bookmark:
    """Files a step's findings, and rewinds its mark to those that a full queue left out."""

    def __init__(self, queue: Queue, step: str) -> None:
        self._queue = queue
        self._step = step
        self._left_out = f"{step} left out"

    async def resume(self, cycle: Cycle) -> int:
        """The mark after which the step goes on."""
        if await cycle.read(self._may_go_back):
            await cycle.apply([None], self._go_back)
        return await cycle.mark()

    def file(self, tx: Transaction, finding: Finding, position: int) -> Iterator[Change]:
        """File what the step found at a position, which is past the mark that it resumed from."""
        for change in self._queue.file(tx, finding):
            if change.action == "left out":
                earliest = min(journal.mark(tx, self._left_out) or position, position)
                journal.set_mark(tx, self._left_out, earliest)
            yield change

    def _may_go_back(self, view: View) -> bool:
        # Going back for each free place would read the same things over and over.
        room = self._queue.settings.max_pending // 2
        return journal.mark(view, self._left_out) > 0 and rows.count_pending(view) <= room

    def _go_back(self, tx: Transaction, _: None) -> list[Change]:
        before = journal.mark(tx, self._left_out) - 1
        journal.set_mark(tx, self._step, min(before, journal.mark(tx, self._step)))
        journal.set_mark(tx, self._left_out, 0)
        return []

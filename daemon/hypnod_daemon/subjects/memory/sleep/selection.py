"""Finds memories on a snapshot, and changes those that still qualify when their turn comes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.transaction import Transaction, View, only
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.rows import MemoryRow


class Selection:
    """A condition on `memories m`, which never takes in a cherished one.

    It may use `:today`, and `:trusted_now` for what goes by its age.
    """

    def __init__(self, condition: str, /, *, then: str = "ORDER BY m.seq", **values: Any) -> None:
        self._condition = f"NOT m.cherished AND ({condition})"
        self._then = then
        self._values = values

    def find(self, view: View) -> list[tuple[int, int, int]]:
        return view.rows(
            "SELECT m.seq, m.version, m.used_at FROM memories m "
            f"WHERE m.namespace = :namespace AND {self._condition} {self._then}",
            **_times(view),
            **self._values,
        )

    def again(self, view: View, found: tuple[int, int, int]) -> MemoryRow | None:
        """The memory, unless a client has touched it or it no longer qualifies."""
        seq, version, used_at = found
        condition = (
            f"m.seq = :seq AND m.version = :version AND m.used_at = :used_at AND {self._condition}"
        )
        values = {"seq": seq, "version": version, "used_at": used_at, **self._values}
        return only(rows.current(view, condition, **_times(view), **values))


def _times(view: View) -> dict[str, int]:
    return {"today": active_days.today(view), "trusted_now": trusted_now(view)}


async def change_each(
    cycle: Cycle, selection: Selection, change: Callable[[Transaction, MemoryRow], Iterable[Change]]
) -> None:
    def change_one(tx: Transaction, found: tuple[int, int, int]) -> Iterable[Change]:
        row = selection.again(tx, found)
        return change(tx, row) if row else ()

    await cycle.apply(await cycle.read(selection.find), change_one)

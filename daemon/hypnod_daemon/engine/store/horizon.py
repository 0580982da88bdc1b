"""Decides how far the clock can be trusted when something is to be deleted for its age.

A jump forwards cannot be told from a long pause. What expires is hidden at once, but a jump counts
towards deletion only after the daemon has run for another week without the clock coming back.
"""

from __future__ import annotations

import json
from typing import NamedTuple

from hypnod_daemon.engine.clock import DAY, HOUR
from hypnod_daemon.engine.store.transaction import Transaction, View

_KEY = "clock"
_JUMP, _PROBATION = 36 * HOUR, 7 * DAY


class _Record(NamedTuple):
    """When the clock was last read, and the jumps that it has made."""

    seen_at: int
    # Each jump that is still in doubt: its length, and how much of its probation is left.
    jumps: list[tuple[int, int]]


def trusted_now(view: View) -> int:
    """The time, less the jumps that are still in doubt."""
    return view.now - sum(length for length, _ in _up_to_date(view).jumps)


def observe(tx: Transaction) -> None:
    """Note the time. Called often enough, this is what tells a jump from time's passing."""
    tx.set_meta(_KEY, json.dumps(_up_to_date(tx)))


def _up_to_date(view: View) -> _Record:
    last_event = "SELECT at FROM events ORDER BY revision DESC LIMIT 1"
    stored = view.meta(_KEY)
    seen_at, jumps = json.loads(stored) if stored else (view.value(last_event) or view.now, [])
    gap = view.now - seen_at
    if gap < 0:
        return _Record(view.now, _taken_back(jumps, -gap))
    waited = [(length, left - min(gap, DAY)) for length, left in jumps]
    new = [(gap, _PROBATION)] if gap > _JUMP else []
    return _Record(view.now, [jump for jump in waited if jump[1] > 0] + new)


def _taken_back(jumps: list[tuple[int, int]], by: int) -> list[tuple[int, int]]:
    """The jumps that remain when the clock goes back, which cancels the latest first."""
    kept = []
    for length, left in reversed(jumps):
        if length - by > _JUMP:
            kept.append((length - by, left))
        by = max(by - length, 0)
    return kept[::-1]

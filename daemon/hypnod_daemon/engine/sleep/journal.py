"""The record of cycles and their changes, from which reports and undo both come."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from hypnod._contract.errors import NotFound
from hypnod._contract.json_text import to_json
from hypnod.v1 import sleep_pb2 as pb
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import Transaction, View

SCHEMA = Schema.beside("sleep", __file__)

_SHOWN = 100
_ROWS_AT_ONCE = 200


class Change(NamedTuple):
    """One thing that a step of sleep did, with the reason and what undoing it needs."""

    action: str
    # An id. Erasing it also wipes `undo`, so that must hold no other subject's text.
    subject: str
    # For people, and free of users' text.
    reason: str
    # Any JSON value. None if there is nothing to reverse.
    undo: Any = None


class CycleRow(NamedTuple):
    """One cycle of sleep, as it is stored."""

    seq: int
    namespace: str
    id: str
    trigger: str
    outcome: str
    error: str
    started_at: int
    finished_at: int | None
    undone_at: int | None


def find(view: View, id: str) -> CycleRow | None:
    row = view.row("SELECT * FROM sleep_cycles WHERE id = :id AND namespace = :namespace", id=id)
    return CycleRow(*row) if row else None


def require(view: View, id: str) -> CycleRow:
    if cycle := find(view, id):
        return cycle
    raise NotFound(
        f"There is no sleep report {id!r} in the namespace {view.namespace!r}. Dry runs are not "
        "kept, and other reports only for sleep.undo_days.",
        "NO_REPORT",
    )


def require_cycle(view: View, seq: int) -> None:
    """Writing on would bring an erased namespace's name back."""
    if not view.value("SELECT 1 FROM sleep_cycles WHERE seq = :seq", seq=seq):
        raise NotFound("The namespace was erased during its sleep.", "NAMESPACE_ERASED")


def latest_first(view: View, before: int) -> Iterator[CycleRow]:
    sql = "SELECT * FROM sleep_cycles WHERE namespace = :namespace AND seq < :seq ORDER BY seq DESC"
    return map(CycleRow._make, view.scan(sql, seq=before))


def begin(tx: Transaction, id: str, trigger: str) -> int:
    """Start a cycle, or take up again one that was interrupted."""
    tx.emit("sleep.started", id)
    if cycle := find(tx, id):
        tx.update("sleep_cycles", cycle.seq, outcome="running", finished_at=None)
        return cycle.seq
    return tx.insert("sleep_cycles", id=id, trigger=trigger, outcome="running", started_at=tx.now)


def finish(tx: Transaction, cycle: CycleRow, outcome: str, error: str) -> None:
    tx.update("sleep_cycles", cycle.seq, outcome=outcome, error=error, finished_at=tx.now)
    tx.emit("sleep.finished", cycle.id)


def close_interrupted(tx: Transaction) -> None:
    tx.execute("UPDATE sleep_cycles SET outcome = 'interrupted' WHERE outcome = 'running'")


def record(tx: Transaction, cycle: int, step: str, change: Change) -> None:
    undo = None if change.undo is None else to_json(change.undo)
    tx.insert("sleep_changes", cycle=cycle, step=step, **change._asdict() | {"undo": undo})


def mark(view: View, name: str) -> int:
    sql = "SELECT value FROM sleep_marks WHERE namespace = :namespace AND name = :name"
    return view.value(sql, name=name) or 0


def marks(view: View, name: str) -> dict[str, int]:
    """The value of a step's bookmark in each namespace."""
    return dict(view.rows("SELECT namespace, value FROM sleep_marks WHERE name = :name", name=name))


def set_mark(tx: Transaction, name: str, value: int) -> None:
    tx.execute(
        "REPLACE INTO sleep_marks VALUES (:namespace, :name, :value)", name=name, value=value
    )


def reversible(view: View, cycle: int) -> list[int]:
    """The changes of a cycle that can be undone, latest first."""
    return view.column(
        "SELECT seq FROM sleep_changes WHERE cycle = :cycle AND undo IS NOT NULL ORDER BY seq DESC",
        cycle=cycle,
    )


def reverse(tx: Transaction, seq: int, undo: Callable[[str, Any], bool]) -> None:
    """`undo` is given the step's name and the change's record."""
    sql = "SELECT step, undo FROM sleep_changes WHERE seq = :seq AND undo IS NOT NULL"
    if row := tx.row(sql, seq=seq):
        tx.update("sleep_changes", seq, undo=None, reversed=undo(row[0], json.loads(row[1])))


def mark_undone(tx: Transaction, id: str) -> None:
    if (cycle := require(tx, id)).undone_at is None:
        tx.update("sleep_cycles", cycle.seq, undone_at=tx.now)
        tx.emit("sleep.undone", id)


def erase(tx: Transaction, subject: str) -> bool:
    """Wipe what could bring something back, and return whether there was any."""
    sql = (
        "UPDATE sleep_changes SET undo = NULL "
        "WHERE subject = :subject AND namespace = :namespace AND undo IS NOT NULL"
    )
    return tx.execute(sql, subject=subject) > 0


def undoable(step: str) -> str:
    """SQL for the `namespace` and `id` of all that undoing this step could bring back."""
    return (
        f"SELECT namespace, subject AS id FROM sleep_changes WHERE step = '{step}' AND undo NOTNULL"
    )


def mentioning(view: View, token: str) -> list[str]:
    """The subjects whose undo records contain a token."""
    sql = "SELECT subject FROM sleep_changes WHERE namespace = :namespace AND instr(undo, :token)"
    return view.column(sql, token=token)


def erase_mentions(tx: Transaction, token: str) -> None:
    """Wipe the undo records that contain a token, such as a hash."""
    tx.execute(
        "UPDATE sleep_changes SET undo = NULL WHERE instr(undo, :token) "
        "AND cycle IN (SELECT seq FROM sleep_cycles WHERE namespace = :namespace)",
        token=token,
    )


def prune(tx: Transaction, before: int) -> int:
    """Remove a little of the oldest cycle from before a time, and return how many rows."""
    cycle = tx.value(
        "SELECT seq FROM (SELECT * FROM sleep_cycles ORDER BY seq LIMIT :limit) "
        "WHERE started_at < :before AND outcome != 'running' LIMIT 1",
        before=before,
        limit=_ROWS_AT_ONCE,
    )
    return tx.execute(
        "DELETE FROM sleep_changes WHERE seq IN "
        "(SELECT seq FROM sleep_changes WHERE cycle = :cycle LIMIT :limit)",
        cycle=cycle,
        limit=_ROWS_AT_ONCE,
    ) or tx.execute("DELETE FROM sleep_cycles WHERE seq = :cycle", cycle=cycle)


def report(
    view: View, cycle: CycleRow, quote: Callable[[str, str, str], str] | None = None
) -> pb.SleepReport:
    """With `quote`, which gives the text for a step, action and subject, it lists the changes."""
    result = pb.SleepReport(
        id=cycle.id,
        namespace=cycle.namespace,
        trigger=cycle.trigger,
        outcome=cycle.outcome,
        error=cycle.error,
        started_at=stamp(cycle.started_at),
        finished_at=stamp(cycle.finished_at),
        undone_at=stamp(cycle.undone_at),
    )
    for action, count, reversed_, spared in view.rows(
        "SELECT action, count(*), sum(reversed IS 1), sum(reversed IS 0) FROM sleep_changes "
        "WHERE cycle = :cycle GROUP BY action ORDER BY min(seq)",
        cycle=cycle.seq,
    ):
        result.counts[action] = count
        result.reversed += reversed_
        result.spared += spared
        for step, subject, reason in view.rows(
            "SELECT step, subject, reason FROM sleep_changes WHERE cycle = :cycle "
            "AND action = :action ORDER BY seq LIMIT :limit",
            cycle=cycle.seq,
            action=action,
            limit=_SHOWN if quote else 0,
        ):
            text = quote(step, action, subject) if quote else ""
            result.changes.add(action=action, subject=subject, reason=reason, text=text)
    return result

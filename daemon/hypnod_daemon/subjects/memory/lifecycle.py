"""The transitions of a memory that clients cause."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.json_text import to_json
from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.spool import refusals
from hypnod_daemon.engine.store import active_days, erasures
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.rows import MemoryRow

# A memory that comes back starts this far above fading, or the next sleep would fade it again.
_REVIVAL_MARGIN = 0.1


class Lifecycle:
    """Reinforces, forgets, restores, cherishes and erases memories."""

    def __init__(self, decay: Decay, traces: Sequence[Callable[[Transaction, str], bool]]) -> None:
        self._decay = decay
        self._traces = traces

    def reinforce(self, tx: Transaction, row: MemoryRow, **changes: Any) -> MemoryRow:
        require_visible(tx, row)
        row = row._replace(today=active_days.start(tx))
        tx.emit("memory.reinforced", row.id)
        changes |= _awake(tx) | self.raised(tx, row, self._decay.kinds[row.kind].reinforcement)
        return rows.update(tx, row, uses=row.uses + 1, fresh_uses=row.fresh_uses + 1, **changes)

    def touch(self, tx: Transaction, ids: Iterable[str]) -> None:
        """Note a recall and what it found. This is bookkeeping, so it has no event."""
        active_days.note(tx)
        settings, uses = self._decay.settings, to_json(Counter(ids))
        # One statement, since a context uses dozens, and other threads wait while Python runs.
        changed = tx.rows(
            "UPDATE memories AS m SET anchor_day = :today, used_at = :now, "
            f"relevance = min(1, round(max({self._decay.relevance_sql} + :boost, :least) "
            "+ :boost * (n.value - 1), 9)), "
            "composted_day = NULL, uses = uses + n.value, fresh_uses = fresh_uses + n.value "
            f"FROM json_each(:uses) n WHERE m.id = n.key AND +m.namespace = :namespace "
            f"AND {rows.VISIBLE} RETURNING id, kind, document",
            uses=uses,
            boost=settings.recall_boost,
            least=settings.fade_below + _REVIVAL_MARGIN,
            today=active_days.today(tx),
        )
        tx.changes.documents.update(document for _, _, document in changed)
        for seed in (rows.require(tx, id) for id, kind, _ in changed if kind == Kind.SEED):
            rows.update(tx, seed, **self.raised(tx, seed, 0))

    def raised(self, tx: Transaction, row: MemoryRow, boost: float) -> dict[str, Any]:
        """The columns of a memory whose relevance rises, which is also how a seed ripens."""
        settings = self._decay.settings
        relevance = max(self._decay.relevance(row) + boost, settings.fade_below + _REVIVAL_MARGIN)
        changes: dict[str, Any] = {
            "relevance": min(round(relevance, 9), 1),
            "anchor_day": row.today,
        }
        if row.kind == Kind.SEED and changes["relevance"] >= settings.seed_ripens_at:
            changes |= {"kind": Kind.PATTERN.value, "version": tx.emit("memory.ripened", row.id)}
        return changes

    def forget(self, tx: Transaction, row: MemoryRow) -> MemoryRow:
        if row.hidden:
            return row
        require_uncherished(row)
        for twin in _merged_into(tx, row):
            rows.update(tx, twin, hidden_since=twin.at)  # Or `as_of` would still show the text.
        return rows.update(tx, row, **hiding(tx, row, "forgotten"))

    def restore(self, tx: Transaction, row: MemoryRow) -> MemoryRow:
        if row.composted_day is None and not row.hidden_at(tx.now):
            return row
        changes: dict[str, Any] = {"version": tx.emit("memory.restored", row.id), "hidden": ""}
        if row.expires_at is not None and row.expires_at <= tx.now:
            changes["expires_at"] = None
        return rows.update(tx, row, **changes | _awake(tx) | self.raised(tx, row, 0))

    def cherish(self, tx: Transaction, row: MemoryRow) -> MemoryRow:
        require_visible(tx, row)
        if row.cherished:
            return row
        version = tx.emit("memory.cherished", row.id)
        awake = _awake(tx)
        return rows.update(
            tx, row, cherished=True, relevance=1.0, expires_at=None, version=version, **awake
        )

    def uncherish(self, tx: Transaction, row: MemoryRow) -> MemoryRow:
        if not row.cherished:
            return row
        version = tx.emit("memory.uncherished", row.id)
        # It starts to fade from today, not from when it was cherished.
        return rows.update(tx, row, cherished=False, anchor_day=row.today, version=version)

    @property
    def eraser(self) -> erasures.Eraser:
        sql = f"SELECT namespace, id FROM memories UNION ALL {journal.undoable('prune')}"
        return erasures.Eraser("memory", sql, self.erase)

    def erase(self, tx: Transaction, id: str) -> None:
        """Also for one that was pruned, whose text is kept for as long as that can be undone."""
        row = rows.by_id(tx, id)
        if row:
            refusals.erase(tx, (version.text for version in list(rows.history(tx, row.seq))))
        had_traces = [erase_traces(tx, id) for erase_traces in self._traces]
        if row or not any(had_traces):
            rows.delete(tx, rows.require(tx, id))
        tx.emit("memory.erased", id)
        erasures.note(tx, "memory", id)
        if row and row.fingerprint:
            # Repeats that sleep merged into it hold the same text, where the caller cannot see it.
            journal.erase_mentions(tx, row.fingerprint.hex())
            for twin in _merged_into(tx, row):
                if rows.by_id(tx, twin.id):
                    self.erase(tx, twin.id)


def hiding(tx: Transaction, row: MemoryRow, why: str) -> dict[str, Any]:
    """The columns of a memory that is being hidden."""
    version = tx.emit(f"memory.{why}", row.id)
    return {"hidden": why, "hidden_since": tx.now, "composted_day": row.today, "version": version}


def _merged_into(view: View, row: MemoryRow) -> list[MemoryRow]:
    merged = "m.fingerprint = :fingerprint AND m.hidden = 'merged'"
    return list(rows.current(view, merged, fingerprint=row.fingerprint))


def _awake(tx: Transaction) -> dict[str, Any]:
    return {"used_at": tx.now, "composted_day": None}


def require_uncherished(row: MemoryRow) -> None:
    if row.cherished:
        raise FailedPrecondition(f"Memory {row.id} is cherished. Uncherish it first.", "CHERISHED")


def require_visible(view: View, row: MemoryRow) -> None:
    if why := row.hidden_at(view.now):
        raise FailedPrecondition(f"Memory {row.id} is {why}. Restore it first.", "HIDDEN")

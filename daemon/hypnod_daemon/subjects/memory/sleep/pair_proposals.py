"""The proposals about two close memories. Either kind, once approved, hides one of them."""

from __future__ import annotations

from typing import Any

from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.rows import MemoryRow
from hypnod_daemon.subjects.memory.sleep import edits
from hypnod_daemon.subjects.memory.sleep.disagreement import about_different_things, disagreement
from hypnod_daemon.subjects.memory.sleep.upkeep import Upkeep
from hypnod_daemon.subjects.proposals import Finding

# That two texts differ is easier to see than that they cannot both be true.
_DOUBT_OF_CONFLICT = 0.8


def finding_for(
    view: View, decay: Decay, one: MemoryRow, other: MemoryRow, closeness: float
) -> Finding | None:
    drop, keep = sorted((one, other), key=lambda row: (row.said_at, row.document))
    if drop.author != keep.author or about_different_things(drop.text, keep.text):
        return None
    conflict = disagreement(drop.text, keep.text)
    if not conflict and not _stands_in_for(decay, keep, drop):
        drop, keep = keep, drop
    if conflict and rows.later(keep.expires_at, drop.expires_at) != keep.expires_at:
        return None  # What holds only for a while does not overrule what holds for good.
    is_sound = _outlasts(decay, keep, drop) if conflict else _stands_in_for(decay, keep, drop)
    if not is_sound or any(row.hidden_at(view.now) for row in (drop, keep)):
        return None
    return Finding(
        kind="conflict" if conflict else "duplicate",
        signature=" ".join(sorted((drop.id, keep.id))),
        confidence=closeness * (_DOUBT_OF_CONFLICT if conflict else 1),
        summary=f"Two memories are alike, but {conflict}."
        if conflict
        else "Two memories seem to say the same.",
        evidence=[drop.id, keep.id],
        plan=[[row.id, row.revision] for row in (drop, keep)],
    )


def _outlasts(decay: Decay, keep: MemoryRow, drop: MemoryRow) -> bool:
    """Whether hiding `drop` for `keep` cannot end with both of them pruned."""
    perishes = decay.kinds[keep.kind].perishable and not keep.cherished
    return _may_hide(drop) and (decay.kinds[drop.kind].perishable or not perishes)


def _stands_in_for(decay: Decay, keep: MemoryRow, drop: MemoryRow) -> bool:
    """Whether `keep` is also in the section and under the tags where `drop` is looked for."""
    return (
        _outlasts(decay, keep, drop)
        and drop.section in ("", keep.section)
        and set(rows.tags_of(drop.tags)) <= set(rows.tags_of(keep.tags))
    )


def _may_hide(row: MemoryRow) -> bool:
    """Whether a proposal may hide a memory: not if it is cherished or has a key or a datum."""
    return not row.cherished and row.fingerprint is not None


class _Pair:
    """What the proposals about two close memories have in common."""

    def quote(self, view: View, subject: str) -> str:
        row = rows.by_id(view, subject)
        return rows.with_author(row.author, row.text) if row else ""

    def still_holds(self, view: View, plan: Any) -> bool:
        pair = [(rows.by_id(view, id), revision) for id, revision in plan]
        unchanged = [row for row, revision in pair if row and row.revision == revision]
        visible = [row for row in unchanged if not row.hidden_at(view.now)]
        return len(visible) == 2 and _may_hide(visible[0])

    def revert(self, tx: Transaction, undo: Any) -> bool:
        return edits.take_back(tx, undo)


class Duplicate(_Pair):
    """The proposal to merge two memories that say the same."""

    action = "Merge the first into the second."

    def __init__(self, upkeep: Upkeep) -> None:
        self._upkeep = upkeep

    def apply(self, tx: Transaction, plan: Any) -> Any:
        drop, keep = (rows.require(tx, id) for id, _ in plan)
        return self._upkeep.absorb(tx, keep, drop)


class Conflict(_Pair):
    """The proposal to hide one of two memories that contradict each other."""

    action = "Forget the first, which is older, and keep the second."

    def apply(self, tx: Transaction, plan: Any) -> Any:
        return [edits.hide(tx, rows.require(tx, plan[0][0]), "forgotten")]

"""The steps that fade, merge, strengthen and expire memories."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.config import between
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, SleepStep
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.rows import MemoryRow
from hypnod_daemon.subjects.memory.sleep import edits
from hypnod_daemon.subjects.memory.sleep.selection import Selection, change_each


@dataclass(frozen=True)
class ConsolidationSettings:
    """The settings under [consolidation]."""

    strengthen_after_uses: int = 3
    strengthen_by: float = between(0, 1, default=0.1)
    propose_above: float = between(0.5, 1, default=0.85)
    max_compared: int = 2000
    max_memories: int = 1_000_000
    max_versions: int = 1000


class Upkeep:
    """The steps of sleep that fade, merge, strengthen and expire memories."""

    def __init__(self, decay: Decay, lifecycle: Lifecycle, settings: ConsolidationSettings) -> None:
        self._decay = decay
        self._lifecycle = lifecycle
        self._settings = settings

    def steps(self) -> list[SleepStep]:
        runs = {
            "decay": self._fade,
            "merge": self._merge,
            "strengthen": self._strengthen,
            "degrade": self._expire,
        }
        return [SleepStep(name, run, edits.take_back) for name, run in runs.items()]

    async def _fade(self, cycle: Cycle) -> None:
        def fade(tx: Transaction, row: MemoryRow) -> Iterator[Change]:
            if row.used_at <= self._decay.dormant_before(tx.now):
                tx.emit("memory.faded", row.id)
                reason = f"its relevance fell to {self._decay.relevance(row):.2f}"
                yield Change(
                    "faded", row.id, reason, [edits.edit(tx, row, composted_day=row.today)]
                )

        fading = Selection(
            f"m.composted_day IS NULL AND {rows.VISIBLE} AND m.fresh_uses < :uses "
            f"AND {self._decay.relevance_sql} < :below",
            uses=self._settings.strengthen_after_uses,
            below=self._decay.settings.fade_below,
        )
        await change_each(cycle, fading, fade)

    async def _merge(self, cycle: Cycle) -> None:
        def merge(tx: Transaction, row: MemoryRow) -> Iterator[Change]:
            # The latest stays, or merging could put an older statement of something on top again.
            survivor, *others = rows.current(
                tx,
                f"{_twins('m', ':fingerprint', ':kind')} ORDER BY m.confirmed_at DESC, m.seq DESC",
                fingerprint=row.fingerprint,
                kind=row.kind,
            )
            for other in others:
                if _adds_nothing(tx, other, survivor):
                    made = self.absorb(tx, rows.require(tx, survivor.id), other)
                    yield Change("merged", other.id, f"it repeats {survivor.id}", made)

        mark, newest = await cycle.mark(), await cycle.read(newest_document)
        repeating = Selection(
            f"m.document > :mark AND {rows.VISIBLE} AND EXISTS (SELECT 1 FROM memories o "
            f"WHERE o.seq != m.seq AND {_twins('o', 'm.fingerprint', 'm.kind')})",
            mark=mark,
        )
        await change_each(cycle, repeating, merge)
        await cycle.set_mark(newest)

    def absorb(self, tx: Transaction, survivor: MemoryRow, other: MemoryRow) -> list[edits.Edit]:
        """Hide `other`, and give `survivor` whatever claim to stay it had."""
        made = [edits.hide(tx, other, "merged")]
        if survivor.cherished:
            return made
        both = (survivor, other)
        if survivor.expires_at != rows.later(survivor.expires_at, other.expires_at):
            tx.emit("memory.strengthened", survivor.id)
        return [
            *made,
            edits.edit(
                tx,
                survivor,
                relevance=max(map(self._decay.relevance, both)),
                anchor_day=survivor.today,
                composted_day=other.composted_day and survivor.composted_day,
                expires_at=rows.later(survivor.expires_at, other.expires_at),
                used_at=max(row.used_at for row in both),
                uses=sum(row.uses for row in both),
                fresh_uses=sum(row.fresh_uses for row in both),
            ),
        ]

    async def _strengthen(self, cycle: Cycle) -> None:
        def strengthen(tx: Transaction, row: MemoryRow) -> Iterator[Change]:
            tx.emit("memory.strengthened", row.id)
            raised = self._lifecycle.raised(tx, row, self._settings.strengthen_by)
            made = edits.edit(tx, row, fresh_uses=0, composted_day=None, **raised)
            yield Change("strengthened", row.id, f"it was used {row.fresh_uses} times", [made])

        uses = self._settings.strengthen_after_uses
        await change_each(
            cycle, Selection(f"m.fresh_uses >= :uses AND {rows.VISIBLE}", uses=uses), strengthen
        )

    async def _expire(self, cycle: Cycle) -> None:
        """Resolution falls on read. This only starts it falling for what has expired."""

        def expire(tx: Transaction, row: MemoryRow) -> Iterator[Change]:
            yield Change("expired", row.id, "its ttl ran out", [edits.hide(tx, row, "expired")])

        expired = Selection("m.hidden = '' AND m.expires_at <= :trusted_now")
        await change_each(cycle, expired, expire)


def _adds_nothing(view: View, twin: MemoryRow, survivor: MemoryRow) -> bool:
    """Whether merging a repeat away would lose nothing: no history, and no date of its own."""
    is_dated = any(row.at != row.recorded_at for row in (twin, survivor))
    is_another_day = is_dated and abs(twin.at - survivor.at) >= DAY
    return not is_another_day and len(list(rows.history(view, twin.seq))) == 1


def newest_document(view: View) -> int:
    return (
        view.value(
            "SELECT max(id) FROM documents WHERE namespace = :namespace AND corpus = 'memory'"
        )
        or 0
    )


def _twins(alias: str, fingerprint: str, kind: str) -> str:
    """Messages and keyed memories have no fingerprint, and one includes its namespace."""
    visible = rows.VISIBLE.replace("m.", f"{alias}.")
    return (
        f"{alias}.fingerprint = {fingerprint} AND {alias}.kind = {kind} "
        f"AND NOT {alias}.cherished AND {visible}"
    )

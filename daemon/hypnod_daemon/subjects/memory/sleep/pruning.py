"""The step that deletes memories. Each can be put back for as long as its cycle can be undone."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.sharing import links
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, SleepStep
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.rows import MemoryRow
from hypnod_daemon.subjects.memory.shared import MOST_VERSIONS
from hypnod_daemon.subjects.memory.sleep import edits
from hypnod_daemon.subjects.memory.sleep.selection import Selection, change_each
from hypnod_daemon.subjects.memory.sleep.upkeep import ConsolidationSettings

_AT = "(SELECT at FROM memory_versions WHERE document = m.document)"


class Pruning:
    """Deletes, during sleep, the memories and versions that are past keeping."""

    def __init__(self, decay: Decay, settings: ConsolidationSettings) -> None:
        self._decay = decay
        self._settings = settings

    def step(self) -> SleepStep:
        return SleepStep("prune", self._run, edits.put_back)

    async def _run(self, cycle: Cycle) -> None:
        for selection, reason in self._rules():
            await change_each(cycle, selection, partial(_prune, reason))
        most = self._settings.max_memories
        if (excess := await cycle.read(rows.count) - most) > 0:
            weakest_faded = Selection(
                "m.composted_day IS NOT NULL",
                then=f"ORDER BY m.hidden = '', {self._decay.relevance_sql}, m.seq LIMIT :excess",
                excess=excess,
            )
            reason = f"it had faded, and the namespace has over {most:,} memories"
            await change_each(cycle, weakest_faded, partial(_prune, reason))
        await cycle.apply(await cycle.read(self._surplus_versions), self._trim)

    def _rules(self) -> Iterator[tuple[Selection, str]]:
        settings, kinds = self._decay.settings, self._decay.kinds
        days = settings.resolution_half_life_days * -math.log2(settings.min_resolution)
        perishable = ", ".join(f"'{name}'" for name, kind in kinds.items() if kind.perishable)
        composted = Selection(
            ":today - m.composted_day >= :days AND CASE m.hidden "
            # A key is looked up by name, which leaves no trace of its use.
            f"WHEN '' THEN m.kind IN ({perishable}) AND m.key = '' "
            "AND (SELECT standing FROM memory_versions WHERE document = m.document) < 1 "
            "WHEN 'expired' THEN NOT m.was_permanent ELSE 1 END",
            days=days,
        )
        yield composted, f"it had been composting for {math.ceil(days)} active days"
        for name, kind in kinds.items():
            if kind.keep_days:
                age = min(int(kind.keep_days * DAY), 2**61)
                old = Selection(
                    f"m.kind = :kind AND {_AT} < :trusted_now - :age", kind=name, age=age
                )
                yield old, f"it is older than kinds.{name}.keep_days"
            if kind.keep_count:
                surplus = Selection(
                    f"m.kind = :kind AND {rows.VISIBLE}",
                    then=f"ORDER BY {_AT} DESC, m.seq DESC LIMIT -1 OFFSET :keep",
                    kind=name,
                    keep=kind.keep_count,
                )
                yield surplus, f"it is past kinds.{name}.keep_count"

    def _most_versions(self, view: View) -> int:
        """What travels between machines is not for one of them to trim."""
        return max(self._settings.max_versions, MOST_VERSIONS if links.progress(view) else 0)

    def _surplus_versions(self, view: View) -> list[int]:
        return view.column(
            "SELECT document FROM (SELECT document, row_number() OVER ("
            "  PARTITION BY memory ORDER BY at DESC, revision DESC) AS place FROM memory_versions"
            "  WHERE memory IN (SELECT seq FROM memories m WHERE namespace = :namespace"
            "    AND NOT cherished"
            "    AND (SELECT count(*) FROM memory_versions WHERE memory = m.seq) > :most)"
            ") WHERE place > :most ORDER BY document",
            most=self._most_versions(view),
        )

    def _trim(self, tx: Transaction, document: int) -> Iterator[Change]:
        version = rows.by_documents(tx, [document]).get(document)
        if version and version.until is not None and not version.cherished:
            reason = f"its history has over {self._most_versions(tx):,} versions"
            yield Change("trimmed", version.id, reason, edits.remove_version(tx, version))


def _prune(reason: str, tx: Transaction, row: MemoryRow) -> Iterator[Change]:
    yield Change("pruned", row.id, reason, edits.remove(tx, row))

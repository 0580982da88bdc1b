"""The step that dreams: it spreads activation from what changed, and proposes what it finds."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from functools import partial

from hypnod.v1 import graph_pb2 as pb
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, SleepStep
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.graph.relations import HOLDS
from hypnod_daemon.subjects.graph.settings import DreamSettings
from hypnod_daemon.subjects.graph.sleep import insights
from hypnod_daemon.subjects.graph.sleep.spreading import Association, Spreading
from hypnod_daemon.subjects.proposals import Bookmark, Finding, Queue

_STEP = "dream"
# Past this many edges a node's share for each is too small to matter, so they are not read.
_HUB = 300
# An edge carries a little less against its direction, so that a chain beats a fork.
_AGAINST = 0.9
# Reading a node's edges takes about as long as following this many.
_WORK_TO_READ = 100
_WORK_AT_ONCE = 100_000
_DREAMS_KEPT = 1000

# That something was said often does not tie its ends more closely.
_WEIGHT = "iif(claimed, min(weight, 0.5), weight)"
_EDGES = f"""
    SELECT target, {_WEIGHT} FROM relations WHERE source = :node AND {HOLDS} UNION ALL
    SELECT source, {_WEIGHT} * {_AGAINST} FROM relations WHERE target = :node AND {HOLDS}
    LIMIT {_HUB + 1}
"""


class _Dream:
    def __init__(self, changed: list[tuple[int, int]], settings: DreamSettings) -> None:
        self.waiting = deque(changed)
        # The revision of the last change that was activated.
        self.reached = 0
        self.spreading = Spreading(settings)
        self._edges: dict[int, dict[int, float] | None] = {}

    def go_on(self, view: View) -> None:
        def edges(node: int) -> dict[int, float]:
            if node not in self._edges:
                self._edges[node] = _edges_of(view, node)
                self.spreading.work += _WORK_TO_READ
            return self._edges[node] or {}

        def degree(node: int) -> int:
            return len(edges(node)) or _HUB

        pauses = self.spreading.work + _WORK_AT_ONCE
        while self.has_more(pauses):
            entity, self.reached = self.waiting.popleft()
            self.spreading.activate(entity, edges, degree)

    def has_more(self, most_work: int) -> bool:
        """It does not stop between entities that changed together, since no mark could say so."""
        return bool(self.waiting) and (
            self.spreading.work < most_work or self.waiting[0][1] == self.reached
        )


class Dreaming:
    def __init__(self, queue: Queue, settings: DreamSettings) -> None:
        self._queue = queue
        self._bookmark = Bookmark(queue, _STEP)
        self._settings = settings

    def step(self) -> SleepStep:
        return SleepStep(_STEP, self._run, self._queue.undo)

    async def _run(self, cycle: Cycle) -> None:
        changed = await cycle.read(partial(_changed_after, await self._bookmark.resume(cycle)))
        if not changed:
            return
        dream = _Dream(changed, self._settings)
        while dream.has_more(self._settings.max_work):
            await cycle.read(dream.go_on)
        found = await cycle.read(lambda _: dream.spreading.associations())
        findings = await cycle.read(partial(self._new_findings, found))

        def conclude(tx: Transaction, _: object) -> Iterator[Change]:
            still_there = (each for each in findings if insights.all_exist(tx, each.plan))
            first = changed[0][1]
            changes = [
                made for each in still_there for made in self._bookmark.file(tx, each, first)
            ]
            _log(
                tx,
                activated=len(changed) - len(dream.waiting),
                omitted=len(dream.waiting),
                associations=len(found),
                proposed=sum(change.action == "proposed" for change in changes),
            )
            yield from changes

        await cycle.apply([None], conclude)
        if dream.waiting:
            await cycle.leave_unfinished(
                f"dream.max_work left no room for {len(dream.waiting):,} changed entities"
            )
        await cycle.set_mark(dream.reached)

    def _new_findings(self, found: list[Association], view: View) -> list[Finding]:
        findings: list[Finding] = []
        for association in found:
            if finding := insights.finding_for(view, association):
                findings.append(finding)
                if len(findings) == self._settings.max_proposals:
                    break
        return findings


def _changed_after(mark: int, view: View) -> list[tuple[int, int]]:
    """Oldest first, each with the revision of its change."""
    return view.rows(
        "SELECT seq, changed FROM entities WHERE namespace = :namespace AND changed > :mark "
        "ORDER BY changed, seq",
        mark=mark,
    )


def _edges_of(view: View, node: int) -> dict[int, float] | None:
    """None for a hub."""
    rows = view.rows(_EDGES, node=node, at=view.now)
    return dict(sorted(rows)) if len(rows) <= _HUB else None  # Sorted, so the strongest wins.


def _log(tx: Transaction, **figures: int) -> None:
    tx.insert("dreams", at=tx.now, outcome="completed", **figures)
    tx.execute(
        "DELETE FROM dreams WHERE seq IN (SELECT seq FROM dreams WHERE namespace = :namespace "
        "ORDER BY seq DESC LIMIT -1 OFFSET :kept)",
        kept=_DREAMS_KEPT,
    )


def log(view: View, before: int) -> Iterator[tuple[tuple[int], pb.Dream]]:
    for seq, at, outcome, activated, omitted, associations, proposed in view.scan(
        "SELECT seq, at, outcome, activated, omitted, associations, proposed FROM dreams "
        "WHERE namespace = :namespace AND seq < :before ORDER BY seq DESC",
        before=before,
    ):
        dream = pb.Dream(at=stamp(at), outcome=outcome, activated=activated, omitted=omitted)
        dream.associations, dream.proposed = associations, proposed
        yield (seq,), dream

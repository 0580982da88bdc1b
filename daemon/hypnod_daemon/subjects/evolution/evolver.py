"""Turns what the detectors find into proposals, and moves those as feedback comes in."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from hypnod_daemon.engine.jobs.hooks import Hook
from hypnod_daemon.engine.store import namespaces
from hypnod_daemon.engine.store.event_log import EventRow
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import DAEMON, Transaction, View
from hypnod_daemon.subjects.evolution import detectors, kinds, rules
from hypnod_daemon.subjects.evolution.detectors import Detected, History
from hypnod_daemon.subjects.evolution.settings import EvolutionSettings
from hypnod_daemon.subjects.proposals import (
    APPROVED,
    PENDING,
    WITHDRAWN,
    Finding,
    ProposalRow,
    Queue,
    proposal_rows,
)
from hypnod_daemon.subjects.sessions import session_rows, session_work
from hypnod_daemon.subjects.style import Style

_CITED = 10
# The points that feedback on a session adds to a proposal about its model.
_NUDGES = {
    (session_rows.NEGATIVE, detectors.BAN): 15,
    (session_rows.NEGATIVE, detectors.DRIFT): 10,
    (session_rows.NEGATIVE, detectors.RECOMMENDATION): -10,
    (session_rows.NEGATIVE, detectors.EFFICIENCY): -10,
    (session_rows.POSITIVE, detectors.BAN): -5,
}


class Evolver:
    """Runs the detectors, and files or updates a proposal for each finding."""

    def __init__(
        self, store: Store, queue: Queue, style: Style, settings: EvolutionSettings
    ) -> None:
        self._store = store
        self._queue = queue
        self._style = style
        self._settings = settings

    def hook(self) -> Hook:
        return Hook("evolution", (session_rows.ENDED,), self._follow, self._rebuild)

    async def _follow(self, events: Sequence[EventRow]) -> None:
        due: dict[str, None] = {}
        for event in events:
            news = json.loads(event.payload)
            if news["model"] and news["feedback"]:
                await self._store.write(event.namespace, partial(self._hear, event.revision, news))
            if news["number"] % self._settings.every == 0:
                due[event.namespace] = None
        for namespace in due:
            await self._evolve(namespace)

    async def _rebuild(self) -> None:
        for namespace in await self._store.read(
            EVERYWHERE, lambda view: list(namespaces.names(view))
        ):
            await self._evolve(namespace)

    async def _evolve(self, namespace: str) -> None:
        count, found = await self._store.read(namespace, self.detect)
        if count:
            await self._store.write(namespace, lambda tx: self.propose(tx, found))

    def detect(self, view: View) -> tuple[int, list[list[Detected]]]:
        """How many sessions there were to read, and what each detector found."""
        sessions = session_rows.completed(view, self._settings.sessions)
        done = {each.id: session_work.of(view, "session", each.seq) for each in sessions}
        history = History(
            sessions, done, self._style.records.sightings(view), self._style.patterns.active(view)
        )
        return len(sessions), detectors.detect(history, self._settings)

    def propose(self, tx: Transaction, found: list[list[Detected]]) -> Counter[str]:
        """Return how many proposals met each fate."""
        fates: Counter[str] = Counter()
        if not namespaces.exists(tx):
            return fates
        tx.agent = DAEMON  # Whoever asked, the decisions are the daemon's.
        standing = {_signature(each) for group in found for each in group}
        for row in list(proposal_rows.ranked(tx, PENDING)):
            if row.kind in kinds.DETECTED and row.signature not in standing:
                proposal_rows.set_status(tx, row, WITHDRAWN)
                fates["withdrawn"] += 1
        for group in found:
            room = self._settings.max_pending_per_kind
            for detected in group:
                earlier = proposal_rows.latest_for(tx, _signature(detected))
                if earlier and earlier.status == APPROVED and _was_displaced(tx, earlier):
                    earlier = None
                if earlier and earlier.status not in (PENDING, WITHDRAWN):
                    continue
                room -= 1
                if room >= 0:
                    fates.update(self._offer(tx, detected, earlier))
                    continue
                fates["omitted"] += 1
                if earlier and earlier.status == PENDING:
                    proposal_rows.set_status(tx, earlier, WITHDRAWN)
        return fates

    def _offer(self, tx: Transaction, detected: Detected, earlier: ProposalRow | None) -> list[str]:
        plan = {
            "model": detected.model,
            "topic": detected.topic,
            "advice": detected.advice,
            "is_warning": detected.is_warning,
            "percent": min(detected.percent, 100),
            # What feedback has done outlasts each new look at the sessions.
            "nudge": json.loads(earlier.plan)["nudge"] if earlier else 0,
        }
        evidence = [each.id for each in detected.sessions[-_CITED:]]
        finding = self._finding(
            detected.kind, _signature(detected), detected.summary, evidence, plan
        )
        if earlier and earlier.status == PENDING:
            row = self._queue.update(tx, earlier, finding)
            return (["updated"] if row != earlier else []) + self._settle(tx, row)
        if finding.confidence <= self._settings.drop_at:
            return []
        if not any(
            change.action == "proposed"
            for change in list(self._queue.file(tx, finding, again=True))
        ):
            return ["omitted"]
        filed = proposal_rows.latest_for(tx, finding.signature)
        assert filed
        return ["filed", *self._settle(tx, filed)]

    def _finding(
        self, kind: str, signature: str, summary: str, evidence: list[str], plan: Any
    ) -> Finding:
        confidence = round(min(max(plan["percent"] + plan["nudge"], 0), 100) / 100, 6)
        has_draft = confidence >= self._settings.draft_from
        plan = plan | {"draft": kinds.draft_for(kind, summary, plan) if has_draft else None}
        return Finding(kind, signature, confidence, summary, evidence, plan)

    def _settle(self, tx: Transaction, row: ProposalRow) -> list[str]:
        """Apply or drop a proposal, if its confidence calls for that."""
        confidence, settings = row.confidence / proposal_rows.CERTAIN, self._settings
        if (
            row.status == PENDING
            and confidence >= settings.apply_from
            and row.kind in kinds.RULE_OF
        ):
            self._queue.approve(tx, row)
            return ["applied"]
        if row.status == PENDING and confidence <= settings.drop_at:
            proposal_rows.set_status(tx, row, WITHDRAWN)
            return ["withdrawn"]
        if (
            row.status == APPROVED
            and confidence <= settings.drop_at
            and _is_the_daemons_own(tx, row)
        ):
            self._queue.revert(tx, row)
        return []

    def _hear(self, revision: int, news: Any, tx: Transaction) -> None:
        heard = tx.value("SELECT revision FROM feedback_cursors WHERE namespace = :namespace") or 0
        if revision <= heard or not namespaces.exists(tx):
            return
        tx.execute(
            "REPLACE INTO feedback_cursors VALUES (:namespace, :revision)", revision=revision
        )
        for row in [*proposal_rows.ranked(tx, PENDING), *proposal_rows.ranked(tx, APPROVED)]:
            if points := _NUDGES.get((news["feedback"], row.kind)):
                plan = json.loads(row.plan)
                # That a model has got better is no warning.
                if plan["model"] == news["model"] and (
                    row.kind != detectors.DRIFT or plan["is_warning"]
                ):
                    moved = min(max(100 * row.confidence / proposal_rows.CERTAIN + points, 0), 100)
                    plan["nudge"] = moved - plan["percent"]
                    finding = self._finding(
                        row.kind, row.signature, row.summary, proposal_rows.evidence(tx, row), plan
                    )
                    self._settle(tx, self._queue.update(tx, row, finding))


def _signature(detected: Detected) -> str:
    digest = hashlib.sha256(json.dumps([detected.model, detected.topic]).encode()).hexdigest()
    return f"{detected.kind} {digest[:24]}"


def _was_displaced(view: View, row: ProposalRow) -> bool:
    return row.kind in kinds.RULE_OF and not rules.is_in_force(view, json.loads(row.undo))


def _is_the_daemons_own(view: View, row: ProposalRow) -> bool:
    """Whether the daemon applied it, and it is still in force. What a person approved stays."""
    _, agent, _ = proposal_rows.decisions(view, row)[-1]
    return agent == DAEMON and row.kind in kinds.RULE_OF and not _was_displaced(view, row)

"""The step of sleep that turns decisions with a clear record into patterns."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, SleepStep
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.learning import decisions, patterns
from hypnod_daemon.subjects.learning.decisions import DecisionRecord
from hypnod_daemon.subjects.learning.settings import PatternSettings
from hypnod_daemon.subjects.memory import Writing, edits, memories

REPEAT, AVOID = "repeat", "avoid"

_WORDING = {
    REPEAT: "For {} tasks, this has usually succeeded, so repeat it: {}",
    AVOID: "For {} tasks, this has usually failed, so avoid it: {}",
}


class Synthesis:
    """Makes patterns, during sleep, of the decisions that have a clear record."""

    def __init__(self, writing: Writing, settings: PatternSettings) -> None:
        self._writing = writing
        self._settings = settings

    def step(self) -> SleepStep:
        return SleepStep("synthesize", self._run, _undo)

    async def _run(self, cycle: Cycle) -> None:
        mark = await cycle.mark()
        changed = await cycle.read(
            lambda view: list(
                decisions.RECORDS.select(view, "changed > :mark ORDER BY changed, seq", mark=mark)
            )
        )
        await cycle.apply(
            [each.key for each in changed if self._verdict(each) != each.verdict], self._conclude
        )
        if changed:
            await cycle.set_mark(changed[-1].changed)

    def _verdict(self, record: DecisionRecord) -> str:
        settings, rate = self._settings, record.successes / record.seen
        if record.seen < settings.min_experiences:
            return ""
        return (
            REPEAT if rate > settings.repeat_above else AVOID if rate < settings.avoid_below else ""
        )

    def _conclude(self, tx: Transaction, key: bytes) -> Iterator[Change]:
        record = decisions.RECORDS.get(tx, key)
        if record is None or (verdict := self._verdict(record)) == record.verdict:
            return
        tally = f"{record.successes:,} of {record.seen:,} experiences succeeded"
        undo: dict[str, Any] = {"key": key.hex(), "was": [record.verdict, record.pattern]}
        # An imported record may name a pattern without having a verdict.
        earlier = memories.by_id(tx, record.pattern) if record.verdict else None
        # One that a caller has cherished, reworded or proved is theirs now.
        is_theirs = earlier and (
            earlier.cherished or earlier.lasting or earlier.text != _text(record, record.verdict)
        )
        if earlier and not earlier.hidden and not is_theirs:
            hidden = [edits.hide(tx, earlier, "forgotten")]
            yield Change("pattern retired", earlier.id, tally, undo | {"hidden": hidden})
        id = self._write(tx, record, verdict) if verdict else ""
        tx.update("decision_records", record.seq, verdict=verdict, pattern=id)
        if verdict:
            # A report names the evidence, since the pattern's own id would differ in a dry run.
            latest = json.loads(record.evidence)[-1]
            yield Change(
                "synthesized", latest, f"something to {verdict}: {tally}", undo | {"made": id}
            )

    def _write(self, tx: Transaction, record: DecisionRecord, verdict: str) -> str:
        draft = patterns.draft_of(
            _text(record, verdict),
            record.task_type,
            [f"the task is {record.task_type}"],
            [record.decision],
            avoid=verdict == AVOID,
        )
        id = self._writing.create(tx, draft, mergeable=False, in_sleep=True).id
        confidence = max(record.share(succeeded=verdict == REPEAT), patterns.LOWEST_CONFIDENCE)
        patterns.save(tx, id, patterns.Use(round(confidence, 2)))
        return id


def _text(record: DecisionRecord, verdict: str) -> str:
    return _WORDING[verdict].format(record.task_type, record.decision)


def _undo(tx: Transaction, change: Any) -> bool:
    if "hidden" in change:
        if not edits.take_back(tx, change["hidden"]):
            return False
    elif (
        (made := memories.by_id(tx, change["made"]))
        and not made.uses
        and made.version == made.revision
    ):
        edits.remove(tx, made)
    else:
        return False
    if record := decisions.RECORDS.get(tx, bytes.fromhex(change["key"])):
        verdict, pattern = change["was"]
        tx.update("decision_records", record.seq, verdict=verdict, pattern=pattern)
    return True

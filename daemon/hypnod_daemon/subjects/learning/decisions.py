"""The SQL of how each decision has fared in each type of task."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from hypnod._contract.json_text import to_json
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.learning.keys import key_of

_EVIDENCE_KEPT = 100


class DecisionRecord(NamedTuple):
    """How often a decision was taken in a type of task, and how often it succeeded."""

    seq: int
    namespace: str
    key: bytes
    task_type: str
    decision: str
    seen: int
    successes: int
    evidence: str
    changed: int
    verdict: str
    pattern: str

    def share(self, *, succeeded: bool) -> float:
        """The share of its experiences that succeeded, or failed.

        It is lower while they are few.
        """
        return (self.successes if succeeded else self.seen - self.successes) / (self.seen + 2)


RECORDS = Table("decision_records", DecisionRecord, "decision", key="key")


def key_for(task_type: str, decision: str) -> bytes:
    return key_of(to_json([" ".join(text.casefold().split()) for text in (task_type, decision)]))


def evidence_for(view: View, pattern: str) -> list[str]:
    sql = "SELECT evidence FROM decision_records WHERE pattern = :id AND pattern != ''"
    cited: list[str] = json.loads(view.value(sql, id=pattern) or "[]")
    return cited


def note(
    tx: Transaction, task_type: str, decision: str, experience: str, *, succeeded: bool, most: int
) -> DecisionRecord:
    key = key_for(task_type, decision)
    record = RECORDS.get(tx, key) or DecisionRecord(
        0, tx.namespace, key, task_type, decision, 0, 0, "[]", 0, "", ""
    )
    changes: dict[str, Any] = {
        "seen": record.seen + 1,
        "successes": record.successes + succeeded,
        "evidence": to_json([*json.loads(record.evidence), experience][-_EVIDENCE_KEPT:]),
        "changed": tx.changes.revision,
    }
    record = record._replace(**changes)
    if record.seq:
        tx.update("decision_records", record.seq, **changes)
    else:
        tx.insert("decision_records", **record._asdict() | {"seq": None})
        tallies.drop_surplus(tx, "decision_records", most, first="changed")
    return record


def erase_for(tx: Transaction, pattern: str) -> bool:
    """A synthesized pattern's text is its decision, so that goes with it."""
    condition = "pattern = :id AND pattern != '' AND namespace = :namespace"
    return tx.execute(f"DELETE FROM decision_records WHERE {condition}", id=pattern) > 0

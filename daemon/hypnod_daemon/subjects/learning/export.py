"""Q-values, experiences and the records of patterns, as records."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Position, Record, Reference, TableRecords
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.learning import decisions
from hypnod_daemon.subjects.learning.keys import canonical, key_of

_A_TABLE = {"q_table": Reference("q_tables", "name")}
_KEYED = f.VALUE._replace(load=lambda value, redactor: f.VALUE.load(canonical(value), redactor))


def _keys(row: Record) -> Record:
    return {"state_key": key_of(row["state"]), "action_key": key_of(row["action"])}


def _next_number(tx: Transaction, row: Record) -> Record:
    table = tx.row("SELECT experiences FROM q_tables WHERE seq = :q_table", **row)
    taken = tx.value(
        "SELECT 1 FROM experiences WHERE q_table = :q_table AND number = :number", **row
    )
    number = row["number"] if row["number"] and not taken else table[0] + 1
    tx.update("q_tables", row["q_table"], experiences=max(table[0], number))
    return {"number": number}


class _Experiences(TableRecords):
    """Exports and imports experiences."""

    def export(self, view: View, after: Position) -> Iterator[tuple[Position, Record]]:
        for seq, record in super().export(view, after):
            yield (
                seq,
                record
                | {
                    "done": bool(
                        view.value(
                            "SELECT next_key IS NULL FROM experiences WHERE seq = :seq", seq=seq
                        )
                    )
                },
            )

    def prepare(self, record: Any, redactor: Redactor) -> Record:
        done = record.pop("done", False)
        row = super().prepare(record, redactor)
        return row | {
            "next_key": None if done or not row["next_state"] else key_of(row["next_state"])
        }


STORED = (
    TableRecords(
        name="q_table",
        table="q_tables",
        key=("name",),
        fields={"name": f.ID, "experiences": f.COUNT, "episodes": f.COUNT},
    ),
    TableRecords(
        name="q_value",
        table="q_values",
        key=("q_table", "state_key", "action_key"),
        references=_A_TABLE,
        fields={
            "q_table": f.ID,
            "state": _KEYED.otherwise("null"),
            "action": _KEYED.otherwise("null"),
            "value": f.REAL,
            "visits": f.COUNT,
        },
        derive=_keys,
    ),
    _Experiences(
        name="experience",
        table="experiences",
        key=("id",),
        references=_A_TABLE,
        fields={
            "id": f.ID,
            "q_table": f.ID,
            "number": f.COUNT,
            **dict.fromkeys(("state", "action"), _KEYED.otherwise("null")),
            "reward": f.number(-1e12, 1e12, 0.0),
            "next_state": _KEYED,
            # 1, 0, or -1 while its episode has not ended.
            "succeeded": f.whole(-1, 1),
            **dict.fromkeys(("task_type", "episode", "agent"), f.NAME),
            "at": f.TIME,
            "quality": f.SHARE.optional,
            **dict.fromkeys(("decisions", "patterns", "errors"), f.TEXTS),
            "metadata": f.METADATA,
        },
        derive=_keys,
        complete=_next_number,
    ),
    TableRecords(
        name="decision_record",
        table="decision_records",
        key=("key",),
        fields={
            "task_type": f.NAME,
            "decision": f.TEXT.required,
            "seen": f.whole(1, 2**53, 1),
            "successes": f.COUNT,
            "evidence": f.structure(
                lambda v: type(v) is list and v and all(type(i) is str for i in v), "some ids", ""
            ).required,
            "changed": f.REVISION,
            "verdict": f.choice(("", "repeat", "avoid"), ""),
            "pattern": f.NAME,
        },
        derive=lambda row: {"key": decisions.key_for(row["task_type"], row["decision"])},
    ),
    TableRecords(
        name="pattern_record",
        table="pattern_records",
        key=("id",),
        order="id",
        fields={
            "id": f.ID,
            "confidence": f.number(0.1, 1, 0.5),
            "uses": f.COUNT,
            "successes": f.COUNT,
        },
    ),
)

"""Actions and plans as records."""

from __future__ import annotations

import json

from hypnod._contract.errors import InvalidArgument
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Record, TableRecords
from hypnod_daemon.subjects.planning import rules


def _check_rules(row: Record) -> Record:
    for name, operators in (("preconditions", rules.CONDITIONS), ("effects", rules.EFFECTS)):
        try:
            rules.clauses(name, json.loads(row[name]), operators)
        except ValueError as error:
            raise InvalidArgument(f"{error}.", "BAD_VALUE") from None
    return {}


ACTION = TableRecords(
    name="action",
    table="actions",
    key=("name",),
    fields={
        "name": f.ID,
        "description": f.TEXT,
        "preconditions": f.OBJECT,
        "effects": f.structure(lambda value: type(value) is dict, "an object", "{}", ordered=True),
        "cost": f.number(0, 1e12, 1.0),
        "success_rate": f.number(0.01, 1, 1.0),
        "runs": f.COUNT,
        "agent": f.NAME,
    },
    derive=_check_rules,
)

PLAN = TableRecords(
    name="plan",
    table="plans",
    key=("id",),
    fields={
        "id": f.ID,
        **dict.fromkeys(("question", "catalogue"), f.BYTES),
        **dict.fromkeys(("state", "goal"), f.OBJECT),
        "steps": f.TEXTS,
        "cost": f.REAL,
        "optimal": f.FLAG,
        **dict.fromkeys(("successes", "failures"), f.COUNT),
        "used": f.REVISION.optional,
        "agent": f.NAME,
    },
    complete=lambda tx, row: {"used": row["used"] or tx.emit("planner.planned", row["id"])},
)

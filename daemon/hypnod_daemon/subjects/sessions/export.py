"""Sessions, and all that hangs on them, as records."""

from __future__ import annotations

import json
from typing import Any

from hypnod._contract.kinds import PERMANENT_FIELDS
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Children, Record, Records, Statements, TableRecords
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.lessons import Failure
from hypnod_daemon.subjects.memory import Writing, memories
from hypnod_daemon.subjects.sessions import permanent, rows, work, workflows
from hypnod_daemon.subjects.style import Fingerprint

_WORK = {
    "sort": f.choice(work.KINDS),
    "text": f.TEXT.required,
    "detail": f.TEXT,
    "digest": f.BYTES.optional,
}
_SMALL = f.whole(0, 2**31 - 1, None)


def _is_a_fingerprint(value: Any) -> bool:
    return (
        type(value) is list
        and len(value) == len(Fingerprint._fields)
        and all(type(each) in (int, float) for each in value)
    )


def _sign_errors(row: Record) -> Record:
    for entry in row["work"]:
        if entry["sort"] == work.ERRORS and not entry["digest"]:
            entry["digest"] = Failure.of(entry["text"]).digest
    return {}


STORED = (
    TableRecords(
        name="session",
        table="sessions",
        key=("id",),
        fields={
            "id": f.ID,
            **dict.fromkeys(
                ("agent", "branch", "model", "provider", "model_name", "parent"), f.NAME
            ),
            **dict.fromkeys(("domain", "nature", "complexity", "exception"), f.NAME),
            **dict.fromkeys(("started_at", "last_at"), f.TIME),
            "ended_at": f.TIME.optional,
            "last_day": f.DAYS_AGO,
            "pending": f.TEXTS.otherwise(""),
            **dict.fromkeys(("input_tokens", "output_tokens"), f.COUNT.optional),
            "tests_passing": f.FLAG.optional,
            "compliance": f.number(0, 100, None),
            **dict.fromkeys(("reverts", "reworks"), _SMALL),
            "feedback": f.choice(rows.FEEDBACK, ""),
            "tasks": f.COUNT,
            "fingerprint": f.structure(_is_a_fingerprint, "a list of seven numbers", ""),
            "promoted": f.FLAG,
            "title": f.TEXT,
        },
        children={"work": Children("work", "session", _WORK)},
        derive=_sign_errors,
    ),
    TableRecords(
        name="session_ends",
        table="session_ends",
        key=(),
        order="namespace",
        fields={"count": f.COUNT},
    ),
    TableRecords(
        name="branch",
        table="branches",
        key=("name",),
        fields={
            "name": f.ID,
            **dict.fromkeys(("feature", "phase", "plan"), f.TEXT),
            "pending": f.TEXTS,
            "sessions": f.COUNT,
            "archived": f.FLAG,
            "updated_at": f.TIME,
            "updated_day": f.DAYS_AGO,
            "agent": f.NAME,
        },
        children={"work": Children("work", "branch", _WORK)},
        derive=_sign_errors,
    ),
    TableRecords(
        name="message_payload",
        table="message_payloads",
        key=("id",),
        where=memories.exists_sql("t.id"),
        fields={"id": f.ID, "is_blank": f.FLAG, "payload": f.PAYLOAD},
    ),
    TableRecords(
        name="observation",
        table="observations",
        key=("id",),
        fields={"id": f.ID, "session": f.NAME, "at": f.TIME},
    ),
    TableRecords(
        name="workflow",
        table="workflows",
        key=("id",),
        fields={
            "id": f.ID,
            "feature": f.TEXT.required,
            "session": f.NAME,
            "status": f.choice(workflows.STATUSES),
            "phases": f.structure(
                lambda v: type(v) is list and len(v) <= len(workflows.PHASES),
                "a list of phases",
                "",
            ).required,
            "updated_day": f.DAYS_AGO,
            "agent": f.NAME,
        },
        finish=lambda tx, seq: [
            each.message() for each in workflows.WORKFLOWS.select(tx, "seq = :seq", seq=seq)
        ],
    ),
)


def permanent_statements(writing: Writing) -> Records:
    def state(tx: Transaction, row: Record) -> None:
        fields = json.loads(row["fields"] or "{}") | {"title": row["title"]}
        permanent.adopt(tx, writing, row["kind"], fields, row["session"], row["at"])

    return Statements(
        name="permanent_statement",
        fields={
            "kind": f.choice(PERMANENT_FIELDS),
            "title": f.TEXT.required,
            "fields": f.METADATA,
            "session": f.NAME,
            "at": f.TIME,
        },
        apply=state,
    )

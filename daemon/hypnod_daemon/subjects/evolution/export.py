"""The rules in force, as records."""

from __future__ import annotations

from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import TableRecords
from hypnod_daemon.subjects.evolution.rules import BAN, RECOMMENDATION

RULE = TableRecords(
    name="rule",
    table="rules",
    key=("kind", "topic", "model"),
    fields={"kind": f.choice((BAN, RECOMMENDATION)), "topic": f.ID, "model": f.ID, "since": f.TIME},
)

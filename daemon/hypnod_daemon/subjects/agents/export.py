"""Agents and hints as records."""

from __future__ import annotations

from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import TableRecords

AGENT = TableRecords(
    name="agent",
    table="agents",
    key=("name",),
    fields={
        "name": f.ID,
        "type": f.NAME,
        "capabilities": f.TEXTS,
        "metadata": f.METADATA,
        **dict.fromkeys(("registered_at", "last_seen"), f.TIME),
        "terminated": f.FLAG,
        **dict.fromkeys(("tasks", "successes"), f.COUNT),
    },
)

HINT = TableRecords(
    name="hint",
    table="hints",
    key=("id",),
    fields={
        "id": f.ID,
        "key": f.ID,
        "value": f.VALUE.otherwise("null"),
        "agent": f.NAME,
        "at": f.TIME,
        "expires_at": f.TIME.required,
    },
)

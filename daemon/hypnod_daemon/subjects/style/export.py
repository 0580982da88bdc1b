"""Banned patterns, detections and scores as records."""

from __future__ import annotations

from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Record, Records, Statements, TableRecords
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.style import scanning
from hypnod_daemon.subjects.style.patterns import CATEGORIES, SEVERITIES, Patterns

_OCCASION = {**dict.fromkeys(("model", "session", "agent"), f.NAME), "at": f.TIME.required}


def _check_pattern(row: Record) -> Record:
    scanning.compiled(row["pattern"], row["is_expression"])
    return {}


STORED = (
    TableRecords(
        name="banned_pattern",
        table="banned_patterns",
        key=("id",),
        fields={
            **dict.fromkeys(("id", "pattern"), f.ID),
            "is_expression": f.FLAG,
            "category": f.choice(CATEGORIES, "filler"),
            "severity": f.choice(SEVERITIES, "medium"),
            "hint": f.TEXT,
            "confidence": f.SHARE.otherwise(1.0),
            **dict.fromkeys(("model", "agent"), f.NAME),
        },
        derive=_check_pattern,
    ),
    TableRecords(
        name="detection",
        table="detections",
        key=("at", "pattern", "model", "session"),
        fields={"pattern": f.ID, "hits": f.whole(1, 2**31, 1), **_OCCASION},
    ),
    TableRecords(
        name="style_score",
        table="style_scores",
        key=("at", "text_hash"),
        fields={
            "text_hash": f.ID,
            "total": f.number(0, 100),
            "verdict": f.choice(("pass", "retry", "escalate")),
            "parts": f.OBJECT,
            **_OCCASION,
        },
    ),
)


def sightings(patterns: Patterns) -> Records:
    """Another tool's detections, which may give the matched text in place of a pattern."""

    def add(tx: Transaction, row: Record) -> None:
        pattern, text = row["pattern"], row["text"][:100]
        if not pattern:
            hits = scanning.scan(text, patterns.applying_to(tx, row["model"]), seconds=0.05).hits
            pattern = hits[0].pattern.id if hits else f"text:{' '.join(text.casefold().split())}"
        tx.insert("detections", pattern=pattern, hits=1, **{name: row[name] for name in _OCCASION})

    fields = {"pattern": f.NAME, "text": f.TEXT, **_OCCASION}
    return Statements(name="detection_statement", fields=fields, apply=add)

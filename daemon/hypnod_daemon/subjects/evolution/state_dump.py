"""Renders state-dump.sql: one row to a line, in a stable order, for an empty SQLite database."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta

from hypnod._contract.wire import EPOCH
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.evolution.rules import BAN, Rules
from hypnod_daemon.subjects.proposals import proposal_rows
from hypnod_daemon.subjects.sessions import permanent_memories

NAME = "state-dump.sql"

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_ALL = -1

Value = str | float


def render(rules: Rules, view: View) -> str:
    tables: dict[str, Iterable[Sequence[Value]]] = {
        "proposals (id, kind, status, confidence, summary, created_at)": (
            (
                row.id,
                row.kind,
                row.status,
                row.confidence / proposal_rows.CERTAIN,
                row.summary,
                _time(row.created_at),
            )
            for row in proposal_rows.PROPOSALS.select(view, "status != 'withdrawn' ORDER BY seq")
        ),
        "permanent_memory (id, kind, text, fields, session, at)": (
            (row.id, row.kind, row.text, row.metadata or "{}", row.session, _time(row.at))
            for row in permanent_memories.oldest_first(view)
        ),
        "active_bans (model, pattern, advice, since)": (
            (rule.model, rule.topic, rule.text, _time(rule.since.ToMicroseconds()))
            for rule in rules.in_force(view)
            if rule.kind == BAN
        ),
        "decision_log (proposal, status, agent, at)": (
            (id, status, agent, _time(at))
            for id, _, _, status, agent, at in reversed(proposal_rows.latest_decisions(view, _ALL))
        ),
    }
    lines = []
    for table, rows in tables.items():
        lines.append(f"\nCREATE TABLE {table};")
        lines += (
            f"INSERT INTO {table.split()[0]} VALUES ({', '.join(map(literal, row))});"
            for row in rows
        )
    return "\n".join(["BEGIN;", *lines, "\nCOMMIT;\n"]) if len(lines) > len(tables) else ""


def literal(value: Value) -> str:
    """A value as SQL, without raw line breaks or control characters, which editors alter."""
    if not isinstance(value, str):
        return repr(value)
    quoted = "'{}'".format(value.replace("'", "''"))
    if not _CONTROL.search(value):
        return quoted
    if "\\n" not in value and not _CONTROL.search(readable := quoted.replace("\n", "\\n")):
        return f"replace({readable}, '\\n', char(10))"
    return f"CAST(x'{value.encode().hex()}' AS TEXT)"


def _time(microseconds: int) -> str:
    return (EPOCH + timedelta(microseconds=microseconds)).isoformat(timespec="seconds")

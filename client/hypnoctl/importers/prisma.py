"""The reflection tables LearningFailure and LearningSuccess, as Prisma keeps them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hypnoctl.importers.database import Database
from hypnoctl.importers.rows import Row
from hypnoctl.importers.target import Item, Record, Target, digest

_FAILURES, _SUCCESSES = "LearningFailure", "LearningSuccess"


def recognises(database: Database) -> bool:
    return database.has(_FAILURES) or database.has(_SUCCESSES)


def read(database: Database, target: Target) -> Iterator[Item]:
    return database.convert(target, {_FAILURES: _failure, _SUCCESSES: _success})


def _failure(row: Row) -> Iterator[Record]:
    yield {
        "record": "lesson_report",
        "source": _source(_FAILURES, row, "failureReason"),
        "error_type": row.peek("errorType"),
        "error": row.required("failureReason", "errorType"),
        "attempted_fix": row.text("attemptedFix"),
        "failures": row.count("frequency") or 1,
        "first_seen": row.time("firstSeen"),
        "last_seen": row.time("lastSeen"),
        "context": _context(row),
    }


def _success(row: Row) -> Iterator[Record]:
    """It names only a type of error. Its fix is suggested for the failures of that type."""
    error_type = row.required("errorType")
    yield {
        "record": "lesson_report",
        "source": _source(_SUCCESSES, row, "successfulFix"),
        "error": error_type,
        "error_type": error_type,
        "fix": row.required("successfulFix"),
        "first_seen": (at := row.time("timestamp")),
        "last_seen": at,
        "context": _context(row),
    }


def _source(table: str, row: Row, text: str) -> str:
    """With its text, since the same ids come up in every such database."""
    return digest(table, row.take("id") or row.fields, row.peek(text))


def _context(row: Row) -> dict[str, Any]:
    row.take("errorType")
    return {**row.inner("context").fields, **row.rest()}

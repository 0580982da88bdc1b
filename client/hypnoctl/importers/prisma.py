"""The reflection tables LearningFailure and LearningSuccess, as Prisma keeps them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hypnoctl.importers.database import Database
from hypnoctl.importers.rows import SourceRow
from hypnoctl.importers.target import Item, Record, Target, digest

_FAILURES, _SUCCESSES = "LearningFailure", "LearningSuccess"


def recognises(database: Database) -> bool:
    return database.has(_FAILURES) or database.has(_SUCCESSES)


def read(database: Database, target: Target) -> Iterator[Item]:
    return database.convert(target, {_FAILURES: _failure, _SUCCESSES: _success})


def _failure(row: SourceRow) -> Iterator[Record]:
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


def _success(row: SourceRow) -> Iterator[Record]:
    """Convert a success, whose fix is suggested for all failures of its type of error."""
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


def _source(table: str, row: SourceRow, text: str) -> str:
    """Identify a row by its id and its text, since the same ids recur in every such database."""
    return digest(table, row.take("id") or row.fields, row.peek(text))


def _context(row: SourceRow) -> dict[str, Any]:
    row.take("errorType")
    return {**row.inner("context").fields, **row.rest()}

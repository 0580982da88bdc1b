"""The SQL of lessons and their fixes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.search import documents
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View


class Lesson(NamedTuple):
    """An error that has been seen, with its counts, as it is stored."""

    seq: int
    namespace: str
    id: str
    digest: bytes
    signature: str
    error: str
    error_type: str
    context: str
    frequency: int
    unfixed: int
    successes: int
    first_seen: int
    last_seen: int
    seen_day: int
    document: int | None
    agent: str


class Fix(NamedTuple):
    """Something that was tried against a lesson's error, and how often it worked."""

    seq: int
    namespace: str
    lesson: int
    text: str
    successes: int
    failures: int
    last_tried: int
    agent: str

    @property
    def record(self) -> float:
        """The chance that it works, taking one success in one try for less than ten in ten."""
        return (self.successes + 1) / (self.successes + self.failures + 2) if self.successes else 0


LESSONS = Table("lessons", Lesson, "lesson")


def by_digest(view: View, digest: bytes) -> Lesson | None:
    return LESSONS.first(view, "digest = :digest", digest=digest)


def by_document(view: View, document: int) -> Lesson | None:
    return LESSONS.first(view, "document = :document", document=document)


def most_frequent_first(
    view: View, error_type: str = "", before: tuple[int, int] = (FOREVER, 0)
) -> Iterator[Lesson]:
    return LESSONS.select(
        view,
        "(frequency, seq) < (:frequency, :seq) AND :type IN ('', error_type) "
        "ORDER BY frequency DESC, seq DESC",
        type=error_type,
        frequency=before[0],
        seq=before[1],
    )


def fixes_of(view: View, lesson: Lesson) -> list[Fix]:
    """Best record first, then the one tried last."""
    found = view.scan("SELECT * FROM lesson_fixes WHERE lesson = :seq", seq=lesson.seq)
    return sorted(map(Fix._make, found), key=lambda fix: (-fix.record, -fix.last_tried, -fix.seq))


def delete(tx: Transaction, lesson: Lesson) -> None:
    if lesson.document:
        documents.remove(tx, lesson.document)
    tx.delete("lessons", lesson.seq)

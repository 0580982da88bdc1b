"""Lessons as records, and as the reports that other tools' files turn into."""

from __future__ import annotations

from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import Children, Record, Records, Statements, TableRecords
from hypnod_daemon.engine.search.corpora import Corpus
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.lessons import closeness, rows
from hypnod_daemon.subjects.lessons.recording import Recording, Report
from hypnod_daemon.subjects.lessons.signature import Failure


def _index(tx: Transaction, seq: int) -> None:
    (lesson,) = rows.LESSONS.select(tx, "seq = :seq", seq=seq)
    fixes = rows.fixes_of(tx, lesson)
    document = closeness.add_document(tx, lesson.signature) if fixes else None
    tx.update("lessons", seq, document=document, successes=sum(fix.successes for fix in fixes))


def _keywords(view: View, document: int) -> bytes:
    lesson = rows.by_document(view, document)
    return closeness.keywords_of(lesson.signature if lesson else "")


CORPUS = Corpus(closeness.LessonIndex.corpus, "lessons", _keywords)

LESSON = TableRecords(
    name="lesson",
    table="lessons",
    key=("digest",),
    fields={
        "id": f.ID,
        "digest": f.BYTES.required,
        **dict.fromkeys(("signature", "error"), f.TEXT.required),
        "error_type": f.NAME,
        "context": f.METADATA,
        **dict.fromkeys(("frequency", "unfixed"), f.COUNT),
        **dict.fromkeys(("first_seen", "last_seen"), f.TIME),
        "seen_day": f.DAYS_AGO,
        "agent": f.NAME,
    },
    children={
        "fixes": Children(
            "lesson_fixes",
            "lesson",
            {
                "text": f.TEXT.required,
                "successes": f.COUNT,
                "failures": f.COUNT,
                "last_tried": f.TIME,
                "agent": f.NAME,
            },
        )
    },
    derive=lambda row: {"successes": 0},
    finish=_index,
)


def reports(recording: Recording) -> Records:
    def report(tx: Transaction, row: Record) -> None:
        failure = Failure.of(row["error"])
        described = {
            "error_type": row["error_type"],
            "context": row["context"],
            "at": row["last_seen"],
        }
        if row["failures"]:
            recording.record(
                tx, Report(failure, False, row["attempted_fix"], times=row["failures"], **described)
            )
        if row["fix"]:
            recording.record(tx, Report(failure, True, row["fix"], **described))
        if (lesson := rows.by_digest(tx, failure.digest)) and row["first_seen"] is not None:
            tx.update("lessons", lesson.seq, first_seen=min(lesson.first_seen, row["first_seen"]))

    return Statements(
        name="lesson_report",
        fields={
            "error": f.TEXT.required,
            "error_type": f.NAME,
            "context": f.METADATA,
            "failures": f.COUNT,
            **dict.fromkeys(("attempted_fix", "fix"), f.TEXT),
            "first_seen": f.TIME.optional,
            "last_seen": f.TIME,
        },
        apply=report,
    )

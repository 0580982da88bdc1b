"""Adds a failure or a success to its lesson, and what that teaches to the concept graph."""

from __future__ import annotations

from dataclasses import dataclass

from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store import active_days, erasures, tallies
from hypnod_daemon.engine.store.transaction import Transaction, only
from hypnod_daemon.subjects.graph import Concept, Concepts, ConceptType, Link
from hypnod_daemon.subjects.lessons import closeness, rows
from hypnod_daemon.subjects.lessons.rows import Fix, Lesson
from hypnod_daemon.subjects.lessons.settings import LessonSettings
from hypnod_daemon.subjects.lessons.signature import Failure


@dataclass(frozen=True)
class Report:
    """A failure or a success that a caller reports, already redacted."""

    failure: Failure
    succeeded: bool
    fix: str = ""
    error_type: str = ""
    context: str = ""
    at: int | None = None
    # How many sightings a failure stands for.
    times: int = 1


def concept_of(lesson: Lesson | Failure) -> Concept:
    return Concept(ConceptType.ERROR, lesson.signature)


class Recording:
    """Records failures and successes in lessons, and erases lessons and fixes."""

    def __init__(self, concepts: Concepts, settings: LessonSettings) -> None:
        self._concepts = concepts
        self._settings = settings

    def record(self, tx: Transaction, report: Report) -> Lesson:
        at = tx.now if report.at is None else report.at
        lesson = rows.by_digest(tx, report.failure.digest) or self._begin(tx, report.failure, at)
        tx.emit("lesson.succeeded" if report.succeeded else "lesson.failed", lesson.id)
        if report.fix:
            self._note_try(tx, lesson, report, at)
        lesson = lesson._replace(
            error_type=report.error_type or lesson.error_type,
            context=report.context or lesson.context,
            frequency=lesson.frequency + (0 if report.succeeded else report.times),
            unfixed=0 if report.succeeded else lesson.unfixed + report.times,
            successes=lesson.successes + report.succeeded,
            first_seen=min(lesson.first_seen, at),
            last_seen=max(lesson.last_seen, at),
            seen_day=active_days.start(tx),
        )
        if report.fix and not lesson.document:
            lesson = lesson._replace(document=closeness.add_document(tx, lesson.signature))
        changing = Lesson._fields[Lesson._fields.index("error_type") : -1]
        tx.update("lessons", lesson.seq, **{name: getattr(lesson, name) for name in changing})
        self._add_concepts(tx, lesson, report)
        return lesson

    def record_resolved(self, tx: Transaction, failure: Failure, fix: str) -> None:
        """A failure that happened, and what ended it, if that is known."""
        self.record(tx, Report(failure, succeeded=False))
        if fix:
            self.record(tx, Report(failure, succeeded=True, fix=fix))

    def _begin(self, tx: Transaction, failure: Failure, at: int) -> Lesson:
        seq = tx.insert(
            "lessons",
            id=new_id(tx.now),
            context="",
            frequency=0,
            unfixed=0,
            successes=0,
            first_seen=at,
            last_seen=at,
            seen_day=0,
            agent=tx.agent,
            **vars(failure),
        )
        tallies.require_within(tx, "lessons", self._settings.max_lessons, "lessons.max_lessons")
        (lesson,) = rows.LESSONS.select(tx, "seq = :seq", seq=seq)
        return lesson

    def _note_try(self, tx: Transaction, lesson: Lesson, report: Report, at: int) -> None:
        fixes = rows.fixes_of(tx, lesson)
        if fix := _same_fix(fixes, report.fix):
            tx.update(
                "lesson_fixes",
                fix.seq,
                successes=fix.successes + report.succeeded,
                failures=fix.failures + (not report.succeeded),
                last_tried=max(fix.last_tried, at),
                agent=tx.agent,
            )
            return
        if len(fixes) >= self._settings.max_fixes:
            self.delete_fix(tx, lesson, fixes[-1].text)
        tx.insert(
            "lesson_fixes",
            lesson=lesson.seq,
            text=report.fix,
            successes=report.succeeded,
            failures=not report.succeeded,
            last_tried=at,
            agent=tx.agent,
        )

    def _add_concepts(self, tx: Transaction, lesson: Lesson, report: Report) -> None:
        """A failure that was seen once or twice and never fixed is not yet a concept."""
        error = concept_of(lesson)
        if report.succeeded:
            self._concepts.link(tx, Concept(ConceptType.TECHNIQUE, report.fix), Link.FIXES, error)
        elif lesson.frequency == self._settings.recurring_from and lesson.error_type:
            self._concepts.link(
                tx, error, Link.OCCURS_WITH, Concept(ConceptType.DOMAIN, lesson.error_type)
            )

    def delete_fix(self, tx: Transaction, lesson: Lesson, text: str) -> bool:
        if fix := _same_fix(rows.fixes_of(tx, lesson), text):
            tx.emit("lesson.fix_deleted", lesson.id)
            erasures.note(tx, "fix", f"{lesson.id} {fix.text}")
            tx.delete("lesson_fixes", fix.seq)
            tx.update("lessons", lesson.seq, successes=lesson.successes - fix.successes)
            technique = Concept(ConceptType.TECHNIQUE, fix.text)
            self._concepts.retract(tx, technique, Link.FIXES, concept_of(lesson))
        return fix is not None

    def delete_for(self, tx: Transaction, failure: Failure) -> None:
        if lesson := rows.by_digest(tx, failure.digest):
            self.delete(tx, lesson.id)

    def delete(self, tx: Transaction, id: str) -> bool:
        """Erase a lesson, even a pruned one, whose text is kept while that can be undone."""
        if lesson := rows.LESSONS.get(tx, id):
            tx.emit("lesson.deleted", id)
            self._concepts.forget(tx, concept_of(lesson))
            rows.delete(tx, lesson)
        erasures.note(tx, "lesson", id)
        return journal.erase(tx, id) or lesson is not None

    def erasers(self) -> list[erasures.Eraser]:
        def erase_fix(tx: Transaction, name: str) -> None:
            id, _, text = name.partition(" ")
            if lesson := rows.LESSONS.get(tx, id):
                self.delete_fix(tx, lesson, text)

        lessons = f"SELECT namespace, id FROM lessons UNION ALL {journal.undoable('prune lessons')}"
        fixes = (
            "SELECT l.namespace, l.id || ' ' || f.text AS id "
            "FROM lessons l JOIN lesson_fixes f ON f.lesson = l.seq"
        )
        return [
            erasures.Eraser("lesson", lessons, self.delete),
            erasures.Eraser("fix", fixes, erase_fix),
        ]


def _same_fix(fixes: list[Fix], text: str) -> Fix | None:
    return only(fix for fix in fixes if fix.text.split() == text.split())

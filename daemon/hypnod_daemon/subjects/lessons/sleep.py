"""The steps of sleep that tie similar errors together, and prune lessons that taught nothing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, SleepStep
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.graph import Concepts, Link
from hypnod_daemon.subjects.lessons import closeness, rows
from hypnod_daemon.subjects.lessons.closeness import LessonIndex
from hypnod_daemon.subjects.lessons.recording import concept_of
from hypnod_daemon.subjects.lessons.rows import Lesson
from hypnod_daemon.subjects.lessons.settings import LessonSettings

_NEWEST_COMPARED = 200
_SIMILAR_LESSONS = 3
# Two missing modules read alike and need different fixes, so likeness makes a light edge.
_CLOSENESS_AS_WEIGHT = 0.6


class LessonSteps:
    """The steps of sleep that link similar lessons and prune useless ones."""

    def __init__(self, concepts: Concepts, settings: LessonSettings) -> None:
        self._concepts = concepts
        self._settings = settings

    def steps(self) -> list[SleepStep]:
        return [
            SleepStep("similar errors", self._tie_similar, self._untie),
            SleepStep("prune lessons", self._prune, _put_back),
        ]

    async def _tie_similar(self, cycle: Cycle) -> None:
        newest, pairs = await cycle.read(partial(self._similar_pairs, await cycle.mark()))

        def tie(tx: Transaction, pair: tuple[Lesson, Lesson, float]) -> Iterator[Change]:
            one, other, weight = pair
            if rows.LESSONS.get(tx, one.id) and rows.LESSONS.get(tx, other.id):
                self._concepts.link(tx, concept_of(one), Link.SIMILAR, concept_of(other), weight)
                yield Change(
                    "linked", one.id, f"its error is like {other.id}'s", [one.id, other.id]
                )

        await cycle.apply(pairs, tie)
        if newest:
            await cycle.set_mark(newest)

    def _similar_pairs(
        self, mark: int, view: View
    ) -> tuple[int, list[tuple[Lesson, Lesson, float]]]:
        latest = f"document > :mark ORDER BY document DESC LIMIT {_NEWEST_COMPARED}"
        new = list(rows.LESSONS.select(view, latest, mark=mark))
        if not new:
            return 0, []
        index, least = LessonIndex.load(view, None), self._settings.close_above
        return new[0].document or 0, [
            (lesson, other, _CLOSENESS_AS_WEIGHT * how)
            for lesson in new
            for other, how in closeness.close_to(
                view, index, lesson.signature, least, _SIMILAR_LESSONS + 1
            )
            if lesson.successes and other.successes and other.seq < lesson.seq
        ]

    def _untie(self, tx: Transaction, ids: list[str]) -> bool:
        one, other = (rows.LESSONS.get(tx, id) for id in ids)
        if one and other:
            self._concepts.retract(tx, concept_of(one), Link.SIMILAR, concept_of(other))
        return bool(one and other)

    async def _prune(self, cycle: Cycle) -> None:
        days = self._settings.prune_after_days

        def stale(view: View) -> list[Lesson]:
            condition = (
                "seen_day <= :day AND NOT EXISTS "
                "(SELECT 1 FROM lesson_fixes WHERE lesson = lessons.seq) ORDER BY seq"
            )
            return list(rows.LESSONS.select(view, condition, day=active_days.today(view) - days))

        def prune(tx: Transaction, lesson: Lesson) -> Iterator[Change]:
            if rows.LESSONS.get(tx, lesson.id) == lesson:
                record = {
                    "lesson": lesson._asdict() | {"seq": None, "digest": lesson.digest.hex()},
                    "fixes": [fix._asdict() for fix in rows.fixes_of(tx, lesson)],
                }
                rows.delete(tx, lesson)
                self._concepts.forget(tx, concept_of(lesson))
                tx.emit("lesson.pruned", lesson.id)
                reason = f"no fix was tried for it, and it was not seen for {days} active days"
                yield Change("lesson pruned", lesson.id, reason, record)

        await cycle.apply(await cycle.read(stale), prune)


def _put_back(tx: Transaction, record: Any) -> bool:
    lesson = record["lesson"] | {"digest": bytes.fromhex(record["lesson"]["digest"])}
    if rows.by_digest(tx, lesson["digest"]):
        return False
    lesson["document"] = lesson["document"] and closeness.add_document(tx, lesson["signature"])
    seq = tx.insert("lessons", **lesson)
    for fix in record["fixes"]:
        tx.insert("lesson_fixes", **fix | {"seq": None, "lesson": seq})
    tx.emit("lesson.undone", lesson["id"])
    return True

"""What lessons have to say: fixes for an error, and a reflection on all of them."""

from __future__ import annotations

from itertools import islice, takewhile

from hypnod.v1 import lessons_pb2 as pb
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.lessons import rows
from hypnod_daemon.subjects.lessons.closeness import LessonIndex, close_to
from hypnod_daemon.subjects.lessons.rows import Fix, Lesson
from hypnod_daemon.subjects.lessons.settings import LessonSettings
from hypnod_daemon.subjects.lessons.signature import Failure

_CLOSE_LESSONS = 5
_SAME_TYPE = 0.5
_SHOWN_FIXES = 5
_SIGHTINGS_TO_BE_SURE, _SUREST = 10, 0.9
# A reflection is an overview, and has to fit in one reply.
_FIX_CHARACTERS = 1000


def present(view: View, lesson: Lesson) -> pb.Lesson:
    fixes = [
        pb.Fix(
            text=fix.text,
            successes=fix.successes,
            failures=fix.failures,
            last_tried=stamp(fix.last_tried),
            agent=fix.agent,
        )
        for fix in rows.fixes_of(view, lesson)
    ]
    return pb.Lesson(
        id=lesson.id,
        namespace=lesson.namespace,
        error=lesson.error,
        signature=lesson.signature,
        error_type=lesson.error_type,
        context_json=lesson.context,
        frequency=lesson.frequency,
        unfixed=lesson.unfixed,
        first_seen=stamp(lesson.first_seen),
        last_seen=stamp(lesson.last_seen),
        fixes=fixes,
        agent=lesson.agent,
    )


def suggest(
    view: View, index: LessonIndex, failure: Failure, settings: LessonSettings
) -> list[pb.Suggestion]:
    same = rows.by_digest(view, failure.digest)
    exact = [_suggestion(same, fix, 1) for fix in rows.fixes_of(view, same)] if same else []
    close = [
        _suggestion(lesson, fix, closeness)
        for lesson, closeness in close_to(
            view, index, failure.signature, settings.close_above, _CLOSE_LESSONS + bool(exact)
        )
        if lesson != same
        for fix in rows.fixes_of(view, lesson)
    ]
    # A lesson whose whole error is a type's name holds what works for that type.
    error_type = same.error_type if same else failure.error_type
    general = rows.by_digest(view, Failure.of(error_type).digest) if error_type.strip() else None
    if general and general != same:
        close += [_suggestion(general, fix, _SAME_TYPE) for fix in rows.fixes_of(view, general)]
    by_fix: dict[tuple[str, ...], pb.Suggestion] = {}
    for each in exact + sorted(close, key=lambda each: -each.confidence):
        by_fix.setdefault(tuple(each.fix.split()), each)
    return list(by_fix.values())


def _suggestion(lesson: Lesson, fix: Fix, closeness: float) -> pb.Suggestion:
    return pb.Suggestion(
        fix=fix.text,
        exact=closeness == 1,
        confidence=fix.record * closeness,
        avoid=not fix.successes,
        successes=fix.successes,
        failures=fix.failures,
        lesson_id=lesson.id,
        error=lesson.error,
    )


def reflect(view: View, limit: int, settings: LessonSettings) -> pb.ReflectResponse:
    often = takewhile(
        lambda lesson: lesson.frequency >= settings.recurring_from, rows.most_frequent_first(view)
    )
    reply = pb.ReflectResponse(
        recurring=[_recurring(view, lesson, settings) for lesson in islice(often, limit)],
        omitted=sum(1 for _ in often),
    )
    for error_type, failures, successes in view.rows(
        "SELECT error_type, sum(frequency), sum(successes) FROM lessons "
        "WHERE namespace = :namespace GROUP BY 1 ORDER BY 2 DESC, 3 DESC, 1"
    ):
        reply.failures += failures
        reply.successes += successes
        if len(reply.error_types) < limit:
            reply.error_types.add(error_type=error_type, failures=failures, successes=successes)
    by_type = {record.error_type: record for record in reply.error_types}
    for error_type, text, successes in view.scan(
        "SELECT error_type, text, sum(f.successes) FROM lessons l CROSS JOIN lesson_fixes f "
        "ON f.lesson = l.seq WHERE l.namespace = :namespace GROUP BY 1, 2 "
        "ORDER BY 3 DESC, sum(f.failures) DESC, 2"
    ):
        if record := by_type.get(error_type):
            listed = record.worked if successes else record.avoid
            if len(listed) < _SHOWN_FIXES:
                listed.append(text[:_FIX_CHARACTERS])
    reply.failure_rate = reply.failures / max(reply.failures + reply.successes, 1)
    reply.high_failure_rate = reply.failure_rate > settings.high_failure_rate
    return reply


def _recurring(view: View, lesson: Lesson, settings: LessonSettings) -> pb.RecurringFailure:
    evidence = present(view, lesson)
    del evidence.fixes[_SHOWN_FIXES:]
    for fix in evidence.fixes:
        fix.text = fix.text[:_FIX_CHARACTERS]
    is_stuck = lesson.unfixed >= settings.change_approach_from
    advice = (
        f"This has worked: {evidence.fixes[0].text}" if lesson.successes else "No fix is known."
    )
    if is_stuck:
        advice = f"Try another approach: it has failed {lesson.unfixed:,} times in a row. {advice}"
    return pb.RecurringFailure(
        lesson=evidence,
        confidence=min(lesson.frequency / _SIGHTINGS_TO_BE_SURE, _SUREST),
        advice=advice,
        change_approach=is_stuck,
    )

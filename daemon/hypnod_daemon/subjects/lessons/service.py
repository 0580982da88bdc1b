"""LessonService."""

from __future__ import annotations

from contextlib import suppress
from typing import TypeVar

from hypnod._contract.errors import Error, InvalidArgument
from hypnod.v1 import lessons_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import limit_of, prepare, time_of
from hypnod_daemon.engine.search.cache import IndexCache
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.lessons import advice, rows
from hypnod_daemon.subjects.lessons.closeness import LessonIndex
from hypnod_daemon.subjects.lessons.recording import Recording, Report
from hypnod_daemon.subjects.lessons.settings import LessonSettings
from hypnod_daemon.subjects.lessons.signature import Failure

Recorded = TypeVar("Recorded", pb.RecordFailureResponse, pb.RecordSuccessResponse)

_SUGGESTIONS = 10
_REFLECTIONS, _MOST_REFLECTIONS = 100, 300


class LessonService(Service):
    """Answers the calls that record errors and suggest fixes."""

    proto = pb.DESCRIPTOR

    def __init__(self, indexes: IndexCache, recording: Recording, settings: LessonSettings) -> None:
        self._indexes = indexes
        self._recording = recording
        self._settings = settings

    async def record_failure(
        self, call: Call, request: pb.RecordFailureRequest
    ) -> pb.RecordFailureResponse:
        return await self._record(call, request.attempted_fix, pb.RecordFailureResponse)

    async def record_success(
        self, call: Call, request: pb.RecordSuccessRequest
    ) -> pb.RecordSuccessResponse:
        return await self._record(call, request.fix, pb.RecordSuccessResponse)

    async def _record(self, call: Call, fix: str, reply_type: type[Recorded]) -> Recorded:
        request = call.request
        report = Report(
            await _failure(request.error),
            succeeded=reply_type is pb.RecordSuccessResponse,
            fix=fix.strip(),
            error_type=request.error_type,
            context=request.context_json,
            at=time_of(request, "at"),
        )

        def record(tx: Transaction) -> Recorded:
            return reply_type(lesson=advice.present(tx, self._recording.record(tx, report)))

        return await call.write(record)

    async def suggest(self, call: Call, request: pb.SuggestRequest) -> pb.SuggestResponse:
        limit = limit_of(request, _SUGGESTIONS)
        return pb.SuggestResponse(suggestions=(await self.suggestions(call, request.error))[:limit])

    async def suggestions(self, call: Call, error: str) -> list[pb.Suggestion]:
        """What to try for a tool's output, and what to avoid, best first."""
        failure = await _failure(error)
        if known := call.peek(lambda view: rows.by_digest(view, failure.digest)):
            await _note_use(call, known.id)

        def suggest(view: View, index: LessonIndex) -> list[pb.Suggestion]:
            return advice.suggest(view, index, failure, self._settings)

        return await self._indexes.search(call.namespace, LessonIndex, suggest)

    async def reflect(self, call: Call, request: pb.ReflectRequest) -> pb.ReflectResponse:
        limit = limit_of(request, _REFLECTIONS, _MOST_REFLECTIONS)
        return await call.read(lambda view: advice.reflect(view, limit, self._settings))

    async def get_lesson(self, call: Call, request: pb.GetLessonRequest) -> pb.GetLessonResponse:
        if bool(request.id) == bool(request.error):
            raise InvalidArgument("Give either an id or an error.", "MISSING_FIELD")
        digest = (await _failure(request.error)).digest if request.error else b""

        def get(view: View) -> pb.GetLessonResponse:
            lesson = rows.by_digest(view, digest) if digest else rows.LESSONS.get(view, request.id)
            return pb.GetLessonResponse(lesson=advice.present(view, lesson) if lesson else None)

        reply = await call.read(get)
        await _note_use(call, reply.lesson.id)
        return reply

    async def list_lessons(
        self, call: Call, request: pb.ListLessonsRequest
    ) -> pb.ListLessonsResponse:
        return await call.page(
            pb.ListLessonsResponse,
            (FOREVER, 0),
            lambda view, *before: (
                ((lesson.frequency, lesson.seq), advice.present(view, lesson))
                for lesson in rows.most_frequent_first(view, request.error_type, before)
            ),
        )

    async def delete_lesson(
        self, call: Call, request: pb.DeleteLessonRequest
    ) -> pb.DeleteLessonResponse:
        def delete(tx: Transaction) -> pb.DeleteLessonResponse:
            if not request.fix:
                return pb.DeleteLessonResponse(existed=self._recording.delete(tx, request.id))
            lesson = rows.LESSONS.get(tx, request.id)
            existed = bool(lesson and self._recording.delete_fix(tx, lesson, request.fix))
            return pb.DeleteLessonResponse(existed=existed)

        return await call.erase(delete)


async def _failure(output: str) -> Failure:
    return await prepare(len(output), lambda: Failure.of(output))


async def _note_use(call: Call, id: str) -> None:
    """Keep a lesson that is being looked up from being pruned. It writes once a day at most."""

    def unseen(view: View) -> list[rows.Lesson]:
        today = active_days.today(view)
        return list(rows.LESSONS.select(view, "id = :id AND seen_day < :today", id=id, today=today))

    def note(tx: Transaction) -> None:
        for lesson in unseen(tx):
            tx.update("lessons", lesson.seq, seen_day=active_days.today(tx))

    if call.peek(unseen):
        with suppress(Error):  # The read must work on a full disk, and the writer reports it.
            await call.store.write(call.namespace, note)

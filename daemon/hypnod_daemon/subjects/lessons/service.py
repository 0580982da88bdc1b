"""LessonService."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from hypnod._contract.errors import Error, InvalidArgument
from hypnod.v1 import lessons_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import limit_of, metadata_of, prepare, time_of
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.lessons import advice, rows
from hypnod_daemon.subjects.lessons.closeness import LessonIndex
from hypnod_daemon.subjects.lessons.recording import Recording, Report
from hypnod_daemon.subjects.lessons.settings import LessonSettings
from hypnod_daemon.subjects.lessons.signature import Failure
from hypnod_daemon.subjects.memory import activity

Recorded = TypeVar("Recorded", pb.RecordFailureResponse, pb.RecordSuccessResponse)

_SUGGESTIONS = 10
_REFLECTIONS, _MOST_REFLECTIONS = 100, 300


class LessonService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine, recording: Recording, settings: LessonSettings) -> None:
        self._engine = engine
        self._recording = recording
        self._settings = settings

    async def record_failure(self, request: pb.RecordFailureRequest) -> pb.RecordFailureResponse:
        return await self._record(request, request.attempted_fix, pb.RecordFailureResponse)

    async def record_success(self, request: pb.RecordSuccessRequest) -> pb.RecordSuccessResponse:
        if not request.fix.strip():
            raise InvalidArgument("fix is empty. Say what made it work.", "MISSING_FIELD")
        return await self._record(request, request.fix, pb.RecordSuccessResponse)

    async def _record(self, request: Any, fix: str, reply_type: type[Recorded]) -> Recorded:
        redactor = self._engine.intake.redactor()
        report = Report(
            await self._failure(request),
            succeeded=reply_type is pb.RecordSuccessResponse,
            fix=redactor.text(fix).strip(),
            error_type=redactor.text(request.error_type),
            context=metadata_of(request, redactor, "context"),
            at=time_of(request, "at"),
        )

        def record(tx: Transaction) -> Recorded:
            return reply_type(lesson=advice.present(tx, self._recording.record(tx, report)))

        def refill(view: View, reply: Recorded) -> None:
            if lesson := rows.by_id(view, reply.lesson.id):
                counts = pb.Lesson(frequency=reply.lesson.frequency, unfixed=reply.lesson.unfixed)
                reply.lesson.CopyFrom(advice.present(view, lesson))
                reply.lesson.frequency, reply.lesson.unfixed = counts.frequency, counts.unfixed

        return await self._engine.receipts.write(request, record, refill)

    async def _failure(self, request: Any) -> Failure:
        output, redactor = request.error, self._engine.intake.redactor()
        return await prepare(len(output), lambda: Failure.of(redactor.text(output)))

    async def suggest(self, request: pb.SuggestRequest) -> pb.SuggestResponse:
        limit, failure = limit_of(request, _SUGGESTIONS), await self._failure(request)

        if known := self._engine.store.peek(
            request.namespace, partial(rows.by_digest, digest=failure.digest)
        ):
            await self._note_use(request.namespace, known.id)

        def suggest(view: View, index: LessonIndex) -> pb.SuggestResponse:
            found = advice.suggest(view, index, failure, self._settings)
            return pb.SuggestResponse(suggestions=found[:limit])

        return await self._engine.indexes.search(request.namespace, LessonIndex, suggest)

    async def reflect(self, request: pb.ReflectRequest) -> pb.ReflectResponse:
        limit = limit_of(request, _REFLECTIONS, _MOST_REFLECTIONS)
        return await self._engine.store.read(
            request.namespace, lambda view: advice.reflect(view, limit, self._settings)
        )

    async def get_lesson(self, request: pb.GetLessonRequest) -> pb.GetLessonResponse:
        if bool(request.id) == bool(request.error):
            raise InvalidArgument("Give either an id or an error.", "MISSING_FIELD")
        digest = (await self._failure(request)).digest if request.error else b""

        def get(view: View) -> pb.GetLessonResponse:
            lesson = rows.by_digest(view, digest) if digest else rows.by_id(view, request.id)
            return pb.GetLessonResponse(lesson=advice.present(view, lesson) if lesson else None)

        reply = await self._engine.store.read(request.namespace, get)
        await self._note_use(request.namespace, reply.lesson.id)
        return reply

    async def list_lessons(self, request: pb.ListLessonsRequest) -> pb.ListLessonsResponse:
        def list_page(view: View) -> pb.ListLessonsResponse:
            before = paging.resume(request, (FOREVER, 0))
            entries = (
                ((lesson.frequency, lesson.seq), advice.present(view, lesson))
                for lesson in rows.most_frequent_first(view, request.error_type, before)
            )
            lessons, token = paging.page(request, entries)
            return pb.ListLessonsResponse(lessons=lessons, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

    async def delete_lesson(self, request: pb.DeleteLessonRequest) -> pb.DeleteLessonResponse:
        require(request, "id")

        def delete(tx: Transaction) -> pb.DeleteLessonResponse:
            if not request.fix:
                return pb.DeleteLessonResponse(existed=self._recording.delete(tx, request.id))
            lesson = rows.by_id(tx, request.id)
            existed = bool(lesson and self._recording.delete_fix(tx, lesson, request.fix))
            return pb.DeleteLessonResponse(existed=existed)

        return await self._engine.erasing.write(request, delete)

    async def _note_use(self, namespace: str, id: str) -> None:
        """Keep a lesson that is being looked up from being pruned. It writes once a day at most."""
        store, unseen = self._engine.store, "id = :id AND seen_day < :today"

        def note(tx: Transaction) -> None:
            sql = f"UPDATE lessons SET seen_day = :today WHERE namespace = :namespace AND {unseen}"
            tx.execute(sql, id=id, today=activity.today(tx))

        if store.peek(
            namespace, lambda v: list(rows.select(v, unseen, id=id, today=activity.today(v)))
        ):
            with suppress(Error):  # The read must work on a full disk, and the writer reports it.
                await store.write(namespace, note)

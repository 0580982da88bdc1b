"""`h.lessons`: failures, and the fixes that were tried on them."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import lessons_pb2 as pb


@dataclass(frozen=True, slots=True)
class Fix:
    text: str
    successes: int
    failures: int
    last_tried: datetime
    agent: str


@dataclass(frozen=True, slots=True)
class Lesson:
    """lessons.proto explains each field of these records."""

    id: str
    error: str
    signature: str
    error_type: str
    context: dict[str, Any]
    frequency: int
    unfixed: int
    first_seen: datetime
    last_seen: datetime
    fixes: list[Fix]
    agent: str
    namespace: str


@dataclass(frozen=True, slots=True)
class Suggestion:
    fix: str
    exact: bool
    confidence: float
    avoid: bool
    successes: int
    failures: int
    lesson_id: str
    error: str


@dataclass(frozen=True, slots=True)
class RecurringFailure:
    lesson: Lesson
    confidence: float
    advice: str
    change_approach: bool

    @property
    def frequency(self) -> int:
        return self.lesson.frequency


@dataclass(frozen=True, slots=True)
class ErrorTypeRecord:
    error_type: str
    failures: int
    successes: int
    worked: list[str]
    avoid: list[str]


@dataclass(frozen=True, slots=True)
class Reflection:
    recurring: list[RecurringFailure]
    omitted: int
    failures: int
    successes: int
    failure_rate: float
    high_failure_rate: bool
    error_types: list[ErrorTypeRecord]


class Lessons(Calls[Mode]):
    """An `error` is a tool's raw output, of any length up to 8 MiB."""

    @call
    def record_failure(
        self,
        error: str,
        attempted_fix: str | None = None,
        *,
        error_type: str | None = None,
        context: Mapping[str, Any] | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[Lesson]:
        """Count a sighting, and note what was tried in vain."""
        request = build(
            pb.RecordFailureRequest,
            error=error,
            attempted_fix=attempted_fix,
            error_type=error_type,
            context=context,
            at=at,
            request_id=request_id,
        )
        return read(Lesson, (yield request).lesson)

    @call
    def record_success(
        self,
        error: str,
        fix: str,
        *,
        error_type: str | None = None,
        context: Mapping[str, Any] | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[Lesson]:
        """Note that a fix made an error go away."""
        request = build(
            pb.RecordSuccessRequest,
            error=error,
            fix=fix,
            error_type=error_type,
            context=context,
            at=at,
            request_id=request_id,
        )
        return read(Lesson, (yield request).lesson)

    @call
    def suggest(self, error: str, limit: int = 10) -> Steps[builtins.list[Suggestion]]:
        """Fixes for this very error, best record first, then those for close ones."""
        request = build(pb.SuggestRequest, error=error, limit=limit)
        reply = yield from send(request, pb.SuggestResponse)
        return [read(Suggestion, each) for each in reply.suggestions]

    @call
    def reflect(self, limit: int = 100) -> Steps[Reflection]:
        """What keeps failing, and for each type of error what worked and what did not."""
        return read(Reflection, (yield build(pb.ReflectRequest, limit=limit)))

    @call
    def get(self, id: str | None = None, *, error: str | None = None) -> Steps[Lesson | None]:
        reply = yield from send(
            build(pb.GetLessonRequest, id=id, error=error), pb.GetLessonResponse
        )
        return read(Lesson, reply.lesson) if reply.HasField("lesson") else None

    @listing
    def list(self, *, error_type: str | None = None) -> Feed[Lesson]:
        """Most frequent first."""
        request = build(pb.ListLessonsRequest, error_type=error_type)
        return Feed(request, lambda page: (read(Lesson, each) for each in page.lessons))

    @call
    def delete(
        self, id: str, *, fix: str | None = None, request_id: str | None = None
    ) -> Steps[bool]:
        """Take a lesson off the disk, or only one of its fixes. Say whether it was there."""
        if fix == "":
            raise InvalidArgument("fix is empty. Leave it out to delete the lesson.", "BAD_VALUE")
        request = build(pb.DeleteLessonRequest, id=id, fix=fix, request_id=request_id)
        return (yield from send(request, pb.DeleteLessonResponse)).existed

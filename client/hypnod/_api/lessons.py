"""`h.lessons`: failures, and the fixes that were tried on them."""

from __future__ import annotations

import builtins
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build
from hypnod._runtime.calls import Calls, Mode, Steps, call, send
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import lessons_pb2 as pb


@dataclass(frozen=True, slots=True)
class Fix:
    """Something that was tried on an error, and how often it worked and failed."""

    text: str
    successes: int
    failures: int
    last_tried: datetime
    agent: str


@dataclass(frozen=True, slots=True)
class Lesson:
    """An error, how often it was seen, and the fixes that were tried on it."""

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
    """A fix to try for an error, or to `avoid`. `exact` means that it is for the same error."""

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
    """An error that keeps coming back, with advice on it."""

    lesson: Lesson
    confidence: float
    advice: str
    change_approach: bool

    @property
    def frequency(self) -> int:
        """How many times the error has been seen."""
        return self.lesson.frequency


@dataclass(frozen=True, slots=True)
class ErrorTypeRecord:
    """The fixes that worked, and those to avoid, for one type of error."""

    error_type: str
    failures: int
    successes: int
    worked: list[str]
    avoid: list[str]


@dataclass(frozen=True, slots=True)
class Reflection:
    """A summary of a namespace's failures: which recur, and what has worked on them."""

    recurring: list[RecurringFailure]
    omitted: int
    failures: int
    successes: int
    failure_rate: float
    high_failure_rate: bool
    error_types: list[ErrorTypeRecord]


class Lessons(Calls[Mode]):
    """`h.lessons`: errors and their fixes. An `error` is a tool's raw output, up to 8 MiB."""

    @rpc(pb.RecordFailureRequest, returns="lesson")
    def record_failure(
        self,
        error: str,
        attempted_fix: str | None = None,
        *,
        error_type: str | None = None,
        context: Mapping[str, Any] | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Lesson:
        """Record that an error occurred, and any fix that did not help. Return its lesson."""

    @rpc(pb.RecordSuccessRequest, returns="lesson")
    def record_success(
        self,
        error: str,
        fix: str,
        *,
        error_type: str | None = None,
        context: Mapping[str, Any] | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Lesson:
        """Record that a fix made an error go away, and return the error's lesson."""

    @rpc(pb.SuggestRequest, returns="suggestions")
    def suggest(self, error: str, limit: int = 10) -> builtins.list[Suggestion]:
        """Return fixes for this error, most successful first, and then those for similar ones."""

    @rpc(pb.ReflectRequest)
    def reflect(self, limit: int = 100) -> Reflection:
        """Summarize what keeps failing, and what has worked for each type of error."""

    @rpc(pb.GetLessonRequest, returns="lesson")
    def get(self, id: str | None = None, *, error: str | None = None) -> Lesson | None:
        """Return the lesson with this id, or the one for this error, or None."""

    @rpc_listing(pb.ListLessonsRequest, returns="lessons")
    def list(self, *, error_type: str | None = None) -> Iterator[Lesson]:
        """Iterate over all lessons, or those for one type of error, most frequent first."""

    @call
    def delete(
        self, id: str, *, fix: str | None = None, request_id: str | None = None
    ) -> Steps[bool]:
        """Delete a lesson from the disk, or only its `fix`, and return whether that existed."""
        if fix == "":
            raise InvalidArgument("fix is empty. Leave it out to delete the lesson.", "BAD_VALUE")
        request = build(pb.DeleteLessonRequest, id=id, fix=fix, request_id=request_id)
        return (yield from send(request, pb.DeleteLessonResponse)).existed

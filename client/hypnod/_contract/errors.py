"""The errors of the API. The daemon raises them and the client raises them again."""

from __future__ import annotations

from typing import ClassVar

DOMAIN = "hypnod"


class Error(Exception):
    """The base of everything hypnod raises. The message names the cause and the fix.

    Attributes:
        reason: A stable name for the cause, such as ``VERSION_MISMATCH``, to branch on.
        details: Figures that go with the reason, such as the current version.
        may_have_applied: The write may have happened. Repeat it with `request_id` to be sure.
        request_id: The id that the write was sent with.
        completed: Of a list that was split into batches, how many items were written.
    """

    code: ClassVar[str] = "INTERNAL"

    def __init__(self, message: str, reason: str = "", **details: object) -> None:
        super().__init__(message)
        self.reason = reason or self.code
        self.details = {name: str(value) for name, value in details.items()}
        self.may_have_applied = False
        self.request_id: str | None = None
        self.completed = 0

    def extend(self, sentence: str) -> None:
        self.args = (f"{self} {sentence}",)


class InvalidArgument(Error):
    """The request is wrong, or past a size limit. Sending it again will not help."""

    code = "INVALID_ARGUMENT"


class NotFound(Error):
    code = "NOT_FOUND"


class Conflict(Error):
    """Another write came first, or a request id was used for other content."""

    code = "ABORTED"


class FailedPrecondition(Error):
    """The request is sound, but not in the present state."""

    code = "FAILED_PRECONDITION"


class ResourceExhausted(Error):
    """The disk or the write queue is full."""

    code = "RESOURCE_EXHAUSTED"


class Unavailable(Error):
    """No daemon answers."""

    code = "UNAVAILABLE"


class DeadlineExceeded(Error):
    code = "DEADLINE_EXCEEDED"


BY_CODE: dict[str, type[Error]] = {error.code: error for error in Error.__subclasses__()}

# gRPC's clients refuse trailers over 8 KiB, and a message travels in them twice, escaped.
_MESSAGE_BYTES = 1200


def message_of(error: Error) -> str:
    """As much of an error's message as the daemon sends."""
    return str(error).encode(errors="replace")[:_MESSAGE_BYTES].decode(errors="ignore")


def received(code: str, message: str, reason: str, details: dict[str, str]) -> Error:
    """The error that the daemon raised, from the parts that it sent."""
    error = BY_CODE.get(code, Error)(message, reason)
    error.may_have_applied = details.pop("may_have_applied", "") == "True"
    error.details = details
    return error

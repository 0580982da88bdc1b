"""Turns a request's fields into what is stored: times, JSON, and text that has been redacted."""

from __future__ import annotations

import asyncio
import json
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from google.protobuf.timestamp_pb2 import Timestamp

from hypnod._contract import limits
from hypnod._contract.errors import Conflict, Error, InvalidArgument
from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.clock import SECOND

T = TypeVar("T")
U = TypeVar("U")

# Up to here, preparing a request takes less time than handing it to a thread.
_INLINE_BYTES = 4 * limits.KIB


@dataclass(frozen=True)
class PrivacySettings:
    redact_secrets: bool = True


class Intake:
    def __init__(self, settings: PrivacySettings) -> None:
        self._settings = settings

    def redactor(self) -> Redactor:
        return Redactor(secrets=self._settings.redact_secrets)


async def prepare(size: int, work: Callable[[], T]) -> T:
    """Work on `size` bytes of text; if that is a lot, off the event loop."""
    return work() if size <= _INLINE_BYTES else await asyncio.to_thread(work)


def each(items: Collection[T], work: Callable[[T], U]) -> list[U]:
    """Work through a batch, so that an error says which item caused it."""
    results: list[U] = []
    try:
        for item in items:
            results.append(work(item))
    except Error as error:
        if len(items) > 1:
            error.extend(f"That is item {len(results)} of the batch, none of which was written.")
        raise
    return results


def time_of(message: Any, field: str) -> int | None:
    """A Timestamp or Duration in microseconds, or None if it is unset."""
    if not message.HasField(field):
        return None
    value = getattr(message, field)
    return int(value.seconds * SECOND + value.nanos // 1000)


def stamp(time: int | None) -> Timestamp | None:
    if time is None:
        return None
    return Timestamp(seconds=time // SECOND, nanos=time % SECOND * 1000)


def optional(message: Any, field: str, default: Any = None) -> Any:
    return getattr(message, field) if message.HasField(field) else default


def limit_of(request: Any, default: int, most: int = limits.BATCH_ITEMS) -> int:
    limits.require_within("limit", request.limit, most, "results")
    return int(request.limit or default)


def require_version(what: str, current: int, expected: int | None) -> None:
    """Compare-and-swap. Version zero is "absent"."""
    if expected is not None and expected != current:
        found = f"is at version {current}" if current else "does not exist"
        raise Conflict(
            f"{what} {found}, but if_version is {expected}. Read it again and retry.",
            "VERSION_MISMATCH",
            version=current,
        )


def metadata_of(message: Any, redactor: Redactor, field: str = "metadata") -> str:
    """A JSON object as it is stored: redacted, in one spelling, and '' if there is none."""
    metadata = redactor.value(parse_object(field, getattr(message, f"{field}_json")))
    return to_json(metadata) if metadata else ""


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def parse_object(what: str, text: str) -> dict[str, Any]:
    value = parse_json(what, text) if text else {}
    if not isinstance(value, dict):
        raise InvalidArgument(f'{what} must be a JSON object, such as {{"a": 1}}.', "BAD_VALUE")
    return value


def parse_json(what: str, text: str, depth: int = limits.JSON_DEPTH) -> Any:
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise _too_deep(what, depth) from None
    except ValueError as error:
        raise InvalidArgument(f"{what} is not valid JSON: {error}.", "BAD_VALUE") from None
    level = [value]
    for _ in range(depth + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return value
        level = [
            item
            for container in containers
            for item in (container.values() if isinstance(container, dict) else container)
        ]
    raise _too_deep(what, depth)


def _too_deep(what: str, depth: int) -> InvalidArgument:
    return InvalidArgument(
        f"{what} is nested too deeply; the limit is {depth} levels.", "LIMIT_EXCEEDED"
    )


def _finite(spelling: str) -> float:
    if not math.isfinite(number := float(spelling)):
        raise ValueError(f"{spelling} is not a finite number")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)

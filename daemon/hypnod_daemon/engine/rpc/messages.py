"""Helpers for reading a request's fields and filling a reply's."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from google.protobuf.timestamp_pb2 import Timestamp

from hypnod._contract import limits
from hypnod._contract.errors import Conflict, Error
from hypnod_daemon.engine.clock import SECOND

T = TypeVar("T")
U = TypeVar("U")

# Up to here, preparing a request takes less time than handing it to a thread.
_INLINE_BYTES = 4 * limits.KIB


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

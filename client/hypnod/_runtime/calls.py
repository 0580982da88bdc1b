"""Lets each call be written once, for both `Client` and `AsyncClient`.

A call does no I/O. It is a generator that yields requests and is sent their replies; a transport
runs it, blocking or awaiting. To a type checker, the decorators give `T` on a client whose mode is
`Sync`, and an awaitable or async iterator of `T` on one whose mode is `Async`.
"""

from __future__ import annotations

import functools
import os
from collections.abc import (
    AsyncGenerator,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, overload

from google.protobuf.message import Message

from hypnod._contract import limits
from hypnod._contract.errors import Error, InvalidArgument

if TYPE_CHECKING:
    from hypnod._runtime.project import Project
    from hypnod._runtime.transport import Transport

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
M = TypeVar("M", bound=Message)


class Sync:
    """The mode of `Client`."""


class Async:
    """The mode of `AsyncClient`."""


Mode = TypeVar("Mode", Sync, Async)

Steps = Generator[Any, Any, T]


@dataclass(frozen=True)
class Scope:
    """Who calls, where, and over what."""

    transport: Transport
    project: Project
    agent: str


@dataclass(frozen=True)
class Feed(Generic[T_co]):
    """A paged listing or a stream: its first request, and the items of each reply."""

    request: Any
    items: Callable[[Any], Iterable[T_co]]


class Calls(Generic[Mode]):
    """A group of calls, such as `h.data`."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope


def new_request_id() -> str:
    return os.urandom(16).hex()


def listed(items: Iterable[T]) -> list[T]:
    """A string is an iterable too, and deleting its letters is never what was meant."""
    if isinstance(items, str | bytes):
        raise InvalidArgument("Expected a list, not a single string.", "BAD_VALUE")
    return list(items)


def arguments_of(item: Mapping[str, Any]) -> Mapping[str, Any]:
    """One item of a batch."""
    if not isinstance(item, Mapping):
        raise InvalidArgument(
            f"Each item must be a dict of arguments, not a {type(item).__name__}.",
            "BAD_VALUE",
        )
    return item


def send(request: Message, reply_type: type[M]) -> Steps[M]:
    """One RPC. The reply's type is there for the type checker."""
    reply: M = yield request
    return reply


def in_batches(
    items: Sequence[M | str],
    request_id: str | None,
    write: Callable[[Sequence[Any], str | None], Steps[list[T]]],
) -> Steps[list[T]]:
    """Write a list of any length, as batches within the limits, each all or nothing."""
    results: list[T] = []
    request_id = (
        request_id or new_request_id()
    )  # One id, with which the whole list can be repeated.
    for batch in _batches(items):
        batch_id = f"{request_id}/{len(results)}" if results else request_id
        try:
            results += yield from write(batch, batch_id)
        except Error as error:
            error.completed, error.request_id = len(results), request_id
            if results:
                error.extend(f"The first {len(results):,} of {len(items):,} items were written.")
            raise
    return results


def _batches(items: Sequence[M | str]) -> Iterator[Sequence[M | str]]:
    room = limits.REQUEST_BYTES - 16 * limits.KIB  # The rest is for names and framing.
    start = used = 0
    for position, item in enumerate(items):
        size = item.ByteSize() if isinstance(item, Message) else 0
        if position > start and (position - start == limits.BATCH_ITEMS or used + size > room):
            yield items[start:position]
            start, used = position, 0
        used += size
    if items:
        yield items[start:]


class _Call(Protocol[P, T_co]):
    @overload
    def __get__(self, calls: Calls[Sync], owner: Any, /) -> Callable[P, T_co]: ...
    @overload
    def __get__(
        self, calls: Calls[Async], owner: Any, /
    ) -> Callable[P, Coroutine[Any, Any, T_co]]: ...


class _Iteration(Protocol[P, T_co]):
    @overload
    def __get__(
        self, calls: Calls[Sync], owner: Any, /
    ) -> Callable[P, Generator[T_co, None, None]]: ...
    @overload
    def __get__(
        self, calls: Calls[Async], owner: Any, /
    ) -> Callable[P, AsyncGenerator[T_co, None]]: ...


def call(method: Callable[Concatenate[Any, P], Steps[T]]) -> _Call[P, T]:
    return _run_by("run", method)  # type: ignore[no-any-return]


def listing(method: Callable[Concatenate[Any, P], Feed[T]]) -> _Iteration[P, T]:
    return _run_by("page", method)  # type: ignore[no-any-return]


def stream(method: Callable[Concatenate[Any, P], Feed[T]]) -> _Iteration[P, T]:
    return _run_by("follow", method)  # type: ignore[no-any-return]


def _run_by(runner: str, method: Callable[..., Any]) -> Any:
    @functools.wraps(method)
    def run(self: Calls[Any], /, *arguments: Any, **keywords: Any) -> Any:
        scope = self._scope
        return getattr(scope.transport, runner)(scope, method(self, *arguments, **keywords))

    return run

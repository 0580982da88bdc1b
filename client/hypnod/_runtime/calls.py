"""Lets each call be written once, for both `Client` and `AsyncClient`.

A call does no I/O. It is a generator that yields requests and is sent their replies; a transport
runs it, blocking or awaiting. The decorators make a blocking method of it, and `make_async` gives a
class the `async def` version of each. A type checker tells the two apart by the class's `Mode`.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import aclosing
from dataclasses import dataclass
from types import FunctionType
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    Literal,
    ParamSpec,
    Protocol,
    TypeVar,
    get_args,
    overload,
)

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
C = TypeVar("C", bound="Calls[Any]")


class Sync:
    """The mode of `Client`."""


class Async:
    """The mode of `AsyncClient`."""


Mode = TypeVar("Mode", Sync, Async)

# The body of a call: it yields requests, is sent their replies, and returns the result.
Steps = Generator[Any, Any, T]


@dataclass(frozen=True)
class Scope:
    """What every call of a client shares: its transport, its namespace and its agent's name."""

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

    _is_async = False

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    @classmethod
    def _variant_of(cls, group: type[C]) -> type[C]:
        """Return `group`, or its async subclass if this class is async."""
        return _async_subclass(group) if cls._is_async else group  # type: ignore[arg-type]


def new_request_id() -> str:
    """Return a random id, by which the daemon recognizes a repeated write."""
    return os.urandom(16).hex()


def listed(items: Iterable[T]) -> list[T]:
    """Return the items as a list. Refuse a string, whose letters are never what was meant."""
    if isinstance(items, str | bytes):
        raise InvalidArgument("Expected a list, not a single string.", "BAD_VALUE")
    return list(items)


def arguments_of(item: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return one item of a batch, after checking that it is a dict of arguments."""
    if not isinstance(item, Mapping):
        raise InvalidArgument(
            f"Each item must be a dict of arguments, not a {type(item).__name__}.",
            "BAD_VALUE",
        )
    return item


def send(request: Message, reply_type: type[M]) -> Steps[M]:
    """Send one request and return its reply. The reply's type is there for the type checker."""
    reply: M = yield request
    return reply


def in_batches(
    items: Sequence[M | str],
    request_id: str | None,
    write: Callable[[Sequence[Any], str | None], Steps[list[T]]],
) -> Steps[list[T]]:
    """Write a list of any length, as batches within the limits, each all or nothing."""
    results: list[T] = []
    # One id, with which the whole list can be repeated.
    request_id = request_id or new_request_id()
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


class Call(Protocol[P, T_co]):
    """To a type checker: a method that returns its result, or a coroutine on `AsyncClient`."""

    @overload
    def __get__(self, calls: Calls[Sync], owner: Any, /) -> Callable[P, T_co]: ...
    @overload
    def __get__(
        self, calls: Calls[Async], owner: Any, /
    ) -> Callable[P, Coroutine[Any, Any, T_co]]: ...


class Listing(Protocol[P, T_co]):
    """To a type checker: a method that returns an iterator, or an async one on `AsyncClient`."""

    @overload
    def __get__(
        self, calls: Calls[Sync], owner: Any, /
    ) -> Callable[P, Generator[T_co, None, None]]: ...
    @overload
    def __get__(
        self, calls: Calls[Async], owner: Any, /
    ) -> Callable[P, AsyncGenerator[T_co, None]]: ...


def call(method: Callable[Concatenate[Any, P], Steps[T]]) -> Call[P, T]:
    """Declare a call with a body of its own. `rpc` declares one that only forwards arguments."""
    return publish(method, method, "run")  # type: ignore[no-any-return]


def listing(method: Callable[Concatenate[Any, P], Feed[T]]) -> Listing[P, T]:
    """Declare a listing, whose pages are fetched as the caller iterates."""
    return publish(method, method, "page")  # type: ignore[no-any-return]


def stream(method: Callable[Concatenate[Any, P], Feed[T]]) -> Listing[P, T]:
    """Declare a watch, which resumes from its last revision after a restart of the daemon."""
    return publish(method, method, "follow")  # type: ignore[no-any-return]


def publish(method: Any, body: Callable[..., Any], runner: Literal["run", "page", "follow"]) -> Any:
    """Make the blocking method that hands `body` to the transport's method named `runner`.

    It has the name, docstring and arguments of `method`, and keeps its async version in
    `_async_version`, for `make_async`.
    """

    def blocking(self: Calls[Any], /, *arguments: Any, **keywords: Any) -> Any:
        scope = self._scope
        return getattr(scope.transport, runner)(scope, body(self, *arguments, **keywords))

    async def awaited(self: Calls[Any], /, *arguments: Any, **keywords: Any) -> Any:
        return await blocking(self, *arguments, **keywords)

    async def iterated(self: Calls[Any], /, *arguments: Any, **keywords: Any) -> AsyncIterator[Any]:
        async with aclosing(blocking(self, *arguments, **keywords)) as items:
            async for item in items:
                yield item

    def async_version() -> Any:
        if runner == "run":
            return _describe(awaited, method, result)
        return _describe(iterated, method, AsyncIterator[get_args(result)])  # type: ignore[misc]

    result: Any
    if runner == "run":
        result = re.sub(r"^Steps\[(.*)\]$", r"\1", method.__annotations__["return"])
        result = result.replace("builtins.", "")
    else:
        result = Iterator[get_args(result_type(method))]  # type: ignore[misc]
    blocking._async_version = async_version  # type: ignore[attr-defined]
    return _describe(blocking, method, result)


def result_type(method: Any) -> Any:
    """Evaluate a method's return annotation, and none of its others."""
    return eval(method.__annotations__["return"], method.__globals__)


def _describe(wrapper: Any, method: Any, result: Any) -> Any:
    """Make `inspect` and `typing` see `wrapper` as `method` with the return type `result`."""
    model = FunctionType(
        method.__code__, method.__globals__, None, method.__defaults__, method.__closure__
    )
    model.__kwdefaults__ = method.__kwdefaults__
    functools.update_wrapper(wrapper, method)
    wrapper.__annotations__ = model.__annotations__ = method.__annotations__ | {"return": result}
    wrapper.__wrapped__ = model
    return wrapper


def make_async(group: type[C]) -> type[C]:
    """Override each call that a class inherits with its `async def` version."""
    group._is_async = True
    for base in reversed(group.__mro__[1:]):
        for name, member in vars(base).items():
            if isinstance(member, FunctionType) and hasattr(member, "_async_version"):
                setattr(group, name, member._async_version())
    return group


@functools.cache
def _async_subclass(group: type[Any]) -> Any:
    body = {"__doc__": group.__doc__, "__module__": group.__module__}
    return make_async(type(f"Async{group.__name__}", (group,), body))

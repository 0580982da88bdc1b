"""Decorators for calls that only forward their arguments, and so need no body.

The method's arguments become the request's fields of the same names, and its return annotation
says how to read the reply::

    @rpc(pb.MergeBranchRequest, returns="branch")
    def merge(self, name: str, *, request_id: str | None = None) -> Branch:
        '''Archive a branch.'''
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from types import NoneType, UnionType
from typing import Any, Concatenate, Protocol, get_args, get_origin

from google.protobuf.message import Message

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Call, Feed, Listing, P, Steps, T, publish, result_type


class CallDecorator(Protocol):
    """Turns a method without a body into a call."""

    def __call__(self, method: Callable[Concatenate[Any, P], T], /) -> Call[P, T]: ...


class ListingDecorator(Protocol):
    """Turns a method without a body into a listing."""

    def __call__(self, method: Callable[Concatenate[Any, P], Iterator[T]], /) -> Listing[P, T]: ...


def rpc(request_type: type[Message], returns: str | None = None, **fixed: Any) -> CallDecorator:
    """Declare a call that sends one request.

    Args:
        request_type: The request, which has a field for each of the method's arguments.
        returns: The reply's field that holds the result. By default the result is the whole reply.
            If the method returns `X | None`, an unset field gives None.
        fixed: Fields of the request that always have the same value.
    """

    def decorate(method: Any) -> Any:
        bind = argument_binder(method)
        reader = functools.cache(lambda: _reader(result_type(method), returns))

        def steps(*arguments: Any, **keywords: Any) -> Steps[Any]:
            return reader()((yield build(request_type, **bind(*arguments, **keywords), **fixed)))

        return publish(method, steps, "run")

    return decorate


def rpc_listing(request_type: type[Message], returns: str, **fixed: Any) -> ListingDecorator:
    """Declare a paged listing, as `rpc` does a call. `returns` is the field with a page's items."""

    def decorate(method: Any) -> Any:
        bind = argument_binder(method)
        reader = functools.cache(lambda: _reader(get_args(result_type(method))[0]))

        def feed(*arguments: Any, **keywords: Any) -> Feed[Any]:
            request = build(request_type, **bind(*arguments, **keywords), **fixed)
            return Feed(request, lambda page: map(reader(), getattr(page, returns)))

        return publish(method, feed, "page")

    return decorate


def argument_binder(method: Callable[..., Any]) -> Callable[..., dict[str, Any]]:
    """Return a function that maps the arguments of a body-less method to their names."""
    _, *parameters = inspect.signature(method).parameters.values()
    names = [each.name for each in parameters]
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}

    def bind(self: Any, /, *arguments: Any, **keywords: Any) -> dict[str, Any]:
        # Raises Python's own TypeError for wrong arguments, and is faster than Signature.bind.
        method(self, *arguments, **keywords)
        return defaults | dict(zip(names, arguments, strict=False)) | keywords

    return bind


def _reader(hint: Any, field: str | None = None) -> Callable[[Any], Any]:
    """Return a function that converts a message, or one field of it, to the type `hint`."""
    if hint in (None, NoneType):
        return lambda reply: None
    if field and isinstance(hint, UnionType):
        present = _reader(get_args(hint)[0], field)
        return lambda reply: present(reply) if reply.HasField(field) else None
    if field:
        convert = _reader(hint)
        return lambda reply: convert(getattr(reply, field))
    if get_origin(hint) is list:
        each = _reader(get_args(hint)[0])
        return lambda items: [each(item) for item in items]
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return functools.partial(read, hint)
    return lambda value: value

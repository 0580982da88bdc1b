"""Lenses turn values into a datum's bytes and back. The daemon only ever sees the bytes."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable
from datetime import datetime
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Generic, TypeVar, Union, get_args, get_origin, get_type_hints

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Lens(Generic[T]):
    """A named pair of functions that turn a value into a datum's bytes and back."""

    name: str
    encode: Callable[[T], bytes]
    decode: Callable[[bytes], T]


def _to_json(value: Any) -> bytes:
    return json.dumps(value, allow_nan=False, default=_plain).encode()


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Enum):
        return value.value
    raise TypeError(f"a {type(value).__name__} has no JSON form")


TEXT: Lens[str] = Lens("text", str.encode, bytes.decode)
JSON: Lens[Any] = Lens("JSON", _to_json, json.loads)


def dataclass(record_type: type[T]) -> Lens[T]:
    """JSON for a dataclass, whose fields may hold further ones, datetimes, enums and containers."""
    return Lens(record_type.__name__, _to_json, lambda raw: _revive(record_type, json.loads(raw)))


def _revive(hint: Any, value: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if value is None:
        return None
    if origin in (Union, UnionType):
        choices = [choice for choice in arguments if choice is not NoneType]
        return _revive(choices[0], value) if len(choices) == 1 else value
    if origin is tuple and arguments[-1] is not ...:
        return tuple(_revive(*pair) for pair in zip(arguments, value, strict=True))
    if origin in (list, tuple):
        return origin(_revive(arguments[0], item) for item in value)
    if origin is dict:
        key = int if arguments[0] is int else str
        return {key(name): _revive(arguments[1], item) for name, item in value.items()}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        hints = get_type_hints(hint)
        return hint(**{name: _revive(hints.get(name), item) for name, item in dict(value).items()})
    if hint is datetime:
        return datetime.fromisoformat(value)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return hint(value)
    return value

"""Converts between plain Python values and protobuf messages."""

from __future__ import annotations

import dataclasses
import json
import sys
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.fields import FREE_TEXT, declared, is_repeated
from hypnod._contract.text import clean

T = TypeVar("T")
M = TypeVar("M", bound=Message)

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@cache
def route(request_type: Any) -> tuple[str, Any, bool]:
    """Each RPC has its own request type, which gives its path, reply and whether it streams."""
    (service,) = request_type.DESCRIPTOR.file.services_by_name.values()
    method = service.methods_by_name[request_type.__name__.removesuffix("Request")]
    reply_type = getattr(sys.modules[request_type.__module__], method.output_type.name)
    streams = method.name.startswith("Watch")
    return f"/{service.full_name}/{method.name}", reply_type, streams


def build(message_type: type[M], /, **arguments: Any) -> M:
    """Make a message from a call's arguments. None is unset, and `x` goes to `x_json` as JSON."""
    message = message_type()
    encoders = _encoders(message.DESCRIPTOR)
    for name, value in arguments.items():
        if name not in encoders:
            raise InvalidArgument(f"{name!r} is not an argument of this call.", "UNKNOWN_FIELD")
        if value is not None:
            try:
                encoders[name](message, value)
            except (TypeError, ValueError, OverflowError, RecursionError) as error:
                raise InvalidArgument(
                    f"{name} cannot be this {type(value).__name__}: {str(error)[:200]}.",
                    "BAD_VALUE",
                ) from None
    return message


@cache
def _encoders(descriptor: Any) -> dict[str, Callable[[Any, Any], None]]:
    return {field.name.removesuffix("_json"): _encoder(field) for field in descriptor.fields}


def _encoder(field: FieldDescriptor) -> Callable[[Any, Any], None]:
    name = field.name
    # Names are refused when UTF-8 cannot carry them, since mending one would change what it names.
    is_text = declared(field).holds in FREE_TEXT
    spell: Callable[[Any], str] | None = (
        _to_json if name.endswith("_json") else clean if is_text else None
    )
    if spell and is_repeated(field):
        return lambda message, value: getattr(message, name).extend(map(spell, _to_list(value)))
    if spell:
        return lambda message, value: setattr(message, name, spell(value))
    if is_repeated(field):
        return lambda message, value: getattr(message, name).extend(_to_list(value))
    if field.message_type is not None:
        converters: dict[str, Callable[[Any], Any]] = {
            "Timestamp": _to_timestamp,
            "Duration": _to_duration,
        }
        convert = converters.get(field.message_type.name, lambda value: value)
        return lambda message, value: getattr(message, name).CopyFrom(convert(value))
    return lambda message, value: setattr(message, name, value)


def _to_json(value: Any) -> str:
    text = json.dumps(
        value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_from_numpy
    )
    # Half an emoji travels as its escape, so that a payload comes back exactly as given.
    return text.encode(errors="backslashreplace").decode()


def _from_numpy(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"JSON has no {type(value).__name__}")


def _to_list(value: Any) -> Any:
    if isinstance(value, str):
        return [value]  # tags="ops" means one tag, not three letters.
    return value.tolist() if hasattr(value, "tolist") else value


def _to_timestamp(moment: datetime) -> Timestamp:
    if not isinstance(moment, datetime):
        raise TypeError("expected a datetime")
    since = moment.astimezone(UTC) - EPOCH
    return Timestamp(seconds=since // timedelta(seconds=1), nanos=since.microseconds * 1000)


def _to_duration(span: timedelta) -> Duration:
    if not isinstance(span, timedelta):
        raise TypeError("expected a timedelta")
    duration = Duration()
    duration.FromTimedelta(span)
    return duration


def read(record_type: type[T], message: Message, /, **overrides: Any) -> T:
    """Fill a dataclass from the fields of the same names. Unset ones are None, where allowed."""
    values = {
        name: decode(message)
        for name, decode in _decoders(record_type, type(message))  # type: ignore[arg-type]
        if name not in overrides
    }
    return record_type(**values, **overrides)


@cache
def _decoders(record_type: Any, message_type: Any) -> list[tuple[str, Callable[[Any], Any]]]:
    hints = get_type_hints(record_type)
    fields = message_type.DESCRIPTOR.fields_by_name
    return [
        (name, _decoder(fields.get(name) or fields[f"{name}_json"], hints[name]))
        for name in (field.name for field in dataclasses.fields(record_type))
    ]


def _decoder(field: Any, hint: Any) -> Callable[[Any], Any]:
    name = field.name
    optional = isinstance(hint, UnionType) and NoneType in get_args(hint)
    hint = get_args(hint)[0] if optional else hint
    container = get_origin(hint)
    if name.endswith("_json"):
        absent = dict if container is dict else NoneType
        return lambda message: json.loads(raw) if (raw := getattr(message, name)) else absent()
    if container is dict:
        return lambda message: dict(sorted(getattr(message, name).items()))
    if container is list:
        each = _converter(field, get_args(hint)[0])
        return lambda message: [each(item) for item in getattr(message, name)]
    convert = _converter(field, hint)
    if optional and field.has_presence:
        return lambda message: convert(getattr(message, name)) if message.HasField(name) else None
    if optional:
        return lambda message: getattr(message, name) or None
    return lambda message: convert(getattr(message, name))


def _converter(field: Any, hint: Any) -> Callable[[Any], Any]:
    if hint is datetime:
        return lambda stamp: EPOCH + timedelta(0, stamp.seconds, stamp.nanos // 1000)
    if hint is timedelta:
        return Duration.ToTimedelta
    if dataclasses.is_dataclass(hint):
        return lambda message: read(hint, message)  # type: ignore[arg-type]
    if isinstance(hint, type) and issubclass(hint, StrEnum):
        members: Mapping[Any, Any] = {member.value: member for member in hint}
        if field.enum_type is not None:
            members = {
                value.number: members.get(value.name.partition("_")[2].lower())
                for value in field.enum_type.values
            }
        # A newer daemon may know more members than this client.
        return lambda value: members.get(value) or str(value)
    return lambda value: value

"""Checks a request against what the proto files declare of its fields."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

from google.protobuf.message import Message

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.fields import NAMES, declared
from hypnod._contract.limits import require_within
from hypnod._contract.namespaces import DEFAULT_NAMESPACE

Check = Callable[[str, Any], None]

_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")

# A day inside what Python's datetime can hold, so that any time zone can show it.
EARLIEST, LATEST = -62_135_510_400, 253_402_214_400
_LONGEST = 1000 * 365 * 86_400


def validate(request: Any) -> None:
    """Raise unless a request is within its limits. An empty namespace becomes the default."""
    _check_message("", request)
    if "namespace" in request.DESCRIPTOR.fields_by_name and not request.namespace:
        request.namespace = DEFAULT_NAMESPACE


def require_among(field: str, value: str, choices: Collection[str]) -> None:
    """Raise unless a value is one of the choices. An empty one stands for the default."""
    if value and value not in choices:
        raise InvalidArgument(f"{field} must be one of {', '.join(choices)}.", "BAD_VALUE")


def is_name(value: object) -> bool:
    return (
        type(value) is str
        and not _CONTROL.search(value)
        and len(value.encode()) <= limits.NAME_BYTES
    )


def _check_message(path: str, message: Any) -> None:
    prefix = f"{path}." if path else ""
    for name in _required(message.DESCRIPTOR):
        value = getattr(message, name)
        is_set = message.HasField(name) if isinstance(value, Message) else bool(value)
        if not is_set or (isinstance(value, str) and value.isspace()):
            raise InvalidArgument(
                f"{prefix}{name.removesuffix('_json')} is empty.", "MISSING_FIELD"
            )
    for descriptor, value in message.ListFields():
        _check_for(descriptor)(prefix + descriptor.name, value)


@cache
def _required(descriptor: Any) -> list[str]:
    return [each.name for each in descriptor.fields if declared(each).is_required]


@cache
def _check_for(descriptor: Any) -> Check:
    field, check = declared(descriptor), _check_for_one(descriptor)
    if not field.is_repeated:
        return check

    def check_each(path: str, values: Any) -> None:
        is_vector = descriptor.type == descriptor.TYPE_FLOAT  # The model checks its numbers.
        require_within(path, len(values), field.max_items, "numbers" if is_vector else "items")
        for position, value in enumerate(() if is_vector else values):
            check(f"{path}[{position}]", value)

    return check_each


def _check_for_one(descriptor: Any) -> Check:
    field = declared(descriptor)
    if descriptor.message_type is not None:
        known = {"Timestamp": _check_timestamp, "Duration": _check_duration}
        return known.get(descriptor.message_type.name, _check_message)
    if field.holds is None:
        return _check_finite if field.is_signed else _check_number
    if field.holds in NAMES:
        return _check_name
    return lambda path, value: require_within(
        path.removesuffix("_json"),
        len(value.encode() if isinstance(value, str) else value),
        field.max_bytes,
    )


def _check_name(path: str, name: str) -> None:
    require_within(path, len(name.encode()), limits.NAME_BYTES)
    if _CONTROL.search(name):
        raise InvalidArgument(f"{path} holds a control character; names cannot.", "BAD_VALUE")


def _check_number(path: str, number: float) -> None:
    if not 0 <= number < math.inf:
        raise InvalidArgument(f"{path} is {number}; it must be zero or more.", "BAD_VALUE")


def _check_finite(path: str, number: float) -> None:
    if not math.isfinite(number):
        raise InvalidArgument(f"{path} is {number}; it must be a finite number.", "BAD_VALUE")


def _check_timestamp(path: str, stamp: Any) -> None:
    if not (EARLIEST <= stamp.seconds <= LATEST and 0 <= stamp.nanos < 10**9):
        raise InvalidArgument(f"{path} must lie between 0001-01-02 and 9999-12-31.", "BAD_VALUE")


def _check_duration(path: str, span: Any) -> None:
    if not 0 < span.seconds + span.nanos / 1e9 <= _LONGEST:
        raise InvalidArgument(f"{path} must be above zero and at most 1,000 years.", "BAD_VALUE")

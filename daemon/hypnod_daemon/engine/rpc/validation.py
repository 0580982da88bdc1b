"""The limits that hold for every request, chosen by each field's type and name.

A string is a name, of at most 512 bytes, unless `limits` lists it as free text. So a new field has
a limit before anyone has thought about it.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.limits import require_within
from hypnod._contract.namespaces import DEFAULT_NAMESPACE
from hypnod._contract.wire import is_repeated

Check = Callable[[str, Any], None]

_FREE_TEXT_BYTES = limits.FREE_TEXT_BYTES | dict.fromkeys(("page_token", "path"), 4 * limits.KIB)
_MAY_BE_NEGATIVE = {"reward"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")

# A day inside what Python's datetime can hold, so that any time zone can show it.
EARLIEST, LATEST = -62_135_510_400, 253_402_214_400
_LONGEST = 1000 * 365 * 86_400


def validate(request: Any) -> None:
    _check_message("", request)
    if "namespace" in request.DESCRIPTOR.fields_by_name and not request.namespace:
        request.namespace = DEFAULT_NAMESPACE


def require(request: Any, *fields: str) -> None:
    for field in fields:
        if not getattr(request, field):
            raise InvalidArgument(f"{field.removesuffix('_json')} is empty.", "MISSING_FIELD")


def require_among(field: str, value: str, choices: Collection[str]) -> None:
    """Empty passes: it stands for the default."""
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
    for field, value in message.ListFields():
        _check_for(field)(prefix + field.name, value)


@cache
def _check_for(field: Any) -> Check:
    if field.name == "vector":
        return lambda path, values: require_within(
            path, len(values), limits.VECTOR_DIMENSIONS, "numbers"
        )
    check = _check_for_one(field)
    if not is_repeated(field):
        return check

    def check_each(path: str, values: Any) -> None:
        require_within(path, len(values), limits.BATCH_ITEMS, "items")
        for position, value in enumerate(values):
            check(f"{path}[{position}]", value)

    return check_each


def _check_for_one(field: Any) -> Check:
    if field.message_type is not None:
        known = {"Timestamp": _check_timestamp, "Duration": _check_duration}
        return known.get(field.message_type.name, _check_message)
    if field.type == field.TYPE_BYTES:
        most = limits.LINES_BYTES if field.name == "lines" else limits.DATUM_BYTES
        return lambda path, value: require_within(path, len(value), most)
    if field.type != field.TYPE_STRING:
        return _check_finite if field.name in _MAY_BE_NEGATIVE else _check_number
    limit = limits.JSON_BYTES if field.name.endswith("_json") else _FREE_TEXT_BYTES.get(field.name)
    if field.full_name == "hypnod.v1.SessionMessage.payload_json":
        limit = limits.PAYLOAD_BYTES
    if limit is None:
        return _check_name
    return lambda path, value: require_within(
        path.removesuffix("_json"), len(value.encode()), limit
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

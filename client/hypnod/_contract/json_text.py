"""Reads and writes the JSON that travels as text in fields named `*_json`."""

from __future__ import annotations

import json
import math
from typing import Any

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument


def to_json(value: Any) -> str:
    """A value in the one spelling in which JSON is stored and compared."""
    return _ENCODER.encode(value)


def parse_object(what: str, text: str) -> dict[str, Any]:
    """Like `parse_json`, for an object. Empty text is an empty one."""
    value = parse_json(what, text) if text else {}
    if not isinstance(value, dict):
        raise InvalidArgument(f'{what} must be a JSON object, such as {{"a": 1}}.', "BAD_VALUE")
    return value


def parse_json(what: str, text: str, depth: int = limits.JSON_DEPTH) -> Any:
    """Parse JSON of bounded depth and with finite numbers. An error calls it `what`."""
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


_ENCODER = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))
_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)

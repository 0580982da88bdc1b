"""The types of field that records have: how each is checked coming in, and shown going out."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Collection, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from hypnod._contract import limits
from hypnod._contract.errors import Error, InvalidArgument
from hypnod._contract.json_text import parse_json, to_json
from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.clock import FOREVER, SECOND
from hypnod_daemon.engine.rpc.validation import EARLIEST, LATEST, is_name

_LARGEST = 2**53


class Missing(Enum):
    """What stands in for a field that a record leaves out, if not a plain value."""

    REQUIRED = auto()
    NOW = auto()
    REVISION = auto()


class Field(NamedTuple):
    """How one field of a record is checked on import and shown on export."""

    # From JSON to the column. Raises ValueError, saying what it should have been.
    load: Callable[[Any, Redactor], Any]
    default: Any = Missing.REQUIRED
    dump: Callable[[Any], Any] | None = None

    def otherwise(self, default: Any) -> Field:
        """The default is the column's value, not JSON."""
        return self._replace(default=default)

    @property
    def required(self) -> Field:
        return self.otherwise(Missing.REQUIRED)

    @property
    def optional(self) -> Field:
        return self.otherwise(None)


def _checked(is_sound: Callable[[Any], object], wanted: str) -> Callable[[Any, Redactor], Any]:
    def load(value: Any, _: Redactor) -> Any:
        if not is_sound(value):
            raise ValueError(wanted)
        return value

    return load


def _text(value: Any, redactor: Redactor) -> str:
    # Redaction and the parts of an observation can leave a stored text a little over the limit.
    if type(value) is not str or len(value.encode(errors="replace")) > 2 * limits.TEXT_BYTES:
        raise ValueError("text of at most 1 MiB")
    return redactor.text(value)


def _as_given(value: Any, _: Redactor) -> str:
    if type(value) is not str or len(value.encode()) > limits.PAYLOAD_BYTES:
        raise ValueError("JSON written as a string, of at most 16 MiB")
    if value:
        parse_json("it", value, limits.PAYLOAD_DEPTH)
    return value


def number(low: float, high: float, default: Any = Missing.REQUIRED) -> Field:
    def is_sound(value: Any) -> bool:
        return type(value) in (int, float) and low <= value <= high

    return Field(_checked(is_sound, f"a number from {low:g} to {high:g}"), default)


def whole(low: int, high: int, default: Any = 0) -> Field:
    def is_sound(value: Any) -> bool:
        return type(value) is int and low <= value <= high

    return Field(_checked(is_sound, f"a whole number from {low} to {high}"), default)


def choice(choices: Collection[str], default: Any = Missing.REQUIRED) -> Field:
    def load(value: Any, _: Redactor) -> str:
        if type(value) is not str or (value not in choices and value != default):
            raise ValueError(f"one of {', '.join(map(repr, choices))}")
        return value

    return Field(load, default)


def structure(
    is_sound: Callable[[Any], object],
    wanted: str,
    empty: str,
    *,
    by_field: bool = False,
    ordered: bool = False,
) -> Field:
    """JSON that is stored as text, and as `empty` if there is none."""

    def load(value: Any, redactor: Redactor) -> str:
        if not is_sound(value):
            raise ValueError(wanted)
        redacted = redactor.value(value, by_field=by_field)
        text = json.dumps(redacted, ensure_ascii=False) if ordered else to_json(redacted)
        limits.require_within("it", len(text.encode()), 4 * limits.JSON_BYTES)
        parse_json("it", text)  # For its depth.
        return text if value or not by_field else empty

    return Field(load, empty, lambda text: json.loads(text) if text else None)


def _are_texts(value: Any) -> bool:
    return type(value) is list and all(type(item) is str for item in value)


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _binary(value: Any, _: Redactor) -> bytes:
    try:
        content = base64.b64decode(value, validate=True)
    except (TypeError, ValueError):
        raise ValueError("base64") from None
    limits.require_within("it", len(content), limits.DATUM_BYTES)
    return content


NAME = Field(_checked(is_name, "a name: text of at most 512 bytes, without control characters"), "")
ID = Field(_checked(lambda value: value and is_name(value), "a name that is not empty"))
TEXT = Field(_text, "")
PAYLOAD = Field(_as_given, "")
FLAG = Field(_checked(lambda value: type(value) is bool, "true or false"), False, bool)
COUNT = whole(0, _LARGEST)
REAL = number(-1e300, 1e300, 0.0)
SHARE = number(0, 1)
# Microseconds since the epoch.
TIME = whole(EARLIEST * SECOND, LATEST * SECOND, Missing.NOW)
END = TIME._replace(default=FOREVER, dump=lambda time: None if time == FOREVER else time)
REVISION = whole(1, _LARGEST, Missing.REVISION)
# Active days ago. A namespace's own count of them is where they are stored from.
DAYS_AGO = whole(-(2**30), 2**30)
BYTES = Field(_binary, b"", to_base64)
METADATA = structure(lambda value: type(value) is dict, "an object", "", by_field=True)
OBJECT = structure(lambda value: type(value) is dict, "an object", "{}")
TEXTS = structure(_are_texts, "a list of texts", "[]")
VALUE = structure(lambda value: True, "JSON", "")


def load_all(fields: Mapping[str, Field], record: Any, redactor: Redactor) -> dict[str, Any]:
    """The columns for a record's fields. Null counts as left out."""
    if type(record) is not dict:
        raise InvalidArgument("A record must be a JSON object.", "BAD_VALUE")
    if unknown := record.keys() - fields.keys():
        raise InvalidArgument(
            f"This hypnod knows no field {min(unknown)[:50]!r} here.", "UNKNOWN_FIELD"
        )
    row = {}
    for name, (load, default, _) in fields.items():
        if (value := record.get(name)) is not None:
            try:
                row[name] = load(value, redactor)
            except Error as error:
                raise InvalidArgument(f"{name}: {error}", error.reason) from None
            except (ValueError, RecursionError) as error:
                raise InvalidArgument(f"{name} must be {error}.", "BAD_VALUE") from None
        elif default is Missing.REQUIRED:
            raise InvalidArgument(f"{name} is missing.", "MISSING_FIELD")
        else:
            row[name] = default
    return row


def dump_all(fields: Mapping[str, Field], values: Any) -> dict[str, Any]:
    """Given the columns in the order of the fields. What is empty by default is left out."""
    record = {}
    for (name, (_, default, dump)), value in zip(fields.items(), values, strict=True):
        if value is not None and not (value == default and not default):
            shown = dump(value) if dump else value
            if shown is not None:
                record[name] = shown
    return record


def children(fields: Mapping[str, Field]) -> Field:
    """A list of objects, each a row of another table."""

    def load(value: Any, redactor: Redactor) -> list[dict[str, Any]]:
        if type(value) is not list or len(value) > 10_000:
            raise ValueError("a list of at most 10,000 objects")
        return [load_all(fields, each, redactor) for each in value]

    return Field(load, ())

"""A row of a source. What an importer does not take from it is left over for the metadata."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from hypnoctl.importers import times
from hypnoctl.importers.numerals import Numeral
from hypnod._contract.decoding import decode_value
from hypnod._contract.text import clean

TEXT_FIELDS = ("text", "content", "memory")

_VECTORS = ("embedding", "embeddings", "vector")


class BadRow(Exception):
    """Raised for a row that cannot be imported, with what is wrong as its message."""


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """Normalise a field's name, so that createdAt, created_at and "Created At" are one."""
    return re.sub(r"(?<=.)[\s_-]", "", name.strip().lower())


def parsed(value: Any) -> Any:
    """Return the JSON value that a string holds, or else the value as it is."""
    try:
        return json.loads(value, parse_constant=str) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _typed(value: Any) -> Any:
    if isinstance(value, Numeral):
        return value.number
    return parsed(value) if isinstance(value, str) and value[:1] in ("{", "[") else value


class SourceRow:
    """A row whose fields are taken one by one. Of several names, the first that is set counts."""

    def __init__(
        self,
        fields: Mapping[str, Any],
        *,
        date_order: str | None = None,
        columns: Callable[[str], times.Column] | None = None,
    ) -> None:
        self.fields = fields
        self._date_order = date_order
        self._columns = columns
        self._left: dict[str, tuple[str, Any]] = {}
        for name, value in fields.items():
            if value is not None and value != "":
                key = fold(name)
                self._left[f"={name}" if key in self._left else key] = name, value

    def peek(self, *names: str) -> Any:
        return next((found[1] for name in names if (found := self._left.get(fold(name)))), None)

    def take(self, *names: str) -> Any:
        for name in names:
            if found := self._left.pop(fold(name), None):
                return found[1]
        return None

    def text(self, *names: str) -> str:
        value = self.take(*names)
        if isinstance(value, bytes):
            value = decode_value(value)
        if value is None or isinstance(value, str):
            return clean(value or "")
        return json.dumps(value, ensure_ascii=False)

    def required(self, *names: str) -> str:
        if not (text := self.text(*names)).strip():
            raise BadRow(f"It has no {' or '.join(names)}.")
        return text

    def number(self, *names: str) -> float | None:
        if (value := self.take(*names)) is None:
            return None
        try:
            if math.isfinite(number := float(value)):
                return number
        except (TypeError, ValueError, OverflowError):
            pass
        raise BadRow(f"Its {names[0]} is {str(value)[:50]!r}, which is not a number.")

    def count(self, *names: str) -> int | None:
        number = self.number(*names)
        return None if number is None else round(number)

    def share(self, *names: str, least: float = 0) -> float | None:
        number = self.number(*names)
        return None if number is None else min(max(number, least), 1)

    def time(self, *names: str, local: bool = False) -> int | None:
        if (name := next((each for each in names if fold(each) in self._left), None)) is None:
            return None
        value, column = self.take(name), self._columns(name) if self._columns else None
        try:
            return times.microseconds(value, local=local, order=self._date_order, column=column)
        except ValueError as error:
            raise BadRow(f"Its {names[0]}, {str(value)[:50]!r}, {error}.") from None

    def json(self, *names: str) -> Any:
        return parsed(self.take(*names))

    def items(self, *names: str) -> list[Any]:
        value = self.json(*names)
        return value if isinstance(value, list) else [] if value is None else [value]

    def texts(self, *names: str) -> list[str]:
        return [each if isinstance(each, str) else json.dumps(each) for each in self.items(*names)]

    def tags(self) -> list[str] | None:
        if isinstance(value := parsed(self.peek("tags")), str):
            return [tag for part in re.split("[,;]", self.text("tags")) if (tag := part.strip())]
        return self.texts("tags") if value else None

    def inner(self, *names: str) -> SourceRow:
        """Take a field that holds an object, as a row. Any other value stays where it is."""
        is_object = isinstance(parsed(self.peek(*names)), dict)
        return SourceRow(self.json(*names) if is_object else {}, date_order=self._date_order)

    def inners(self, *names: str) -> list[SourceRow]:
        return [
            SourceRow(
                each if isinstance(each, dict) else {"name": each}, date_order=self._date_order
            )
            for each in self.items(*names)
        ]

    def rest(self) -> dict[str, Any]:
        """Return the fields not yet taken, without vectors and with any metadata merged in."""
        own = self.inner("metadata", "metadata_json").fields
        left = {
            name: _typed(value) for key, (name, value) in self._left.items() if key not in _VECTORS
        }
        clashes = {f"metadata.{name}": own[name] for name in own.keys() & left.keys()}
        return {**own, **left, **clashes}

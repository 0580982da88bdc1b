"""Reads config.toml. Each part of the daemon declares its own table as a dataclass."""

from __future__ import annotations

import dataclasses
import difflib
import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.paths import read_toml

S = TypeVar("S")

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def between(low: float, high: float, *, default: S) -> S:
    """A number with a range of its own. Any other must be above zero."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def nearest(word: str, choices: Iterable[str]) -> str:
    return difflib.get_close_matches(word, list(choices), n=1, cutoff=0)[0]


class Config:
    """The contents of config.toml, handed out one table at a time."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._given = dict(_flatten(read_toml(file) if file.exists() else {}))
        self.defaults: dict[str, Any] = {}

    def section(self, table: str, defaults: S) -> S:
        """`defaults`, a dataclass, with whatever the file sets under `[table]`."""
        settings: Any = defaults
        hints = get_type_hints(type(defaults))
        changes = {}
        for field in dataclasses.fields(settings):
            key = f"{table}.{field.name}"
            self.defaults[key] = getattr(defaults, field.name)
            if key in self._given:
                value = changes[field.name] = self._given[key]
                if wanted := _unmet(value, hints[field.name], field.metadata.get("range")):
                    given = "" if field.metadata.get("secret") else f", not {value!r}"
                    raise self.error(f"{key} must be {wanted}{given}.")
                if isinstance(value, list):
                    changes[field.name] = tuple(value)
        return dataclasses.replace(settings, **changes)  # type: ignore[no-any-return]

    def refuse_unknown(self) -> None:
        """Call once every section has been asked for."""
        for key in self._given.keys() - self.defaults.keys():
            same_name = [known for known in self.defaults if known.endswith(f".{key}")]
            within = [known for known in self.defaults if known.startswith(f"{key}.")]
            guess = (within + same_name + [nearest(key, self.defaults)])[0]
            raise self.error(f"{key} is not a setting. The nearest is {guess}.")

    def error(self, problem: str) -> InvalidArgument:
        """What to raise for a setting that cannot work."""
        return InvalidArgument(f"{self._file}: {problem}", "BAD_CONFIG")


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _unmet(value: Any, hint: Any, bounds: tuple[float, float] | None) -> str | None:
    """What the value should have been, if it is not."""
    if isinstance(hint, UnionType):
        (hint,) = (choice for choice in get_args(hint) if choice is not NoneType)
    if get_origin(hint) is tuple:
        are_names = type(value) is list and all(type(each) is str and each for each in value)
        return None if are_names else 'a list of names, such as ["shop"]'
    if get_origin(hint) is Literal:
        return None if value in get_args(hint) else " or ".join(map(repr, get_args(hint)))
    if type(value) is not hint and (type(value), hint) != (int, float):
        return _TYPE_NAMES[hint]
    if hint in (int, float):
        if bounds:
            return None if bounds[0] <= value <= bounds[1] else "from {} to {}".format(*bounds)
        return None if 0 < value < math.inf else "above zero"
    return None

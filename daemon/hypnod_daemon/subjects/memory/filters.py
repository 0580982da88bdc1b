"""What a Filter means, for listing and recall alike."""

from __future__ import annotations

import json
import operator
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import parse_object, to_json
from hypnod.v1 import memory_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc.messages import time_of
from hypnod_daemon.subjects.memory.kinds import require_kind
from hypnod_daemon.subjects.memory.rows import MemoryRow, tags_of

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_OPERATORS = ("$eq", "$ne", *_ORDERINGS, "$in")


@dataclass(frozen=True)
class Attribute:
    """Something to filter on: a column of a version, or one key of its metadata."""

    column: str
    key: str | None = None

    def extract(self, stored: str) -> Hashable:
        if self.key is not None:
            return comparable(json.loads(stored).get(self.key) if stored else None)
        if self.column == "tags":
            return frozenset(tags_of(stored))
        return stored


@dataclass(frozen=True)
class OneOf:
    """A test that an index can answer by look-up."""

    values: frozenset[Hashable]

    def __call__(self, value: Hashable) -> bool:
        return value in self.values


Test = Callable[[Any], bool]


@dataclass(frozen=True)
class Filter:
    """The conditions that a listing or a recall puts on memories."""

    kinds: frozenset[str] = frozenset()
    since: int = -FOREVER
    until: int = FOREVER
    tests: tuple[tuple[Attribute, Test], ...] = ()

    @classmethod
    def parse(cls, given: pb.Filter) -> Filter:
        tests: list[tuple[Attribute, Test]] = [
            (Attribute("metadata", key), test)
            for key, condition in parse_object("where", given.where_json).items()
            for test in _tests(key, condition)
        ]
        if given.tags:
            tests.append((Attribute("tags"), frozenset(given.tags).issubset))
        for column in ("author", "session"):
            if name := getattr(given, column):
                tests.append((Attribute(column), OneOf(frozenset([name]))))
        since, until = time_of(given, "since"), time_of(given, "until")
        return cls(
            frozenset(map(require_kind, given.kinds)),
            -FOREVER if since is None else since,
            FOREVER if until is None else until,
            tuple(tests),
        )

    @property
    def exactly(self) -> dict[str, Any]:
        """The columns that must have one value, with that value."""
        return {
            attribute.column: next(iter(test.values))
            for attribute, test in self.tests
            if attribute.key is None and isinstance(test, OneOf)
        }

    def passes(self, row: MemoryRow) -> bool:
        return (
            (not self.kinds or row.kind in self.kinds)
            and any(self.since <= at < self.until for at in (row.at, row.said_at))
            and all(test(each.extract(getattr(row, each.column))) for each, test in self.tests)
        )


def comparable(value: Any) -> Hashable:
    """A JSON value that can be hashed, and where true is not 1."""
    return (to_json(value),) if isinstance(value, bool | list | dict) else value


def _tests(key: str, condition: Any) -> Iterator[Test]:
    if key.startswith("$"):
        raise _bad_where(f"{key} is not supported. Name metadata keys; all of them must match")
    if not (isinstance(condition, dict) and any(name.startswith("$") for name in condition)):
        condition = {"$eq": condition}
    for name, operand in condition.items():
        yield _test(name, operand)


def _test(name: str, operand: Any) -> Test:
    if name == "$eq":
        return OneOf(frozenset([comparable(operand)]))
    if name == "$ne":
        unwanted = comparable(operand)
        return lambda value: value != unwanted
    if name == "$in":
        if not isinstance(operand, list):
            raise _bad_where("$in takes a list")
        return OneOf(frozenset(map(comparable, operand)))
    if name not in _ORDERINGS:
        raise _bad_where(f"{name[:40]!r} is not an operator; they are {' '.join(_OPERATORS)}")
    if not isinstance(comparable(operand), str | int | float):
        raise _bad_where(f"{name} takes a number or a string")
    compare, same_type = _ORDERINGS[name], str if isinstance(operand, str) else (int, float)
    return lambda value: isinstance(value, same_type) and compare(value, operand)


def _bad_where(problem: str) -> InvalidArgument:
    return InvalidArgument(f"In where: {problem}.", "BAD_FILTER")

"""Columns for filters, built for an attribute when it is first filtered on.

A version never changes, so such a column only ever needs extending.
"""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import Self

import numpy as np

from hypnod_daemon.engine.search.array_file import Arrays, Mapped
from hypnod_daemon.engine.search.arrays import Ints, Mask, with_room
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory.filters import Attribute, OneOf, Test

_COLUMNS_KEPT = 16
_ROWS_AT_ONCE = 4096
# A guess at a dict's entry and a short key.
_BYTES_PER_VALUE = 150


class Codes:
    """Numbers distinct values in order of appearance, from `first` at zero."""

    def __init__(self, first: Hashable = "") -> None:
        self.of: dict[Hashable, int] = {first: 0}

    @property
    def nbytes(self) -> int:
        return len(self.of) * _BYTES_PER_VALUE

    def encode(self, values: Iterable[Hashable]) -> list[int]:
        codes = self.of
        return [codes.setdefault(value, len(codes)) for value in values]

    def freeze(self, used: Ints) -> Arrays:
        """The values in order. One that no slot uses any more is saved as its number."""
        is_used = np.bincount(used, minlength=len(self.of)) > 0
        values = [value if is_used[code] else code for value, code in self.of.items()]
        return {"json": np.frombuffer(json.dumps(values[1:]).encode(), np.uint8)}

    @classmethod
    def thaw(cls, saved: Mapped) -> Self:
        codes = cls()
        codes.encode(json.loads(saved["json"].tobytes()))
        return codes


class _Column:
    """One attribute's value for each slot of the index."""

    def __init__(self, attribute: Attribute) -> None:
        self._attribute = attribute
        self.size = 0
        self.slots = np.zeros(0, np.int32)
        self.codes = Codes(attribute.extract(""))

    def extend(self, view: View, documents: Ints) -> None:
        self.slots = with_room(self.slots, len(documents))
        extract = lru_cache(maxsize=_ROWS_AT_ONCE)(self._attribute.extract)
        for start in range(self.size, len(documents), _ROWS_AT_ONCE):
            batch = documents[start : start + _ROWS_AT_ONCE].tolist()
            stored = view.column(
                f"SELECT coalesce(v.{self._attribute.column}, '') FROM json_each(:ids) "
                "LEFT JOIN memory_versions v ON v.document = value",
                ids=str(batch),
            )
            self.slots[start : start + len(batch)] = self.codes.encode(map(extract, stored))
        self.size = len(documents)


class Attributes:
    """Tests slots against a filter, loading each attribute when it is first needed."""

    def __init__(self) -> None:
        # The least recently used comes first.
        self._columns: dict[Attribute, _Column] = {}

    @property
    def nbytes(self) -> int:
        return sum(each.slots.nbytes + each.codes.nbytes for each in self._columns.values())

    def cut_to(self, size: int) -> Self:
        """Forget the slots from `size` on."""
        for column in self._columns.values():
            column.size = min(column.size, size)
        return self

    def passing(self, view: View, documents: Ints, attribute: Attribute, test: Test) -> Mask:
        """Which of the index's documents pass. Each distinct value is tested once."""
        column = self._columns.pop(attribute, None) or _Column(attribute)
        self._columns[attribute] = column
        if len(self._columns) > _COLUMNS_KEPT:
            del self._columns[next(iter(self._columns))]
        column.extend(view, documents)
        codes, slots = column.codes.of, column.slots[: len(documents)]
        if isinstance(test, OneOf):
            wanted = [codes[value] for value in test.values if value in codes]
            if len(wanted) == 1:
                return np.equal(slots, wanted[0])
            passes = np.zeros(len(codes), bool)
            passes[wanted] = True
        else:
            passes = np.fromiter(map(test, codes), bool, len(codes))
        return passes.take(slots)

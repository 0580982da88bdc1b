"""Reads the rows of a plain table. Anything more particular is written in SQL."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from hypnod._contract.errors import NotFound
from hypnod_daemon.engine.store.transaction import View, only

R = TypeVar("R")


@dataclass(frozen=True)
class Table(Generic[R]):
    """A table with a `namespace` column, and a column that is unique within a namespace."""

    name: str
    # A named tuple with the table's columns, in order.
    row: Callable[..., R]
    # What one row is called in an error, such as "branch".
    noun: str
    key: str = "id"

    def select(self, view: View, condition: str, /, **values: Any) -> Iterator[R]:
        """The namespace's rows that meet a condition, which may end in ORDER BY or LIMIT."""
        sql = f"SELECT * FROM {self.name} WHERE namespace = :namespace AND {condition}"
        return (self.row(*columns) for columns in view.scan(sql, **values))

    def first(self, view: View, condition: str, /, **values: Any) -> R | None:
        """The first row that meets a condition, or None."""
        return only(self.select(view, condition, **values))

    def get(self, view: View, key: str | bytes) -> R | None:
        """The row with this key, or None."""
        return self.first(view, f"{self.key} = :key", key=key)

    def require(self, view: View, key: str) -> R:
        """The row with this key. Raises NotFound if there is none."""
        if (row := self.get(view, key)) is None:
            raise NotFound(
                f"There is no {self.noun} {key!r} in the namespace {view.namespace!r}.",
                f"NO_{self.noun.upper()}",
            )
        return row

    def after(self, view: View, key: str = "") -> Iterator[R]:
        """The rows in the order of their keys, from after this one."""
        return self.select(view, f"{self.key} > :key ORDER BY {self.key}", key=key)

"""A plain index of one corpus, for subjects that need keywords and vectors but no attributes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any, ClassVar, Self

import numpy as np

from hypnod_daemon.engine.search.arrays import Ints, Mask, positions_of, with_room
from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.search.postings import Postings
from hypnod_daemon.engine.search.vectors import Vectors
from hypnod_daemon.engine.store.transaction import View

_SELECT = (
    "SELECT id, terms, iif(model = :model, vectors, NULL) FROM documents "
    "WHERE namespace = :namespace AND corpus = :corpus"
)
_ROWS_AT_ONCE = 4096


class TextIndex:
    """The keywords and vectors of one corpus, in RAM. A subclass names the corpus."""

    corpus: ClassVar[str]

    def __init__(self, space: Space | None) -> None:
        self.space = space
        self.size = 0
        self.postings = Postings()
        self.vectors = Vectors(space.dimension, 0) if space else None
        self._documents = np.zeros(0, np.int64)
        self._lengths = np.zeros(0, np.int32)
        self._alive = np.zeros(0, bool)

    @property
    def documents(self) -> Ints:
        return self._documents[: self.size]

    @property
    def lengths(self) -> Ints:
        return self._lengths[: self.size]

    @property
    def alive(self) -> Mask:
        return self._alive[: self.size]

    @property
    def nbytes(self) -> int:
        return 13 * self.size + self.postings.nbytes + (self.vectors.nbytes if self.vectors else 0)

    @property
    def needs_rebuilding(self) -> bool:
        return bool(self.size - np.count_nonzero(self.alive) > 1000 + self.size // 3)

    @classmethod
    def load(cls, view: View, space: Space | None) -> Self:
        index = cls(space)
        rows = view.scan(f"{_SELECT} ORDER BY id", corpus=cls.corpus, model=space and space.id)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            index._take_in(batch)
        return index

    def refresh(self, view: View, documents: Collection[int]) -> None:
        stale = sorted(documents)
        for start in range(0, len(stale), _ROWS_AT_ONCE):
            batch = stale[start : start + _ROWS_AT_ONCE]
            self.alive[self.slots_of(batch)] = False
            self._take_in(
                view.rows(
                    f"{_SELECT} AND id IN (SELECT value FROM json_each(:ids)) ORDER BY id",
                    ids=str(batch),
                    corpus=self.corpus,
                    model=self.space and self.space.id,
                )
            )

    def slots_of(self, documents: Sequence[int]) -> Ints:
        """The slots of these documents, leaving out any that the index lacks."""
        return positions_of(documents, self.documents)

    def _take_in(self, rows: Sequence[Any]) -> None:
        newest = self.documents[-1] if self.size else 0
        if added := [row for row in rows if row[0] > newest]:
            new = slice(self.size, self.size + len(added))
            self.size = new.stop
            self._documents = with_room(self._documents, self.size)
            self._lengths = with_room(self._lengths, self.size)
            self._alive = with_room(self._alive, self.size)
            self.documents[new] = [row[0] for row in added]
            self.lengths[new] = self.postings.append(new.start, [row[1] for row in added])
        slots = self.slots_of([row[0] for row in rows])
        self.alive[slots] = True
        if self.vectors:
            self.vectors.add_missing(self.size, slots, [row[2] for row in rows])

"""The vectors of an index's slots, in RAM: int8 to score with, sign bits to shortlist with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from hypnod_daemon.engine.search.array_file import Arrays, Mapped
from hypnod_daemon.engine.search.arrays import Floats, Ints, Mask, with_room
from hypnod_daemon.engine.search.signs import Signs

# Rows are widened to float32 this many at a time, which stays in the processor's cache.
_BLOCK = 512
# The mean of a few vectors says more about them than about the namespace, so it is pulled towards
# zero as if there were this many more.
_PRIOR_VECTORS = 50


def quantize(vectors: Floats) -> bytes:
    """Each row scaled to fill int8. That keeps its direction, which is all a cosine needs."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    return bytes(np.rint(vectors / largest * 127).astype(np.int8).tobytes())


def normalized(vectors: Floats) -> Floats:
    result: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return result


class Cosines(NamedTuple):
    """A query's cosine with each row of some slots."""

    raw: Floats
    # About the namespace's centre, which takes out what all of its texts have in common.
    centred: Floats
    # Where each slot's rows start and end.
    starts: Ints
    ends: Ints

    def best(self, of_rows: Floats) -> Floats:
        """For each slot, the highest among its rows of `raw` or of `centred`."""
        if len(of_rows) == len(self.starts):
            return of_rows
        return np.maximum.reduceat(of_rows, self.starts)


class Vectors:
    """A slot has a row for each passage or sentence, or none while it waits for the model."""

    def __init__(self, dimension: int, capacity: int) -> None:
        self._dimension = dimension
        self._count = 0
        self._rows = np.zeros((capacity, dimension), np.int8)
        self._inverse_norms = np.zeros(capacity, np.float32)
        self._owners = np.zeros(capacity, np.int32)
        self._first_row = np.zeros(capacity, np.intp)
        self._row_count = np.zeros(capacity, np.int32)
        self._later_rows = np.zeros(0, np.int64)
        self._sum = np.zeros(dimension)
        self._signs = Signs(self.centre, 0)

    @property
    def count(self) -> int:
        """How many rows there are."""
        return self._count

    @property
    def nbytes(self) -> int:
        return self._count * (self._dimension + 20) + self._signs.nbytes

    @property
    def centring(self) -> float:
        """From 0 to 1: how much of the mean `centre` is."""
        return self._count / (self._count + _PRIOR_VECTORS)

    @property
    def centre(self) -> Floats:
        return (self._sum / (self._count + _PRIOR_VECTORS)).astype(np.float32)

    def reserve(self, slots: int) -> None:
        self._first_row = with_room(self._first_row, slots)
        self._row_count = with_room(self._row_count, slots)

    def has(self, slots: Ints | slice) -> Mask:
        return self._row_count[slots] > 0

    def add_missing(self, size: int, slots: Ints, blobs: Sequence[bytes | None]) -> None:
        """Grow to `size` slots, and add each blob whose slot has no vectors yet."""
        self.reserve(size)
        arrived = np.fromiter(map(bool, blobs), bool, len(blobs)) & ~self.has(slots)
        if arrived.any():
            self.add(slots[arrived], [blob for blob in compress(blobs, arrived) if blob])

    def add(self, slots: Ints, blobs: Sequence[bytes]) -> None:
        rows = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, self._dimension)
        counts = np.fromiter(map(len, blobs), np.int64, len(blobs)) // self._dimension
        start, end = self._count, self._count + len(rows)
        self._rows = with_room(self._rows, end)
        self._inverse_norms = with_room(self._inverse_norms, end)
        self._owners = with_room(self._owners, end)
        self._rows[start:end] = rows
        self._owners[start:end] = np.repeat(slots, counts)
        self._first_row[slots] = first_rows = start + np.cumsum(counts) - counts
        self._row_count[slots] = counts
        if len(rows) > len(slots):
            later = np.setdiff1d(np.arange(start, end), first_rows, assume_unique=True)
            self._later_rows = np.concatenate([self._later_rows, later])
        for low in range(start, end, _BLOCK):
            high = min(low + _BLOCK, end)
            block = self._rows[low:high].astype(np.float32)
            self._inverse_norms[low:high] = 1 / np.sqrt(np.einsum("ij,ij->i", block, block))
            self._sum += self._inverse_norms[low:high] @ block
        self._count = end

    def cosines(self, query: Floats, slots: Ints, centre: Floats | None = None) -> Cosines:
        """The query's cosines with all rows of some slots, which must have vectors."""
        counts = self._row_count[slots]
        ends = np.cumsum(counts)
        rows = self._rows_of(slots)
        centre = self.centre if centre is None else centre
        raw, towards_centre = self._dots(rows, np.stack([query, centre], axis=1)).T
        centre_squared = centre @ centre
        lengths = np.sqrt(np.maximum(1 - 2 * towards_centre + centre_squared, 1e-6))
        centred = (raw - towards_centre - query @ centre + centre_squared) / lengths
        centred /= max(float(np.linalg.norm(query - centre)), 1e-3)
        return Cosines(raw, centred, ends - counts, ends)

    def closest_rows(self, query: Floats, slots: Ints) -> Floats:
        """For each slot, which must have vectors, the unit vector that is closest to the query."""
        counts = self._row_count[slots]
        unit = self._unit(self._rows_of(slots))
        by_slot = np.lexsort((unit @ query, np.repeat(np.arange(len(slots)), counts)))
        closest: Floats = unit[by_slot[np.cumsum(counts) - 1]]
        return closest

    def openings(self, slots: Ints) -> Floats:
        """The unit vector of each slot's first passage; zeros where there is none."""
        result = np.zeros((len(slots), self._dimension), np.float32)
        known = self.has(slots)
        result[known] = self._unit(self._first_row[slots[known]])
        return result

    def estimates(self, query: Floats, slots: int) -> Ints:
        """For every slot with vectors, a number that rises with its centred cosine."""
        agreement = self._current_signs().agreement(query - self.centre)
        by_slot = agreement.take(self._first_row[:slots], mode="wrap")  # It checks no bounds.
        if len(self._later_rows):
            np.maximum.at(by_slot, self._owners[self._later_rows], agreement[self._later_rows])
        return by_slot

    def single_rows(self, slots: Ints) -> tuple[Ints, Callable[[slice], Floats]]:
        """Those of some slots that have exactly one row, and what gives their unit vectors.

        That may be called later and from any thread, since rows never move.
        """
        slots = slots[self._row_count[slots] == 1]
        rows, norms, chosen = self._rows, self._inverse_norms, self._first_row[slots]
        return slots, lambda part: rows.take(chosen[part], axis=0) * norms[chosen[part], None]

    def freeze(self, slots: int, deleted: Ints) -> Arrays:
        """Its arrays as they are now, with nothing left of the deleted slots."""
        signs, blank = self._current_signs(), self._rows_of(deleted)
        self._rows[blank] = 0
        signs.blank(blank)
        return {
            "rows": self._rows[: self._count],
            "inverse_norms": self._inverse_norms[: self._count],
            "owners": self._owners[: self._count],
            "first_row": self._first_row[:slots].copy(),
            "row_count": self._row_count[:slots].copy(),
            "later_rows": self._later_rows,
            "sum": self._sum.copy(),
            "signs": signs.freeze(),
        }

    @classmethod
    def thaw(cls, saved: Mapped) -> Self:
        vectors = cls(len(saved["sum"]), 0)
        vectors._count = len(saved["rows"])
        vectors._rows = saved.with_room("rows")
        vectors._inverse_norms = saved.with_room("inverse_norms")
        vectors._owners = saved.with_room("owners")
        vectors._first_row = saved.with_room("first_row")
        vectors._row_count = saved.with_room("row_count")
        vectors._later_rows, vectors._sum = saved["later_rows"], saved["sum"]
        vectors._signs = Signs.thaw(saved.part("signs"))
        return vectors

    def _current_signs(self) -> Signs:
        if self._count > 2 * self._signs.fitted_to:
            self._signs = Signs(self.centre, self._count)
        for low in range(self._signs.count, self._count, _BLOCK):
            high = min(low + _BLOCK, self._count)
            self._signs.append(self._rows[low:high] * self._inverse_norms[low:high, None])
        return self._signs

    def _rows_of(self, slots: Ints) -> Ints:
        counts = self._row_count[slots]
        firsts = self._first_row[slots] - np.cumsum(counts) + counts
        rows: Ints = np.repeat(firsts, counts) + np.arange(counts.sum())
        return rows

    def _unit(self, rows: Ints) -> Floats:
        unit: Floats = self._rows[rows] * self._inverse_norms[rows, None]
        return unit

    def _dots(self, rows: Ints, columns: Floats) -> Floats:
        dots = np.empty((len(rows), columns.shape[1]), np.float32)
        for low in range(0, len(rows), _BLOCK):
            block = self._rows.take(rows[low : low + _BLOCK], axis=0).astype(np.float32)
            np.matmul(block, columns, out=dots[low : low + _BLOCK])
        dots *= self._inverse_norms[rows, None]
        return dots

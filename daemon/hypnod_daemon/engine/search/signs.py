"""One bit for each dimension of each vector, from which a cosine can be guessed quickly."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np

from hypnod_daemon.engine.search.array_file import Arrays, Mapped
from hypnod_daemon.engine.search.arrays import Floats, Ints, Mask, with_room

# The share of a query's dimensions, largest first, whose signs are compared. The signs of the
# smallest are mostly noise.
_TELLING_SHARE = 0.5
# Rows are compared this many at a time, which stays in the processor's cache.
_STRIDE = 1 << 16

_CORES = min(os.cpu_count() or 1, 4)
_scanners = ThreadPoolExecutor(_CORES, "scanner")


class Signs:
    """For each row and dimension, which side of a centre it lies on."""

    def __init__(self, centre: Floats, fitted_to: int) -> None:
        self._centre = centre
        # How many rows the centre was taken from.
        self.fitted_to = fitted_to
        self.count = 0
        # One array for each 64 dimensions, so that numpy runs along the rows.
        self._words = [np.zeros(fitted_to, np.uint64) for _ in range(0, len(centre), 64)]

    @property
    def nbytes(self) -> int:
        return self.count * 8 * len(self._words)

    def append(self, unit_rows: Floats) -> None:
        end = self.count + len(unit_rows)
        for position, column in enumerate(self._pack(unit_rows > self._centre).T):
            self._words[position] = with_room(self._words[position], end)
            self._words[position][self.count : end] = column
        self.count = end

    def blank(self, rows: Ints) -> None:
        for words in self._words:
            words[rows] = 0

    def agreement(self, direction: Floats) -> Ints:
        """For each row, in how many of a direction's telling dimensions it has the same sign."""
        size = np.abs(direction)
        telling = size >= np.sort(size)[int(len(size) * (1 - _TELLING_SHARE))]
        opposites, masks = self._pack(np.stack([direction <= 0, telling]))
        total = np.zeros(self.count, np.min_scalar_type(np.count_nonzero(telling)))

        def scan(start: int, end: int) -> None:
            scratch = np.empty(min(end - start, _STRIDE), np.uint64)
            for low in range(start, end, _STRIDE):
                high = min(low + _STRIDE, end)
                same, counts = scratch[: high - low], total[low:high]
                for words, opposite, mask in zip(self._words, opposites, masks, strict=True):
                    np.bitwise_xor(words[low:high], opposite, out=same)
                    same &= mask
                    counts += np.bitwise_count(same)

        shares = min(self.count // (2 * _STRIDE) + 1, _CORES)
        bounds = [self.count * share // shares for share in range(shares + 1)]
        others = _scanners.map(scan, bounds[1:-1], bounds[2:])
        scan(*bounds[:2])
        list(others)
        return total

    def freeze(self) -> Arrays:
        words = {str(n): each[: self.count] for n, each in enumerate(self._words)}
        return {"centre": self._centre, "fitted_to": np.array([self.fitted_to]), "words": words}

    @classmethod
    def thaw(cls, saved: Mapped) -> Self:
        signs, words = cls(saved["centre"], 0), saved.part("words")
        signs.fitted_to, signs.count = int(saved["fitted_to"][0]), len(words["0"])
        signs._words = [words.with_room(name) for name in words]
        return signs

    def _pack(self, bits: Mask) -> Ints:
        packed = np.zeros((len(bits), 8 * len(self._words)), np.uint8)
        packed[:, : (bits.shape[1] + 7) // 8] = np.packbits(bits, axis=1)
        return packed.view(np.uint64)

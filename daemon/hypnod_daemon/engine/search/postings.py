"""Which slots of an index hold which keywords, in RAM."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hypnod_daemon.engine.search.array_file import Arrays, Mapped
from hypnod_daemon.engine.search.arrays import Ints, Mask

# A posting is one uint64: the keyword's hash, then the slot, then how often it occurs there. So a
# segment is one sorted array, a look-up is a binary search, and a merge is a sort.
_COUNT_BITS = 6
_MOST_COUNTED = (1 << _COUNT_BITS) - 1
_LOW_HALF = np.uint64(0xFFFF_FFFF)

# Segments stop merging at this size, which bounds the pause that one write can cause.
_FULL_SEGMENT = 1 << 21


class Postings:
    """An inverted index from each keyword's hash to the slots that hold it."""

    def __init__(self) -> None:
        self._segments: list[NDArray[np.uint64]] = []

    @property
    def nbytes(self) -> int:
        return sum(segment.nbytes for segment in self._segments)

    def append(self, first_slot: int, packed_terms: Sequence[bytes]) -> Ints:
        """Add consecutive slots, and return how many keywords each has."""
        lengths = np.fromiter(map(len, packed_terms), np.int64, len(packed_terms)) // 4
        hashes = np.frombuffer(b"".join(packed_terms), "<u4").astype(np.uint64)
        slots = np.repeat(np.arange(len(lengths), dtype=np.uint64) + first_slot, lengths)
        keys, counts = np.unique(hashes << 32 | slots << _COUNT_BITS, return_counts=True)
        self._segments.append(keys | np.minimum(counts, _MOST_COUNTED).astype(np.uint64))
        self._merge_small_segments()
        return lengths

    def _merge_small_segments(self) -> None:
        segments = self._segments
        while len(segments) > 1 and len(segments[-2]) <= min(4 * len(segments[-1]), _FULL_SEGMENT):
            merged = np.concatenate(segments[-2:])
            merged.sort()
            segments[-2:] = [merged]

    def holding_all(self, hashes: Sequence[int]) -> Ints:
        """The slots that have every one of some keywords, ascending."""
        fewest, *others = sorted((slots for slots, _ in self.find(hashes)), key=len)
        for slots in others:
            fewest = fewest[slots.take(slots.searchsorted(fewest), mode="clip") == fewest]
        return fewest

    def find(self, hashes: Sequence[int]) -> list[tuple[Ints, Ints]]:
        """For each keyword, the slots that hold it, ascending, and how often each does."""
        lowest = np.array(hashes, np.uint64) << 32
        parts: list[list[NDArray[np.uint64]]] = [[np.zeros(0, np.uint64)] for _ in hashes]
        for segment in self._segments:
            starts = segment.searchsorted(lowest).tolist()
            ends = segment.searchsorted(lowest | _LOW_HALF, side="right").tolist()
            for part, start, end in zip(parts, starts, ends, strict=True):
                if start < end:
                    part.append(segment[start:end])
        low_halves = (np.concatenate(part, dtype=np.uint32, casting="unsafe") for part in parts)
        return [
            ((found >> _COUNT_BITS).astype(np.intp), found.astype(np.uint8) & _MOST_COUNTED)
            for found in low_halves
        ]

    def find_any(self, forms: Sequence[Collection[int]]) -> list[tuple[Ints, Ints]]:
        """Like `find`, where each keyword has several hashes and a slot may hold any of them."""
        found = iter(self.find([hash for each in forms for hash in each]))
        return [_merged(list(islice(found, len(each)))) for each in forms]

    def freeze(self, is_deleted: Mask) -> Arrays:
        """Its segments as they are now, without the deleted slots."""
        if is_deleted.any():
            self._segments = [
                segment[~is_deleted.take(segment.astype(np.uint32) >> _COUNT_BITS)]
                for segment in self._segments
            ]
        return {str(number): segment for number, segment in enumerate(self._segments)}

    @classmethod
    def thaw(cls, saved: Mapped) -> Self:
        postings = cls()
        postings._segments = [saved[name] for name in saved]
        return postings


def _merged(found: list[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    held = [each for each in found if len(each[0])] or found[:1]
    if len(held) == 1:
        return held[0]
    slots, counts = map(np.concatenate, zip(*held, strict=True))
    order = np.argsort(_MOST_COUNTED - counts, kind="stable")
    distinct, first = np.unique(slots[order], return_index=True)
    return distinct, counts[order][first]

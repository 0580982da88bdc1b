"""Array types and growth, shared by the indexes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_STRIDE = 17


def with_room(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array, or a copy with at least `length` rows. Zeroed pages cost no RAM until written."""
    if length <= len(array):
        return array
    grown = np.zeros((max(length, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def positions_of(wanted: ArrayLike, ascending: Ints) -> Ints:
    """Where each wanted number is in a sorted array. Those that it lacks are left out."""
    numbers = np.asarray(wanted, np.int64)
    places = ascending.searchsorted(numbers)
    within = places < len(ascending)
    found: Ints = places[within][ascending[places[within]] == numbers[within]]
    return found


def best(scores: NDArray[Any], count: int, among: Mask | None = None) -> Ints:
    """The positions of the `count` highest scores, in no order."""
    sample = scores[::_STRIDE] if among is None else scores[::_STRIDE][among[::_STRIDE]]
    if len(sample) > 4 * count + 8:
        # A sample gives a bar that about twice as many clear, which spares ordering the rest.
        rank = 2 * count // _STRIDE + 8
        above = np.flatnonzero(scores > np.partition(sample, -rank)[-rank])
        above = above if among is None else above[among[above]]
        if len(above) >= count:
            return above[np.argpartition(scores[above], -count)[-count:]]
    if among is not None:
        slots = np.flatnonzero(among)
        return slots[best(scores.take(slots), count)]
    if count >= len(scores):
        return np.arange(len(scores))
    return np.argpartition(scores, -count)[-count:]

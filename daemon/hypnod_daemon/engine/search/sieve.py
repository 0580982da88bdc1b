"""Finds which of many vectors are very close to any of a few, without comparing them in full."""

from __future__ import annotations

import numpy as np

from hypnod_daemon.engine.search.arrays import Floats, Mask

_AXES = 47
# The axes show about as much of a pair's distance as they do of all variance, and seldom more than
# this many times that.
_MARGIN = 1.4
_BLOCK = 256


class Sieve:
    """Compares along the few axes on which vectors differ most, and then only what passes."""

    def __init__(self, wanted: Floats, sample: Floats, least: float) -> None:
        """Look for a cosine of `least` with any of `wanted`. All vectors have length 1."""
        self._wanted, self._least = wanted, least
        variances, axes = np.linalg.eigh(np.cov(np.concatenate([wanted, sample]), rowvar=False))
        self._axes = np.ascontiguousarray(axes[:, -_AXES:], np.float32)
        shown = _MARGIN * variances[-_AXES:].sum() / max(variances.sum(), 1e-12)
        squared_distance = 2 * (1 - least) * min(shown, 1)
        # |a - b|² <= d is a·b + (d - |a|²) / 2 >= |b|² / 2, whose left side is one product.
        along = wanted @ self._axes
        slack = (squared_distance - np.square(along).sum(axis=1)) / 2
        self._probes = np.column_stack([along, slack]).astype(np.float32)

    def close(self, vectors: Floats) -> Mask:
        """Which of these vectors are close to a wanted one. Very few that are may be missed."""
        along = vectors @ self._axes
        bars = np.square(along).sum(axis=1) / 2
        along = np.column_stack([along, np.ones(len(along), np.float32)])
        found = np.zeros(len(vectors), bool)
        for start in range(0, len(vectors), _BLOCK):
            block = slice(start, start + _BLOCK)
            products = self._probes @ along[block].T
            found[block] = products.max(axis=0) >= bars[block]
        cosines = vectors[found] @ self._wanted.T
        found[found] = cosines.max(axis=1) >= self._least
        return found

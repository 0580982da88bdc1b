"""Counts calls and their latencies, for the metrics."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict

BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class CallCounts:
    """Only the event loop touches it."""

    def __init__(self) -> None:
        self.by_code: Counter[tuple[str, str]] = Counter()
        self.seconds: defaultdict[str, float] = defaultdict(float)
        # For each RPC, how many took up to each of the bounds, and how many longer.
        self.buckets: defaultdict[str, list[int]] = defaultdict(lambda: [0] * (len(BOUNDS) + 1))

    def add(self, rpc: str, code: str, seconds: float) -> None:
        self.by_code[rpc, code] += 1
        self.seconds[rpc] += seconds
        self.buckets[rpc][bisect_left(BOUNDS, seconds)] += 1

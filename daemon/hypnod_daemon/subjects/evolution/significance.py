"""Whether a difference is more than chance.

The detectors look again at every fifth session, and chance gets a try each time. So a gap must be
as unlikely as so many standard errors would be if the spread were known, and not estimated from a
handful of sessions.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean, variance


def differ(one: Sequence[float], other: Sequence[float], standard_errors: float) -> bool:
    """Whether two samples' means differ by enough standard errors, as in Welch's test."""
    if min(len(one), len(other)) < 2:
        return False
    squared_errors = [variance(each) / len(each) for each in (one, other)]
    gap, squared = abs(fmean(one) - fmean(other)), sum(squared_errors)
    if not squared:
        return gap > 0
    freedom = squared**2 / sum(
        error**2 / (len(each) - 1) for error, each in zip(squared_errors, (one, other), strict=True)
    )
    # From the normal distribution to Student's, by the first terms of the Cornish-Fisher series.
    z = standard_errors
    needed = z * (1 + (z**2 + 1) / (4 * freedom) + (5 * z**4 + 16 * z**2 + 3) / (96 * freedom**2))
    return gap >= needed * math.sqrt(squared)


def is_more_frequent(hits: int, others: int, share: float, standard_errors: float) -> bool:
    """Whether `hits` is more than its `share` of all that there were."""
    total = hits + others
    return hits - share * total >= standard_errors * math.sqrt(total * share * (1 - share))

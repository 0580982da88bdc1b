"""Generates ids, and finds them by how they begin."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hypnod_daemon.engine.store.transaction import View

_MOST_MATCHES, _SUMMARY_LENGTH = 20, 100


def new_id(now: int) -> str:
    """The millisecond, then 52 random bits: ids made together share index pages."""
    return f"{now // 1000:011x}{os.urandom(7).hex()[:13]}"


def is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{24}", text))


def beginning_with(view: View, prefix: str, select: str) -> list[tuple[str, str]]:
    """The first ids with this prefix, and their summaries. A whole id matches only itself.

    `select` is one of `Contribution.identified`.
    """
    rows = view.rows(
        f"WITH records (namespace, id, summary) AS ({select}) "
        f"SELECT id, substr(max(summary), 1, {_SUMMARY_LENGTH}) FROM records "
        "WHERE namespace = :namespace AND id >= :prefix "
        "AND id < :prefix || CAST(x'ff' AS TEXT) "  # No UTF-8 has that byte.
        f"GROUP BY id ORDER BY id LIMIT {_MOST_MATCHES}",
        prefix=prefix,
    )
    return rows[:1] if rows and rows[0][0] == prefix else rows

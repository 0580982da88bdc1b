"""Finds patterns in a text.

RE2 takes linear time and lets other threads run. A text is scanned in pieces, between which the
deadline is checked, so no expression can hold a thread for long.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import re2

from hypnod._contract.errors import InvalidArgument
from hypnod_daemon.engine.search.terms import UNSPACED
from hypnod_daemon.subjects.style.patterns import Pattern
from hypnod_daemon.subjects.style.prose import without_code

_PIECE = 8000
_MOST_HITS = 1000
_LARGEST_PROGRAM = 5000
_INSIDE_A_WORD = re.compile(rf"[^\W{UNSPACED}]{{2}}")


class Hit(NamedTuple):
    """Where a pattern matched in a text."""

    start: int
    end: int
    pattern: Pattern


class Scan(NamedTuple):
    """The hits in a text, and why the scan is incomplete, if it is."""

    hits: Sequence[Hit] = ()
    # Why it stopped early, if it did.
    degraded: str = ""


@lru_cache(maxsize=2000)
def compiled(pattern: str, is_expression: bool) -> Any:
    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    options.max_mem = 1 << 20
    words = (re.sub(r"\\?['’]", "['’]", re2.escape(word)) for word in pattern.split())
    source = pattern if is_expression else r"[\s\pZ]+".join(words)
    try:
        expression = re2.compile(f"(?m){source}", options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise InvalidArgument(
            f"That is not an RE2 expression: {cause}. RE2 has no lookaround or backreferences.",
            "BAD_PATTERN",
        ) from None
    if expression.search(""):
        raise InvalidArgument("The pattern matches where there is no text at all.", "BAD_PATTERN")
    if expression.programsize > _LARGEST_PROGRAM:
        raise InvalidArgument("The expression is too large. Use smaller counts.", "BAD_PATTERN")
    return expression


def scan(text: str, patterns: Sequence[Pattern], seconds: float) -> Scan:
    prose, ends = without_code(text), time.monotonic() + seconds
    hits: list[Hit] = []
    for offset, piece in _pieces(prose):
        for hit in _hits_in(piece, patterns):
            if len(hits) == _MOST_HITS or time.monotonic() > ends:
                cause = (
                    f"{_MOST_HITS:,} hits" if len(hits) == _MOST_HITS else "style.max_scan_seconds"
                )
                stopped = f"The scan stopped at {cause}, soon after character {offset:,}."
                return Scan(_distinct(hits), stopped)
            if hit:
                hits.append(Hit(offset + hit.start, offset + hit.end, hit.pattern))
    return Scan(_distinct(hits))


def _distinct(hits: list[Hit]) -> list[Hit]:
    """Hits in order, one for each span. Of patterns that match the same, the last added wins."""
    return sorted({hit[:2]: hit for hit in hits}.values())


def _hits_in(piece: str, patterns: Sequence[Pattern]) -> Iterator[Hit | None]:
    """Yield the hits in a piece of text, and None between them so that the caller can stop."""
    for pattern in patterns:
        for found in compiled(pattern.pattern, bool(pattern.is_expression)).finditer(piece):
            start, end = found.span()
            edges = () if pattern.is_expression else (start, end)
            splits_a_word = any(at and _INSIDE_A_WORD.match(piece, at - 1) for at in edges)
            is_code = "\ufffc" in piece[start:end]
            yield None if start == end or splits_a_word or is_code else Hit(start, end, pattern)
        yield None


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    while start < len(text):
        end = start + _PIECE
        if end < len(text):
            breaks = (
                text.rfind(mark, start + _PIECE // 2, end) for mark in ("\n\n", "\n", ". ", " ")
            )
            end = next((at + 1 for at in breaks if at >= 0), end)
        yield start, text[start:end]
        start = end

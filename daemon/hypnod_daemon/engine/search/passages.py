"""Cuts a long text into passages, each small enough for one vector and for an excerpt."""

from __future__ import annotations

# About 150 tokens of English. It is counted in bytes because scripts with longer characters also
# have more tokens for each.
PASSAGE_BYTES = 700

_BREAKS = ("\n\n", "\n", ". ", "。", "? ", "! ", "; ", " ")


def passages_of(text: str) -> list[str]:
    """Cut a text into passages, which joined give the text. Vectors are numbered by them."""
    passages = []
    start = 0
    while start < len(text):
        window = (
            text[start : start + PASSAGE_BYTES].encode()[:PASSAGE_BYTES].decode(errors="ignore")
        )
        if start + len(window) < len(text):
            window = window[: _last_break(window)]
        passages.append(window)
        start += len(window)
    return passages


def _last_break(window: str) -> int:
    for separator in _BREAKS:
        if (position := window.rfind(separator, len(window) // 2)) >= 0:
            return position + len(separator)
    return len(window)

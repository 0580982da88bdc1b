"""Keeps stored text from acting on a terminal."""

from __future__ import annotations

import re

# Control characters, and those that reorder the text around them. Tabs and newlines are harmless.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Escape the characters that could act on a terminal."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def safe_json(text: str) -> str:
    """Escape the characters in JSON text that could act on a terminal, keeping its meaning."""
    return UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def one_line(text: str, width: int = 300) -> str:
    """Collapse all white space, and cut the text to `width` characters with an ellipsis."""
    line = " ".join(text[: 4 * width].split())
    return line if len(line) <= width and len(text) <= 4 * width else line[: width - 1] + "…"

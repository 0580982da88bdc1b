"""Keeps stored text from acting on a terminal."""

from __future__ import annotations

import re

from hypnod._contract.text import one_line as one_line

# Control characters, and those that reorder the text around them. Tabs and newlines are harmless.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Escape the characters that could act on a terminal."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def safe_json(text: str) -> str:
    """Escape the characters in JSON text that could act on a terminal, keeping its meaning."""
    return UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

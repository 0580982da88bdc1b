"""Reads the end of a transcript that an agent is still writing."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_BYTES = 4 * 1024 * 1024


def latest_first(path: str, *marks: str) -> Iterator[dict[str, Any]]:
    """Yield the last lines of a JSON Lines file that hold any of `marks`. It may be missing."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _BYTES))
        lines = file.read(_BYTES).split(b"\n")
    wanted = [mark.encode(errors="replace") for mark in marks]
    for line in reversed(lines):
        if any(mark in line for mark in wanted):
            try:
                record = json.loads(line)
            except ValueError:
                continue  # The first is cut, and the last may be half written.
            if isinstance(record, dict):
                yield record


def texts_in(content: object) -> list[str]:
    """Return the texts of a message whose content is a string or a list of blocks."""
    if isinstance(content, str):
        return [content.strip()]
    blocks = content if isinstance(content, list) else []
    found = (block.get("text") for block in blocks if isinstance(block, dict))
    return [text.strip() for text in found if isinstance(text, str)]

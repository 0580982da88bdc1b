"""Renders notes as Markdown in which stored text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from hypnod import limits
from hypnod_daemon.subjects.memory.notes.rules import USUAL_SECTIONS
from hypnod_daemon.subjects.memory.rows import Row

_MOST_CHARACTERS = 4 * limits.MIB

# An underscore inside a word is not markup, and names in code are full of them.
_INLINE = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w{1,32};)|(?<![^\W_])_|_(?![^\W_])|#$")
_OPENS_A_BLOCK = re.compile(r"^(\d{0,9})((?<=\d)[.)](?= |$)|(?<!\d)[#+=-])")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def render(notes: Iterable[Row]) -> str:
    sections: dict[str, list[str]] = {name: [] for name in USUAL_SECTIONS}
    size = left_out = 0
    for note in notes:
        if (size := size + len(note.text)) > _MOST_CHARACTERS:
            left_out += 1
        else:
            lines = (_escaped(line) for line in note.text.splitlines() if line.strip())
            sections.setdefault(note.section, []).append("- " + "\n  ".join(lines))
    blocks = [
        f"## {_escaped(name)}\n\n" + "\n".join(items) for name, items in sections.items() if items
    ]
    if left_out:
        blocks.append(f"{left_out:,} more notes did not fit. `hypnoctl notes list` has them all.")
    return "\n\n".join(["# Notes", *blocks]) + "\n" if blocks else ""


def _escaped(line: str) -> str:
    line = _INLINE.sub(r"\\\g<0>", _CONTROL.sub("\ufffd", line.strip()))
    return _OPENS_A_BLOCK.sub(r"\1\\\2", line)

"""Renders notes as Markdown in which stored text stays text."""

from __future__ import annotations

from collections.abc import Iterable

from hypnod._contract import limits
from hypnod_daemon.engine.markdown import escaped
from hypnod_daemon.subjects.memory.notes.rules import USUAL_SECTIONS
from hypnod_daemon.subjects.memory.rows import MemoryRow

_MOST_CHARACTERS = 4 * limits.MIB


def render(notes: Iterable[MemoryRow]) -> str:
    sections: dict[str, list[str]] = {name: [] for name in USUAL_SECTIONS}
    size = omitted = 0
    for note in notes:
        if (size := size + len(note.text)) > _MOST_CHARACTERS:
            omitted += 1
        else:
            lines = (escaped(line) for line in note.text.splitlines() if line.strip())
            sections.setdefault(note.section, []).append("- " + "\n  ".join(lines))
    blocks = [
        f"## {escaped(name)}\n\n" + "\n".join(items) for name, items in sections.items() if items
    ]
    if omitted:
        blocks.append(f"{omitted:,} more notes did not fit. `hypnoctl notes list` has them all.")
    return "\n\n".join(["# Notes", *blocks]) + "\n" if blocks else ""

"""Chooses and words what an agent is told on its way: memories for a prompt, or known fixes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from itertools import islice
from typing import NamedTuple

from hypnod._contract.kinds import Kind
from hypnod.v1 import lessons_pb2
from hypnod_daemon.engine.search.sentences import sentences_of
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects import facts
from hypnod_daemon.subjects.coding import injections
from hypnod_daemon.subjects.coding.injections import LESSON, MEMORY, Shown
from hypnod_daemon.subjects.coding.open_items import open_items
from hypnod_daemon.subjects.coding.prompts import only_sets_a_task
from hypnod_daemon.subjects.memory import (
    Entry,
    Found,
    MemoryRow,
    ending,
    framed,
    is_assistant,
    local_date,
    one_line,
    plain_form,
    quote,
    speaker_of,
)
from hypnod_daemon.subjects.sessions import ACTIVE, Lifecycle, session_rows

# Claude Code takes 10,000, and counts a character outside the basic plane as two.
_ROOM = 9_500
LINE_CHARACTERS, _FIX_CHARACTERS = 600, 2000
_HITS, _FIXES = 5, 4
_QUOTE_CHARACTERS = 500
# Nobody asked for these lines, so a message must be this near the best, in standard deviations.
_NEARLY_AS_GOOD = 1.0


class Line(NamedTuple):
    """A line of advice, with the record that it shows, if any."""

    text: str
    shown: Shown | None = None


def worded(lines: Iterable[Line]) -> tuple[str, list[Shown]]:
    kept, room = [], _ROOM
    for line in lines:
        if (size := len(line.text.encode("utf-16")) // 2) <= room:
            kept.append(line)
            room -= size
    text = framed("".join(f"{line.text}\n" for line in kept))
    return text, [line.shown for line in kept if line.shown]


def item(label: str, text: str, most: int = LINE_CHARACTERS) -> str:
    line = one_line(text[: 4 * most])
    return f"- {label}{line if len(line) <= most else line[:most] + '…'}"


def memory_line(
    row: MemoryRow, text: str, shown: Shown, zone: tzinfo | None, mark: str = ""
) -> Line:
    label = one_line(f"[{speaker_of(row)}, {local_date(row.at, zone)}, id {row.id}]{mark}")
    return Line(item(f"{label} ", text), shown)


def for_a_prompt(
    view: View,
    session: str,
    prompt: str,
    entries: Sequence[Entry],
    lifecycle: Lifecycle,
    zone: tzinfo | None,
) -> list[Line]:
    """The few memories that answer a prompt, and that the agent has not seen, in order of time."""
    seen, compacted_at = injections.in_context(view, session)
    said, briefed = {plain_form(prompt)}, set(map(plain_form, injections.texts_in(view, session)))

    def is_worth_saying(entry: Entry) -> bool:
        row = entry.hit.row
        if row.kind != Kind.MESSAGE:
            return True
        if (gist := plain_form(row.text)) in said:
            return False
        said.add(gist)
        return is_settled(row) and not is_spent(row)

    def is_spent(row: MemoryRow) -> bool:
        if is_assistant(row.author, row.metadata):
            return False
        there = View(view.connection, row.namespace, view.now)
        return only_sets_a_task(row.text) and not facts.has_any(there, row.id)

    def is_settled(row: MemoryRow) -> bool:
        if row.session == session:
            return row.at < compacted_at
        # What another agent is still working out is not yet a fact.
        other = session_rows.SESSIONS.get(
            View(view.connection, row.namespace, view.now), row.session
        )
        return not other or lifecycle.status_of(other, view.now) != ACTIVE

    def is_in_this_talk(row: MemoryRow) -> bool:
        return row.session == session and row.at >= compacted_at

    def is_news(row: MemoryRow, text: str, hit: Found) -> bool:
        # A change to an old memory may be this very prompt.
        if row.id in seen or (row.kind == Kind.MESSAGE and is_in_this_talk(row)):
            return False
        return hit.is_outdated(text) or not _is_told(row, briefed)

    # The best are chosen first. Otherwise, asking again would bring ever worse ones.
    best = list(islice((e for e in entries if not e.hit.weak and is_worth_saying(e)), _HITS))
    quotes: dict[MemoryRow, tuple[str, Found]] = {}
    for entry in (each for chosen in best for each in _shown_for(chosen, best[0], seen)):
        if asked := entry.prompt:
            quotes.setdefault(asked.row, (ending(asked, _QUOTE_CHARACTERS), asked))
        quotes[entry.hit.row] = quote(entry.hit, _QUOTE_CHARACTERS), entry.hit
    return [
        memory_line(
            row,
            hit.with_remarks(text),
            _as_shown(hit),
            zone,
            " (earlier, since changed)" if hit.is_outdated(text) else "",
        )
        for row, (text, hit) in sorted(quotes.items(), key=lambda each: (each[0].at, each[0].seq))
        if is_news(row, text, hit)
    ]


def _is_told(row: MemoryRow, briefed: set[str]) -> bool:
    """Whether the agent has it already, or all of it but a request for work that is past."""
    if plain_form(row.text) in briefed:
        return True
    if row.kind != Kind.MESSAGE or is_assistant(row.author, row.metadata):
        return False
    sentences = sentences_of(row.text[: 4 * LINE_CHARACTERS])
    rest = [each for each in sentences if plain_form(each.strip()) not in briefed]
    return len(rest) < len(sentences) and only_sets_a_task("".join(rest))


def _as_shown(hit: Found) -> Shown:
    signals = tuple((name, round(value, 2)) for name, value in hit.explanation.items())
    return Shown(MEMORY, hit.row.id, hit.row.namespace, round(hit.score, 3), signals)


def _shown_for(entry: Entry, first: Entry, seen: set[str]) -> list[Entry]:
    """An entry with what changed it. An old value is only worth its line if it was asked about."""
    hit, later = entry.hit, entry.later()
    if entry is first and not (later and all(each.hit.row.id in seen for each in later)):
        return [entry, *later]
    if hit.row.kind == Kind.MESSAGE and (
        entry.score < first.score - _NEARLY_AS_GOOD or open_items([hit.row])
    ):
        return []  # What was open then, the briefing has as it is now.
    return later if later and hit.is_outdated(hit.row.text) else [entry, *later]


def for_a_failure(namespace: str, suggestions: Sequence[lessons_pb2.Suggestion]) -> list[Line]:
    """What fixed it comes first. Guesses from similar errors are given only if nothing did."""
    lines = []
    is_known = any(each.exact and not each.avoid for each in suggestions)
    fitting = (each for each in suggestions if each.exact or not (each.avoid or is_known))
    for each in sorted(fitting, key=lambda each: each.avoid):
        if each.avoid:
            label = "Did not fix this error by itself: "
        elif each.exact:
            label = (
                f"Fixed this error before ({each.successes} of "
                f"{each.successes + each.failures} times): "
            )
        else:
            label = f"Fixed a similar error, not this one ({one_line(each.error[:150])}): "
        shown = Shown(LESSON, each.lesson_id, namespace, round(each.confidence, 3))
        lines.append(Line(item(label, each.fix, _FIX_CHARACTERS), shown))
    return lines[:_FIXES]

"""Chooses and words what an agent is told: a briefing, memories for a prompt, or known fixes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from hypnod._contract.kinds import Kind
from hypnod.v1 import lessons_pb2
from hypnod_daemon.engine.clock import SECOND
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.coding import injections
from hypnod_daemon.subjects.coding.injections import LESSON, MEMORY, Shown
from hypnod_daemon.subjects.memory import (
    Entry,
    MemoryRow,
    ending,
    framed,
    memories,
    one_line,
    plain_form,
    quote,
    speaker_of,
)
from hypnod_daemon.subjects.sessions import ACTIVE, Lifecycle, session_rows

# Claude Code takes 10,000, and counts a character outside the basic plane as two.
_ROOM = 9_500
_LINE_CHARACTERS, _FIX_CHARACTERS = 600, 2000
_OF_EACH_KIND, _INSIGHT_LINES, _HITS, _FIXES = 15, 12, 5, 4
_QUOTE_CHARACTERS = 500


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


def _item(label: str, text: str, most: int = _LINE_CHARACTERS) -> str:
    line = one_line(text[: 4 * most])
    return f"- {label}{line if len(line) <= most else line[:most] + '…'}"


def _memory(row: MemoryRow, text: str, shown: Shown) -> Line:
    day = datetime.fromtimestamp(row.at // SECOND, UTC).date()
    return Line(_item(one_line(f"[{speaker_of(row)}, {day}, id {row.id}]") + " ", text), shown)


def briefing(
    view: View, id: str, lifecycle: Lifecycle, insights: Callable[[View], str]
) -> list[Line]:
    """What is short comes first, so that many conventions cannot push it out."""
    session = session_rows.SESSIONS.get(view, id)
    tasks = lifecycle.context(view, session).splitlines() if session else []
    found = [line for line in insights(view).splitlines()[1:] if line][:_INSIGHT_LINES]
    return [
        *(Line(_item("", line.removeprefix("- "))) for line in tasks[:_OF_EACH_KIND]),
        *_latest(view, Kind.BELIEF),
        *_latest(view, Kind.CONVENTION),
        *(Line(one_line(line)[:_LINE_CHARACTERS]) for line in found),
    ]


def _latest(view: View, kind: str) -> Iterator[Line]:
    condition = (
        f"m.kind = :kind AND {memories.VISIBLE} ORDER BY m.cherished DESC, m.seq DESC LIMIT :n"
    )
    for row in memories.current(view, condition, kind=kind, n=_OF_EACH_KIND):
        yield _memory(row, row.text, Shown(MEMORY, row.id, row.namespace))


def for_a_prompt(
    view: View, session: str, prompt: str, entries: Sequence[Entry], lifecycle: Lifecycle
) -> list[Line]:
    """The few memories that answer a prompt, and that the agent has not seen, in order of time."""
    seen, compacted_at = injections.in_context(view, session)
    said = {plain_form(prompt)}

    def is_worth_saying(entry: Entry) -> bool:
        row = entry.hit.row
        if row.kind != Kind.MESSAGE:
            return True
        if (gist := plain_form(row.text)) in said:
            return False
        said.add(gist)
        return is_settled(row)

    def is_settled(row: MemoryRow) -> bool:
        if row.session == session:
            return row.at < compacted_at
        # What another agent is still working out is not yet a fact.
        other = session_rows.SESSIONS.get(
            View(view.connection, row.namespace, view.now), row.session
        )
        return not other or lifecycle.status_of(other, view.now) != ACTIVE

    # The best are chosen first. Otherwise, asking again would bring ever worse ones.
    best = islice((each for each in entries if not each.hit.weak and is_worth_saying(each)), _HITS)
    quotes: dict[MemoryRow, tuple[str, float]] = {}
    for entry in (each for chosen in best for each in (chosen, *chosen.later())):
        if asked := entry.prompt:
            quotes.setdefault(asked.row, (ending(asked, _QUOTE_CHARACTERS), asked.score))
        quotes[entry.hit.row] = quote(entry.hit, _QUOTE_CHARACTERS), entry.hit.score
    return [
        _memory(row, text, Shown(MEMORY, row.id, row.namespace, round(score, 3)))
        for row, (text, score) in sorted(quotes.items(), key=lambda each: (each[0].at, each[0].seq))
        if row.id not in seen
    ]


def for_a_failure(namespace: str, suggestions: Sequence[lessons_pb2.Suggestion]) -> list[Line]:
    lines = []
    for each in (each for each in suggestions if each.exact or not each.avoid):
        if each.avoid:
            label = "Did not fix this error by itself: "
        elif each.exact:
            label = (
                f"Fixed this error before ({each.successes} of "
                f"{each.successes + each.failures} times): "
            )
        else:
            label = f"Fixed a similar error ({one_line(each.error[:150])}): "
        shown = Shown(LESSON, each.lesson_id, namespace, round(each.confidence, 3))
        lines.append(Line(_item(label, each.fix, _FIX_CHARACTERS), shown))
    return lines[:_FIXES]

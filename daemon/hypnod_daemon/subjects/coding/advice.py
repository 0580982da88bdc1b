"""Chooses and words what an agent is told: a briefing, memories for a prompt, or known fixes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from hypnod.records import Kind
from hypnod.v1 import lessons_pb2, memory_pb2
from hypnod_daemon.engine.clock import SECOND
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.coding import injections
from hypnod_daemon.subjects.coding.injections import LESSON, MEMORY, Shown
from hypnod_daemon.subjects.memory import rows as memories
from hypnod_daemon.subjects.memory.recall.context import framed, one_line
from hypnod_daemon.subjects.memory.sameness import plain_form
from hypnod_daemon.subjects.sessions import rows as sessions
from hypnod_daemon.subjects.sessions.lifecycle import ACTIVE, Lifecycle

# Claude Code takes 10,000, and counts a character outside the basic plane as two.
_ROOM = 9_500
_LINE_CHARACTERS, _FIX_CHARACTERS = 600, 2000
_OF_EACH_KIND, _INSIGHT_LINES, _HITS, _FIXES = 15, 12, 5, 4
# "Yes, go on" matches itself perfectly, and means nothing out of its place.
_SHORTEST_MESSAGE = 20


class Line(NamedTuple):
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


def _memory(kind: str, at: int, text: str, shown: Shown) -> Line:
    day = datetime.fromtimestamp(at // SECOND, UTC).date()
    return Line(_item(f"[{kind}, {day}, id {shown.id}] ", text), shown)


def briefing(
    view: View, id: str, lifecycle: Lifecycle, insights: Callable[[View], str]
) -> list[Line]:
    """What is short comes first, so that many conventions cannot push it out."""
    session = sessions.by_id(view, id)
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
        yield _memory(kind, row.at, row.text, Shown(MEMORY, row.id, row.namespace))


def for_a_prompt(
    view: View, session: str, prompt: str, hits: Sequence[memory_pb2.Hit], lifecycle: Lifecycle
) -> list[Line]:
    seen, compacted_at = injections.in_context(view, session)
    said = {plain_form(prompt)}

    def is_worth_saying(memory: memory_pb2.Memory) -> bool:
        if memory.kind != Kind.MESSAGE:
            return True
        if len(memory.text) < _SHORTEST_MESSAGE or (gist := plain_form(memory.text)) in said:
            return False
        said.add(gist)
        if memory.session == session:
            return memory.at.ToMicroseconds() < compacted_at
        # What another agent is still working out is not yet a fact.
        other = sessions.by_id(View(view.connection, memory.namespace, view.now), memory.session)
        return not other or lifecycle.status_of(other, view.now) != ACTIVE

    # The best are chosen first. Otherwise, asking again would bring ever worse ones.
    best = islice((hit for hit in hits if not hit.weak and is_worth_saying(hit.memory)), _HITS)
    return [
        _memory(
            hit.memory.kind,
            hit.memory.at.ToMicroseconds(),
            hit.excerpt,
            Shown(MEMORY, hit.memory.id, hit.memory.namespace, round(hit.score, 3)),
        )
        for hit in best
        if hit.memory.id not in seen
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

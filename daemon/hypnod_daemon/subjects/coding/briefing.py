"""What an agent is told at the start: where the work stopped, and what stands."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import islice

from hypnod._contract.kinds import Kind
from hypnod._contract.namespaces import PERSONAL_NAMESPACE
from hypnod_daemon.engine.clock import DAY, FOREVER
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects import facts
from hypnod_daemon.subjects.coding import injections
from hypnod_daemon.subjects.coding.advice import LINE_CHARACTERS, Line, item, memory_line
from hypnod_daemon.subjects.coding.injections import FACT, MEMORY, Shown
from hypnod_daemon.subjects.coding.open_items import open_items
from hypnod_daemon.subjects.coding.personal import rules_in
from hypnod_daemon.subjects.coding.prompts import asks_to_resume, is_a_question, is_routine
from hypnod_daemon.subjects.memory import MemoryRow, is_assistant, local_date, memories, one_line
from hypnod_daemon.subjects.sessions import (
    Lifecycle,
    Session,
    session_messages,
    session_rows,
    session_work,
)

_MOST_OF_KIND = {Kind.BELIEF: 15, Kind.CONVENTION: 15, Kind.DECISION: 8}
_TASKS, _OPEN_ITEMS, _INSIGHT_LINES = 15, 8, 12
# In tokens: for the project's facts, and for those of each further namespace.
_OWN_FACTS, _OTHER_FACTS = 300, 150
_SESSIONS_SEARCHED, _SESSIONS_READ, _MESSAGES_READ = 200, 8, 40
_OPEN_FOR = 30 * DAY
_A_MERE_ACKNOWLEDGEMENT = 30
_REPLY_CHARACTERS, _ITEM_CHARACTERS = 400, 200


@dataclass(frozen=True)
class Briefing:
    """Writes the briefing for a session."""

    lifecycle: Lifecycle
    insights: Callable[[View], str]

    def lines(self, view: View, id: str, also: Sequence[str], zone: tzinfo | None) -> list[Line]:
        """What is short comes first, so that many conventions cannot push it out."""
        session = session_rows.SESSIONS.get(view, id)
        tasks = self.lifecycle.context(view, session).splitlines() if session else []
        found = [line for line in self.insights(view).splitlines()[1:] if line][:_INSIGHT_LINES]
        others = [View(view.connection, name, view.now) for name in also]
        lines = [
            *(_where_it_stopped(view, session, zone) if session else ()),
            *(Line(item("", line.removeprefix("- "))) for line in tasks[:_TASKS]),
            *_standing(view, _OWN_FACTS, zone, PERSONAL_NAMESPACE in also),
            *(line for other in others for line in _standing(other, _OTHER_FACTS, zone)),
            *(Line(one_line(line)[:LINE_CHARACTERS]) for line in found),
        ]
        seen, _ = injections.in_context(view, id)  # A session that is resumed still has them.
        return [line for line in lines if not (line.shown and line.shown.id in seen)]


def _where_it_stopped(view: View, session: Session, zone: tzinfo | None) -> Iterator[Line]:
    talks = list(islice(_talks(view, session), _SESSIONS_READ))
    if not talks:
        return
    said = sorted((row for _, its in talks for row in its), key=lambda row: (row.at, row.seq))
    recent = (row for row in said if row.at > view.now - _OPEN_FOR)
    # A quick question in between does not move the place where the work stopped.
    talks = [talk for talk in talks if not _only_resumed(talk[1])] or talks
    worked = [talk for talk in talks if talk[0].id == session.id or not _only_asked(view, *talk)]
    last, its = max(worked or talks, key=lambda talk: talk[1][0].at)
    if last.id != session.id:  # After a compaction, the agent has its own summary.
        yield from _last_session(view, last, its, zone)
    for each in open_items(recent)[-_OPEN_ITEMS:]:
        yield Line(item("Still open: ", each.text, _ITEM_CHARACTERS), _shown(each.row))


def _only_resumed(said: list[MemoryRow]) -> bool:
    return all(asks_to_resume(row.text) for row in said)


def _only_asked(view: View, session: Session, said: list[MemoryRow]) -> bool:
    """Whether the person only put questions or asked for a routine, and no file was changed."""
    prompts = (row.text for row in said if not is_assistant(row.author, row.metadata))
    is_slight = all(is_a_question(each) or is_routine(each) for each in prompts)
    return is_slight and not session_work.of(view, "session", session.seq)


def _last_session(
    view: View, session: Session, latest_first: list[MemoryRow], zone: tzinfo | None
) -> Iterator[Line]:
    """What it was about, its last reply of any substance, and a request that got none."""
    last = latest_first[0]
    where = f" on {session.branch}" if session.branch else ""
    label = one_line(f"Last session{where} ({session.agent}, {local_date(last.at, zone)}):")
    asked = (
        row
        for row in islice(session_messages.in_order(view, session.id), _MESSAGES_READ)
        if not (is_assistant(row.author, row.metadata) or asks_to_resume(row.text))
    )
    first = next(asked, None)
    about = session.title or (first.text if first else "It went on with earlier work.")
    # A request that is quoted whole here need not be recalled for a prompt.
    quoted = first if first and first.text == about[:_ITEM_CHARACTERS] else last
    yield Line(item(f"{label} ", about, _ITEM_CHARACTERS), _shown(quoted))
    replies = [row for row in latest_first if is_assistant(row.author, row.metadata)]
    telling = (row for row in replies[:3] if len(row.text) > _A_MERE_ACKNOWLEDGEMENT)
    if reply := next(telling, replies[0] if replies else None):
        yield Line(item("Its last report: ", _both_ends(reply.text)), _shown(reply))
    if last not in replies and len(latest_first) > 1:
        yield Line(item("Left unanswered: ", _both_ends(last.text)), _shown(last))


def _talks(view: View, session: Session) -> Iterator[tuple[Session, list[MemoryRow]]]:
    """The latest sessions on the same branch in which something was said, with their last words."""
    for other in islice(session_rows.last_started_first(view, (FOREVER, 0)), _SESSIONS_SEARCHED):
        is_alike = other.branch == session.branch and not other.parent
        if is_alike and (its := session_messages.latest_first(view, other.id, _MESSAGES_READ)):
            yield other, its


def _both_ends(text: str) -> str:
    """A reply says at its start what was done, and at its end how things stand."""
    if len(text) <= _REPLY_CHARACTERS:
        return text
    half = _REPLY_CHARACTERS // 2
    return f"{text[:half].rpartition(' ')[0]} … {text[-half:].partition(' ')[2]}"


def _standing(
    view: View, budget: int, zone: tzinfo | None, has_personal: bool = False
) -> Iterator[Line]:
    """The rules and decisions that someone stored, and then the facts that add to them."""
    stored = [row for kind, most in _MOST_OF_KIND.items() for row in _latest(view, kind, most)]
    for row in stored:
        yield memory_line(row, row.text, _shown(row), zone)
    for fact in facts.standing(view, budget, beside={row.id for row in stored}):
        if has_personal and rules_in(fact.text):
            continue  # It stands there, where another project may have changed it.
        speaker = fact.speaker or ("assistant" if fact.by_assistant else "user")
        label = one_line(f"[{speaker}, {local_date(fact.said_at, zone)}]")
        yield Line(item(f"{label} ", fact.text), Shown(FACT, fact.id, view.namespace))


def _latest(view: View, kind: str, most: int) -> list[MemoryRow]:
    condition = (
        f"m.kind = :kind AND {memories.VISIBLE} ORDER BY m.cherished DESC, m.seq DESC LIMIT :n"
    )
    found = list(memories.current(view, condition, kind=kind, n=2 * most))
    replaced = facts.replaced_among(view, {row.id for row in found})
    return [row for row in found if row.id not in replaced][:most]


def _shown(row: MemoryRow) -> Shown:
    return Shown(MEMORY, row.id, row.namespace)

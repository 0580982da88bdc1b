"""The log of what was injected, which also tells what an agent has seen already."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hypnod._contract.json_text import to_json
from hypnod.v1 import coding_pb2 as pb
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects import facts
from hypnod_daemon.subjects.lessons import lesson_rows
from hypnod_daemon.subjects.memory import memories

COMPACT = "compact"
MEMORY, FACT, LESSON = "memory", "fact", "lesson"

_QUOTED = 200
_OF_SESSION = "FROM injections WHERE namespace = :namespace AND session = :session"


class Shown(NamedTuple):
    """A record that was put into an agent's prompt."""

    record: str
    id: str
    namespace: str
    score: float = 0
    # What each signal added to the score.
    explanation: tuple[tuple[str, float], ...] = ()


def add(
    tx: Transaction, session: str, step: str, hits: Sequence[Shown] = (), prompt: str = ""
) -> None:
    tx.emit("session.advised" if hits else "session.compacted", session)
    tx.insert(
        "injections",
        session=session,
        step=step,
        at=tx.now,
        prompt=prompt,
        hits=to_json(list(dict.fromkeys(hits))),
    )


def in_context(view: View, session: str) -> tuple[set[str], int]:
    """The ids that it has been shown since its context was last emptied, and when that was."""
    shown, at = _since_emptied(view, session)
    return {each.id for each in shown}, at


def texts_in(view: View, session: str) -> list[str]:
    """The texts of the facts and memories that are in its context."""
    shown, _ = _since_emptied(view, session)
    return [_quote(view, each) for each in shown if each.record != LESSON]


def _since_emptied(view: View, session: str) -> tuple[list[Shown], int]:
    sql = f"SELECT seq, at {_OF_SESSION} AND step = '{COMPACT}' ORDER BY seq DESC LIMIT 1"
    after, at = view.row(sql, session=session) or (0, 0)
    since = view.column(f"SELECT hits {_OF_SESSION} AND seq > :after", session=session, after=after)
    return [Shown(*hit) for hits in since for hit in json.loads(hits)], at


def latest_first(
    view: View, session: str, before: int, since: int
) -> Iterator[tuple[tuple[int], pb.Injection]]:
    for seq, its_session, step, at, prompt, hits in view.scan(
        "SELECT seq, session, step, at, prompt, hits FROM injections WHERE namespace = :namespace "
        f"AND :session IN ('', session) AND seq < :before AND at >= :since AND step != '{COMPACT}' "
        "ORDER BY seq DESC",
        session=session,
        before=before,
        since=since,
    ):
        shown = (Shown(*hit) for hit in json.loads(hits))
        yield (
            (seq,),
            pb.Injection(
                at=stamp(at),
                session=its_session,
                step=step,
                prompt=_quote(view, Shown(MEMORY, prompt, view.namespace)),
                hits=[_presented(view, each) for each in shown],
            ),
        )


def _presented(view: View, shown: Shown) -> pb.Injected:
    fields: dict[str, Any] = shown._asdict() | {"explanation": dict(shown.explanation)}
    return pb.Injected(text=_quote(view, shown), **fields)


def _quote(view: View, shown: Shown) -> str:
    there = View(view.connection, shown.namespace, view.now)
    if shown.record == LESSON:
        lesson = lesson_rows.LESSONS.get(there, shown.id)
        return lesson.error[:_QUOTED] if lesson else ""
    if shown.record == FACT:
        return facts.text_of(there, shown.id)[:_QUOTED]
    row = memories.by_id(there, shown.id)
    return row.text[:_QUOTED] if row and not row.hidden_at(view.now) else ""


def prune(tx: Transaction, before: int) -> int:
    return tx.execute(
        "DELETE FROM injections WHERE seq IN "
        "(SELECT seq FROM injections WHERE at < :before LIMIT 200)",
        before=before,
    )

"""A session's start, updates and end."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import to_json
from hypnod.v1 import sessions_pb2 as pb
from hypnod.v1.style_pb2 import Fingerprint
from hypnod_daemon.engine.clock import HOUR
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.rpc.messages import optional, stamp, time_of
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.graph import LIGHT, Concept, Concepts, ConceptType, Link
from hypnod_daemon.subjects.lessons import Recording
from hypnod_daemon.subjects.sessions import messages, rows, work
from hypnod_daemon.subjects.sessions.rows import Session
from hypnod_daemon.subjects.sessions.settings import SessionSettings

ACTIVE, COMPLETED, ABANDONED = STATUSES = ("active", "completed", "abandoned")

_DESCRIPTION = (
    "branch",
    "model",
    "provider",
    "model_name",
    "parent",
    "domain",
    "nature",
    "complexity",
)
_OUTCOME = ("tests_passing", "compliance", "reverts", "reworks")
_MOST_TOKENS = 10**15
_CONCEPTS = 5


def outcome_of(given: pb.Outcome) -> dict[str, Any]:
    """Validate a session's outcome, and return the columns that it sets."""
    require_among("feedback", given.feedback, rows.FEEDBACK)
    if given.compliance > 100:
        raise InvalidArgument("compliance must be from 0 to 100.", "BAD_VALUE")
    return {field.name: value for field, value in given.ListFields()}


class Lifecycle:
    """Starts, updates and ends sessions, and presents them to clients."""

    def __init__(
        self,
        lessons: Recording,
        concepts: Concepts,
        settings: SessionSettings,
        briefings: Sequence[Callable[[View, Session], Iterable[str]]],
    ) -> None:
        self._lessons = lessons
        self._concepts = concepts
        self._settings = settings
        self._briefings = briefings

    def start(self, tx: Transaction, request: pb.StartSessionRequest) -> tuple[Session, bool]:
        """Start or resume a session. Return it, and whether it existed before."""
        id = request.id or new_id(tx.now)
        described = {
            name: value for name in (*_DESCRIPTION, "title") if (value := getattr(request, name))
        }
        if not (known := rows.SESSIONS.get(tx, id)):
            at = time_of(request, "at")
            tx.insert(
                "sessions",
                id=id,
                agent=tx.agent,
                started_at=tx.now if at is None else at,
                last_at=0,
                last_day=0,
            )
            tallies.require_within(
                tx, "sessions", self._settings.max_sessions, "sessions.max_sessions"
            )
            described.setdefault("model", request.model_name)
        tx.emit("session.resumed" if known else "session.started", id, parent=request.parent)
        return rows.update(
            tx, rows.SESSIONS.require(tx, id), ended_at=None, exception="", **described
        ), bool(known)

    def context(self, view: View, session: Session) -> str:
        # Those of the higher subjects come first, since rules go before tasks.
        briefings = reversed(self._briefings)
        lines = [" ".join(line.split()) for brief in briefings for line in brief(view, session)]
        return "\n".join(f"- {line}" for line in lines)

    def update(
        self, tx: Transaction, request: pb.UpdateSessionRequest, done: work.Checked, pending: str
    ) -> None:
        session = rows.in_use(tx, request.id)
        tx.emit("session.updated", session.id)
        work.append(tx, "session", session.seq, done.entries)
        for failure, fix in done.errors:
            self._lessons.record_resolved(tx, failure, fix)
        changes: dict[str, Any] = {"pending": pending or session.pending}
        for name in ("input_tokens", "output_tokens"):
            if (added := optional(request, name)) is not None:
                changes[name] = (getattr(session, name) or 0) + added
                if changes[name] > _MOST_TOKENS:
                    raise InvalidArgument(f"{name} adds up to over {_MOST_TOKENS:,}.", "BAD_VALUE")
        rows.update(tx, session, **changes)

    def note_files(self, tx: Transaction, session: Session, files: Iterable[str]) -> None:
        work.append(tx, "session", session.seq, [work.Entry("files", file) for file in files])

    def end(self, tx: Transaction, id: str, at: int | None, **columns: Any) -> Session:
        session = rows.SESSIONS.require(tx, id)
        if session.ended_at is not None:
            # An outcome may be known only later. What was recorded at the end stands.
            late = {k: columns[k] for k in _OUTCOME if k in columns and getattr(session, k) is None}
            if columns.get("feedback") and not session.feedback:
                late["feedback"] = columns["feedback"]
            if late:
                tx.emit("session.updated", id)
            return rows.update(tx, session, **late) if late else session
        entries = work.of(tx, "session", session.seq)
        feedback = columns.get("feedback", "")
        if columns["exception"]:
            # How an earlier stretch of it went says nothing of this one.
            columns = dict.fromkeys(_OUTCOME) | columns
        # What the hooks need, in case the session is resumed or deleted before they come to it.
        news = {
            "number": rows.count_end(tx),
            "model": session.model,
            "feedback": "" if feedback == session.feedback else feedback,
        }
        tx.emit(rows.ENDED, id, payload=to_json(news))
        ended_at = max(tx.now if at is None else at, session.started_at)
        tasks = len(work.texts(entries, work.COMPLETED))
        session = rows.update(tx, session, ended_at=ended_at, tasks=tasks, **columns)
        if session.domain and session.succeeded is not None:
            self._add_concepts(tx, session, entries)
        return session

    def _add_concepts(self, tx: Transaction, session: Session, entries: list[work.Entry]) -> None:
        outcome = Concept.outcome(session.domain, succeeded=bool(session.succeeded))
        domain = Concept(ConceptType.DOMAIN, session.domain)
        self._concepts.link(tx, domain, Link.CAUSES, outcome, LIGHT)
        for text in [*work.texts(entries, work.SKILLS), *work.texts(entries, work.DECISIONS)][
            :_CONCEPTS
        ]:
            technique = Concept(ConceptType.TECHNIQUE, text)
            self._concepts.link(tx, technique, Link.CAUSES, outcome)
            self._concepts.link(tx, technique, Link.OCCURS_WITH, domain, LIGHT)

    def status_of(self, session: Session, now: int) -> str:
        if session.ended_at is not None:
            return COMPLETED
        return (
            ABANDONED if now - session.last_at >= self._settings.abandoned_hours * HOUR else ACTIVE
        )

    def present(self, view: View, session: Session, *, with_work: bool = True) -> pb.Session:
        outcome = {name: getattr(session, name) for name in (*_OUTCOME, "feedback")}
        outcome["tests_passing"] = (
            None if session.tests_passing is None else bool(session.tests_passing)
        )
        figures = session.figures
        return pb.Session(
            id=session.id,
            namespace=session.namespace,
            agent=session.agent,
            status=self.status_of(session, view.now),
            started_at=stamp(session.started_at),
            ended_at=stamp(session.ended_at),
            work=work.message(work.of(view, "session", session.seq)) if with_work else None,
            pending=json.loads(session.pending or "[]"),
            input_tokens=session.input_tokens,
            output_tokens=session.output_tokens,
            outcome=pb.Outcome(**outcome) if session.has_outcome else None,
            efficiency=session.efficiency,
            fingerprint=Fingerprint(**figures._asdict()) if figures else None,
            exception=session.exception,
            title=session.title or messages.opening(view, session.id),
            **{name: getattr(session, name) for name in _DESCRIPTION},
        )

"""TranscriptService."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator

from hypnod._contract.json_text import to_json
from hypnod.v1 import session_memory_pb2, sessions_pb2
from hypnod.v1 import transcripts_pb2 as pb
from hypnod_daemon.engine.export.records import note_imported, was_imported
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import prepare, time_of
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import Writing, is_assistant
from hypnod_daemon.subjects.sessions import Lifecycle, session_messages, session_rows

_USER, _ASSISTANT = _ROLES = ("user", "assistant")
_DESCRIPTION = ("parent", "branch", "model", "title")


class TranscriptService(Service):
    """Adds past conversations as sessions, without repeating what is stored already."""

    proto = pb.DESCRIPTOR

    def __init__(self, writing: Writing, lifecycle: Lifecycle) -> None:
        self._writing = writing
        self._lifecycle = lifecycle

    async def import_transcript(
        self, call: Call, request: pb.ImportTranscriptRequest
    ) -> pb.ImportTranscriptResponse:
        for turn in request.turns:
            require_among("role", turn.role, _ROLES)
        unseen = await call.read(lambda view: list(_unseen(view, request)))
        if request.dry_run:
            return pb.ImportTranscriptResponse(added=sum(is_new for _, is_new in unseen))
        messages = await prepare(
            request.ByteSize(),
            lambda: {turn.id: _checked(turn, request.session) for turn, _ in unseen},
        )

        def add(tx: Transaction) -> pb.ImportTranscriptResponse:
            new = []
            for turn, is_new in _unseen(tx, request):  # A hook may have written meanwhile.
                note_imported(tx, _source(request.session, turn))
                new += [turn] if is_new else []
            if new:
                self._cover(tx, request, new)
            for turn in new:
                message = messages.get(turn.id) or _checked(turn, request.session)
                session_messages.add(tx, self._writing, message)
            return pb.ImportTranscriptResponse(added=len(new))

        return await call.write(add)

    def _cover(
        self, tx: Transaction, request: pb.ImportTranscriptRequest, turns: list[pb.Turn]
    ) -> None:
        """Make the session span the turns. No end is announced, since none happens now."""
        first, last = min(map(_time, turns)), max(map(_time, turns))
        if session := session_rows.SESSIONS.get(tx, request.session):
            tx.emit("session.updated", session.id)
        else:
            start = sessions_pb2.StartSessionRequest(id=request.session)
            session, _ = self._lifecycle.start(tx, start)
            session = session._replace(started_at=first, ended_at=last, last_at=last)
        # Pruning counts from today, however long ago the session was.
        session_rows.update(
            tx,
            session,
            started_at=min(session.started_at, first),
            ended_at=None if session.ended_at is None else max(session.ended_at, last),
            last_at=max(session.last_at, last),
            **{name: getattr(session, name) or getattr(request, name) for name in _DESCRIPTION},
        )


def _unseen(view: View, request: pb.ImportTranscriptRequest) -> Iterator[tuple[pb.Turn, bool]]:
    """Yield each turn that no import has seen, and whether the session lacks its words too."""
    by_id = {turn.id: turn for turn in request.turns}
    turns = [t for t in by_id.values() if not was_imported(view, _source(request.session, t))]
    if not turns:
        return
    stored = [
        (_ASSISTANT if is_assistant(row.author, row.metadata) else _USER, _plain(row.text), row.at)
        for row in session_messages.including_hidden(view, request.session)
    ]
    counts = Counter((role, text) for role, text, _ in stored)
    replies = [(text, at) for role, text, at in stored if role == _ASSISTANT]
    for turn in turns:
        text, at = _plain(turn.text), _time(turn)
        # Some agents hand their hook all that they said in a turn as one reply, at its end.
        is_a_part = turn.role == _ASSISTANT and any(
            at < later and text != whole and text in whole for whole, later in replies
        )
        yield turn, counts[turn.role, text] <= turn.repeats and not is_a_part


def _source(session: str, turn: pb.Turn) -> str:
    """It outlasts the message's erasure, so nothing of the text goes into it."""
    return hashlib.sha256(to_json(["turn", session, turn.id]).encode()).hexdigest()[:24]


def _checked(turn: pb.Turn, session: str) -> session_messages.New:
    given = session_memory_pb2.SessionMessage(role=turn.role, text=turn.text, at=turn.at)
    return session_messages.checked(given, session)


def _plain(text: str) -> str:
    return " ".join(text.split())


def _time(turn: pb.Turn) -> int:
    return time_of(turn, "at") or 0

"""Records a coding agent's step: in its session, and among its attempts to mend a failure."""

from __future__ import annotations

from dataclasses import dataclass, field

from hypnod.v1 import coding_pb2 as pb
from hypnod.v1 import session_memory_pb2, sessions_pb2
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.coding import injections, personal
from hypnod_daemon.subjects.coding.failures import Attempts, files_named_in
from hypnod_daemon.subjects.coding.shell import Command, commands_in
from hypnod_daemon.subjects.lessons import Failure, Recording
from hypnod_daemon.subjects.memory import Writing, is_assistant
from hypnod_daemon.subjects.sessions import Lifecycle, Session, session_messages, session_rows

_ROLES = {"prompt": "user", "reply": "assistant", "summary": "assistant"}
_STEPS = ("start", injections.COMPACT, *_ROLES, "failure", "success", "launch", "edit", "end")
_REPLIES_OF_A_TURN = 20


@dataclass
class Step:
    """A step that has been checked and parsed, before its transaction."""

    request: pb.RecordStepRequest
    commands: list[Command]
    message: session_messages.New | None = None
    failure: Failure | None = None
    named: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, request: pb.RecordStepRequest) -> Step:
        require_among("step", request.step, _STEPS)
        step = cls(request, commands_in(request.shell, request.folder))
        if role := _ROLES.get(request.step):
            given = session_memory_pb2.SessionMessage(role=role, text=request.text)
            step.message = session_messages.checked(given, request.session)
        # A command that only looks fails when it finds nothing, which teaches nothing.
        elif request.step == "failure" and (step.commands or not request.shell):
            step.failure, step.named = Failure.of(request.error), files_named_in(request.error)
        return step


@dataclass(frozen=True)
class Recorder:
    """Applies steps."""

    lifecycle: Lifecycle
    writing: Writing
    lessons: Recording

    def record(self, tx: Transaction, step: Step) -> None:
        request, commands = step.request, step.commands
        if request.step == "end":
            if session_rows.SESSIONS.get(tx, request.session):
                self.lifecycle.end(tx, request.session, None, exception="", fingerprint="")
            return
        session = self._session(tx, request)
        attempts = Attempts(tx, self.lessons, session.id)
        if step.message:
            self._say(tx, request, step.message)
        elif step.failure:
            # Of several commands on a line, the last is the one that the others prepare.
            key = commands[-1].key if commands else request.command
            attempts.failed(key, step.failure, commands, step.named)
        elif request.step == "edit":
            for file in request.files:
                attempts.edited(file, request.before, request.after)
        elif request.step in ("success", "launch") and request.shell:
            attempts.ran(commands, has_ended=request.step == "success")
        elif request.step == "success":
            attempts.succeeded(request.command, request.description)
        elif request.step == injections.COMPACT:
            injections.add(tx, session.id, request.step)
        self.lifecycle.note_files(tx, session, request.files)

    def _session(self, tx: Transaction, request: pb.RecordStepRequest) -> Session:
        """Start or resume the session if need be, and keep its branch and model up to date."""
        session = session_rows.SESSIONS.get(tx, request.session)
        start = sessions_pb2.StartSessionRequest(
            id=request.session, branch=request.branch, model=request.model, parent=request.parent
        )
        is_news = any(getattr(session, f.name, "") != value for f, value in start.ListFields())
        if not session or session.ended_at is not None or is_news:
            self.lifecycle.start(tx, start)
        return session_rows.in_use(tx, request.session)

    def _say(
        self, tx: Transaction, request: pb.RecordStepRequest, message: session_messages.New
    ) -> None:
        if request.step != "prompt":
            # A turn that another hook keeps from ending is reported again from its start.
            for row in session_messages.latest_first(tx, request.session, _REPLIES_OF_A_TURN):
                if not is_assistant(row.author, row.metadata):
                    break
                if row.text == message.draft.text:
                    return
        id = session_messages.add(tx, self.writing, message)
        if request.step == "prompt" and not request.parent and personal.rules_in(request.text):
            tx.emit(personal.RULE_STATED, id)

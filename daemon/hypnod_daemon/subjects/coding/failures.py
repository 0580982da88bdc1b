"""Takes what was done between a command's failure and its passing for the fix."""

from __future__ import annotations

import json

from hypnod._contract.json_text import to_json
from hypnod._contract.text import one_line
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.lessons import Failure, Recording, Report, lesson_rows

_OPEN_IN_A_SESSION = 20
# After more than this, what mended it can no longer be told from the rest of the work.
_MOST_DONE = 20
_LINE_CHARACTERS = 400
_OF_SESSION = "FROM open_failures WHERE namespace = :namespace AND session = :session"


def note_failure(
    tx: Transaction, recording: Recording, session: str, command: str, failure: Failure
) -> None:
    """Record a failed command. If it failed so before, what was tried since was in vain."""
    known = lesson_rows.by_digest(tx, failure.digest)
    where = {"session": session, "command": command}
    same = f"{_OF_SESSION} AND command = :command AND lesson = :lesson"
    tried = tx.value(f"DELETE {same} RETURNING done", lesson=known and known.id, **where)
    lesson = recording.record(tx, Report(failure, succeeded=False, fix=_as_fix(tried or "[]")))
    tx.insert("open_failures", lesson=lesson.id, at=tx.now, done="[]", **where)
    tx.execute(
        f"DELETE {_OF_SESSION} AND seq NOT IN (SELECT seq {_OF_SESSION} ORDER BY seq DESC "
        "LIMIT :n)",
        session=session,
        n=_OPEN_IN_A_SESSION,
    )


def note_success(
    tx: Transaction, recording: Recording, session: str, command: str, description: str
) -> None:
    line = one_line(description, _LINE_CHARACTERS, mark="")
    sql = f"SELECT seq, command, lesson, done {_OF_SESSION}"
    for seq, failed, lesson_id, done in tx.rows(sql, session=session):
        if failed == command:
            tx.delete("open_failures", seq)
            if (fix := _as_fix(done)) and (lesson := lesson_rows.LESSONS.get(tx, lesson_id)):
                failure = Failure(lesson.error, lesson.signature, lesson.digest, lesson.error_type)
                recording.record(tx, Report(failure, succeeded=True, fix=fix))
        elif line and line not in (lines := json.loads(done)):
            if len(lines) < _MOST_DONE:
                tx.update("open_failures", seq, done=to_json([*lines, line]))
            else:
                tx.delete("open_failures", seq)


def _as_fix(done: str) -> str:
    return "; ".join(json.loads(done))


def prune(tx: Transaction, before: int) -> int:
    return tx.execute(
        "DELETE FROM open_failures WHERE seq IN "
        "(SELECT seq FROM open_failures WHERE at < :before LIMIT 200)",
        before=before,
    )

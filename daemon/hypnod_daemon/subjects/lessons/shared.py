"""Lessons between machines. What each has counted since they last agreed adds up."""

from __future__ import annotations

import json
from typing import Any

from hypnod_daemon.engine.sharing.shared_types import SharedType, State, digest
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.lessons import closeness, rows
from hypnod_daemon.subjects.lessons.recording import Recording

_LESSON = (
    *("id", "signature", "error", "error_type", "context", "agent"),
    *("frequency", "unfixed", "first_seen", "last_seen"),
)
_COUNTS = ("successes", "failures")
_FIX = ("text", *_COUNTS, "last_tried", "agent")


def _name_of(text: str) -> str:
    return digest(" ".join(text.split()))[:16]


class SharedLessons(SharedType):
    """How a lesson and its fixes are shared through Postgres."""

    name, events, table = "lesson", "lesson", "lessons"
    deleted, pruned = "deleted", "pruned"

    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def identity(self, view: View, id: str) -> str | None:
        lesson = rows.LESSONS.get(view, id)
        return lesson.digest.hex() if lesson else None

    def find(self, view: View, theirs: State) -> str | None:
        lesson = rows.by_digest(view, bytes.fromhex(theirs["digest"]))
        return lesson.id if lesson else None

    def read(self, view: View, id: str) -> State | None:
        if not (lesson := rows.LESSONS.get(view, id)):
            return None
        fixes = {
            _name_of(fix.text): {name: getattr(fix, name) for name in _FIX}
            for fix in rows.fixes_of(view, lesson)
        }
        state = {name: getattr(lesson, name) for name in _LESSON}
        return state | {"digest": lesson.digest.hex(), "fixes": fixes}

    def outline(self, state: State) -> Any:
        fixes = {name: {c: fix[c] for c in _COUNTS} for name, fix in state["fixes"].items()}
        return {"frequency": state["frequency"], "unfixed": state["unfixed"], "fixes": fixes}

    def merge(self, ours: State, theirs: State, base: Any) -> State:
        base = base or {"frequency": 0, "unfixed": 0, "fixes": {}}
        fixes, was_fixed_here = dict(theirs["fixes"]), False
        for name in base["fixes"].keys() - ours["fixes"].keys():
            fixes.pop(name, None)
        none = dict.fromkeys(_COUNTS, 0)
        for name, fix in ours["fixes"].items():
            added = {c: max(fix[c] - base["fixes"].get(name, none)[c], 0) for c in _COUNTS}
            if any(added.values()):
                other = fixes.get(name, fix | none)
                fixes[name] = other | {c: other[c] + added[c] for c in _COUNTS}
                fixes[name]["last_tried"] = max(fix["last_tried"], other["last_tried"])
                was_fixed_here |= added["successes"] > 0
        seen_here = max(ours["frequency"] - base["frequency"], 0)
        return theirs | {
            "error_type": ours["error_type"] or theirs["error_type"],
            "context": ours["context"] or theirs["context"],
            "frequency": theirs["frequency"] + seen_here,
            "unfixed": ours["unfixed"] if was_fixed_here else theirs["unfixed"] + seen_here,
            "first_seen": min(ours["first_seen"], theirs["first_seen"]),
            "last_seen": max(ours["last_seen"], theirs["last_seen"]),
            "fixes": fixes,
        }

    def write(self, tx: Transaction, id: str | None, state: State) -> None:
        before, fixes = rows.LESSONS.get(tx, id) if id else None, state["fixes"]
        dict(json.loads(state["context"] or "{}"))  # Or it could never be read.
        for fix in rows.fixes_of(tx, before) if before else ():
            if before and _name_of(fix.text) not in fixes:
                self._recording.delete_fix(tx, before, fix.text)
        tx.emit("lesson.synced", state["id"])
        document = before.document if before else None
        if fixes and not document:
            document = closeness.add_document(tx, state["signature"])
        columns = {name: state[name] for name in _LESSON} | {
            "digest": bytes.fromhex(state["digest"]),
            "successes": sum(fix["successes"] for fix in fixes.values()),
            "seen_day": active_days.ensure_started(tx),
            "document": document,
        }
        if before:
            tx.update("lessons", seq := before.seq, **columns)
            tx.execute("DELETE FROM lesson_fixes WHERE lesson = :seq", seq=seq)
        else:
            seq = tx.insert("lessons", **columns)
        for each in fixes.values():
            tx.insert("lesson_fixes", lesson=seq, **{name: each[name] for name in _FIX})

    def delete(self, tx: Transaction, id: str) -> None:
        self._recording.delete(tx, id)

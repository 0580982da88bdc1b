"""Erases a session with all that was said and observed in it."""

from __future__ import annotations

from functools import partial

from hypnod._contract.json_text import to_json
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store import erasures
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.memory import Lifecycle
from hypnod_daemon.subjects.sessions import messages, observations, rows

_KIND = "session"


def eraser(memories: Lifecycle) -> erasures.Eraser:
    return erasures.Eraser(_KIND, "SELECT namespace, id FROM sessions", partial(erase, memories))


def erase(memories: Lifecycle, tx: Transaction, id: str) -> bool:
    """Erase a session, and return whether it left anything. Decisions and notes stay."""
    # Sleep may have pruned some, which undoing the cycle would bring back.
    pruned = journal.mentioning(tx, to_json({"kind": "message"})[1:-1])
    of_session = journal.mentioning(tx, to_json({"session": id})[1:-1])
    ids = {*messages.every_id(tx, id), *observations.every_id(tx, id), *set(pruned) & {*of_session}}
    for memory_id in sorted(ids):
        memories.erase(tx, memory_id)
    if session := rows.SESSIONS.get(tx, id):
        tx.emit("session.deleted", id)
        tx.delete("sessions", session.seq)
    erasures.note(tx, _KIND, id)
    return bool(session or ids)

"""Branches: what is known about a line of work, across its sessions."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.json_text import to_json
from hypnod.v1 import branches_pb2 as pb
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store import active_days, tallies
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.sessions import work
from hypnod_daemon.subjects.sessions.rows import Session

_TASKS_IN_A_BRIEFING = 10


class Branch(NamedTuple):
    """What is known about a line of work, as it is stored."""

    seq: int
    namespace: str
    name: str
    feature: str
    phase: str
    plan: str
    pending: str
    sessions: int
    archived: bool
    updated_at: int
    updated_day: int
    agent: str


BRANCHES = Table("branches", Branch, "branch", key="name")


def after(view: View, name: str, *, archived: bool) -> Iterator[Branch]:
    return BRANCHES.select(
        view, "name > :name AND archived = :archived ORDER BY name", name=name, archived=archived
    )


def update(
    tx: Transaction, name: str, entries: Sequence[work.Entry], most: int, **changes: Any
) -> None:
    tx.emit("branch.updated", name)
    if not BRANCHES.get(tx, name):
        tx.insert("branches", name=name, updated_at=0, updated_day=0, agent=tx.agent)
        tallies.require_within(tx, "branches", most, "sessions.max_branches")
    branch = BRANCHES.require(tx, name)
    work.append(tx, "branch", branch.seq, entries)
    completed = set(work.texts(entries, work.COMPLETED))
    pending = json.loads(changes.pop("pending", branch.pending))
    still_open = to_json([task for task in pending if task not in completed])
    _save(tx, branch, archived=False, pending=still_open, **changes)


def promote(tx: Transaction, session: Session, most: int) -> None:
    if not session.branch:
        raise FailedPrecondition(f"Session {session.id} has no branch.", "NO_BRANCH")
    entries, known = work.of(tx, "session", session.seq), BRANCHES.get(tx, session.branch)
    folded = work.of(tx, "branch", known.seq) if known else []
    pending, completed = (
        json.loads(known.pending if known else "[]"),
        work.texts(folded, work.COMPLETED),
    )
    opened = [
        task for task in json.loads(session.pending or "[]") if task not in {*pending, *completed}
    ]
    if session.promoted and not opened and set(entries) <= set(folded):
        return
    pending += opened
    count = (known.sessions if known else 0) + (not session.promoted)
    update(
        tx,
        session.branch,
        entries,
        most,
        sessions=count,
        pending=to_json(list(dict.fromkeys(pending))),
    )
    tx.update("sessions", session.seq, promoted=True)


def archive(tx: Transaction, name: str) -> None:
    if not (branch := BRANCHES.require(tx, name)).archived:
        tx.emit("branch.merged", name)
        _save(tx, branch, archived=True)


def _save(tx: Transaction, branch: Branch, **changes: Any) -> None:
    tx.update(
        "branches", branch.seq, updated_at=tx.now, updated_day=active_days.start(tx), **changes
    )


def briefing(view: View, session: Session) -> Iterator[str]:
    branch = BRANCHES.get(view, session.branch)
    if branch and not branch.archived:
        for task in json.loads(branch.pending)[:_TASKS_IN_A_BRIEFING]:
            yield f"Open on {branch.name}: {task[:300]}"


def present(view: View, branch: Branch, *, with_work: bool = True) -> pb.Branch:
    return pb.Branch(
        name=branch.name,
        namespace=branch.namespace,
        agent=branch.agent,
        feature=branch.feature,
        phase=branch.phase,
        plan=branch.plan,
        pending=json.loads(branch.pending),
        work=work.message(work.of(view, "branch", branch.seq)) if with_work else None,
        sessions=branch.sessions,
        archived=bool(branch.archived),
        updated_at=stamp(branch.updated_at),
    )

"""Reads the log that `Transaction.emit` appends to."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from hypnod._contract.errors import FailedPrecondition
from hypnod_daemon.engine.store.namespaces import tombstone
from hypnod_daemon.engine.store.transaction import Transaction, View

RESTORED = "namespace.restored"


class EventRow(NamedTuple):
    """One event, as the log stores it."""

    revision: int
    namespace: str
    type: str
    subject: str
    agent: str
    at: int
    parent: str
    payload: str


def head(view: View) -> int:
    return view.value("SELECT max(revision) FROM events") or 0


def discarded(view: View) -> list[list[int]]:
    """Pairs of revisions, between which are those that a restore threw away."""
    ranges: list[list[int]] = json.loads(view.meta("discarded") or "[]")
    return ranges


def pruned_through(view: View) -> int:
    return view.value("SELECT pruned_through FROM namespaces WHERE namespace = :namespace") or 0


def pruned_anywhere(view: View) -> int:
    return view.meta("events_pruned_through") or 0


def read_everywhere(view: View, after: int, limit: int) -> list[EventRow]:
    sql = "SELECT * FROM events WHERE revision > :after ORDER BY revision LIMIT :limit"
    return [EventRow(*row) for row in view.scan(sql, after=after, limit=limit)]


def prune(tx: Transaction, before: int) -> int:
    """Remove some of the events from before a time, oldest first, and return how many."""
    removed = tx.rows(
        "DELETE FROM events WHERE at < :before AND revision IN ("
        "  SELECT revision FROM events WHERE revision < :head ORDER BY revision LIMIT 200"
        ") RETURNING namespace, revision",
        before=before,
        head=head(tx),
    )
    for namespace, revision in dict(sorted(removed)).items():
        tx.execute(
            "UPDATE namespaces SET pruned_through = max(pruned_through, :revision) "
            "WHERE namespace = :name",
            name=namespace,
            revision=revision,
        )
        tx.set_meta("events_pruned_through", max(revision, pruned_anywhere(tx)))
    return len(removed)


def read(view: View, after: int) -> Iterator[EventRow]:
    """The namespace's events after a cursor, which must be one that the log still covers."""
    newest, pruned = head(view), pruned_through(view)
    if after > newest:
        raise FailedPrecondition(
            f"Revision {after} is ahead of this store, which is at {newest}. The cursor is from "
            "another store or a discarded history; read the current state and start from there.",
            "CURSOR_UNKNOWN",
            revision=newest,
        )
    if any(low < after < high for low, high in discarded(view)):
        raise FailedPrecondition(
            f"Revision {after} was discarded when a backup was restored. Read the current state, "
            f"and go on after {newest}.",
            "CURSOR_UNKNOWN",
            revision=newest,
        )
    if after < pruned:
        raise FailedPrecondition(
            f"Events up to revision {pruned} have been pruned; the log is whole from revision "
            f"{pruned + 1}. Read the current state, then go on after {pruned} or later.",
            "CURSOR_EXPIRED",
            oldest_revision=pruned + 1,
        )
    rows = view.scan(
        "SELECT * FROM events WHERE namespace = :namespace AND revision > :after UNION ALL "
        "SELECT * FROM events WHERE namespace = :erased AND revision > :after UNION ALL "
        "SELECT * FROM events WHERE namespace = '' AND revision > :after ORDER BY revision",
        after=after,
        erased=tombstone(view.namespace),
    )
    return map(EventRow._make, rows)


def matches(event_type: str, wanted: tuple[str, ...]) -> bool:
    """Whether a type is one of those wanted, or below one: "memory" takes in "memory.erased"."""
    return not wanted or any(f"{event_type}.".startswith(f"{each}.") for each in wanted)

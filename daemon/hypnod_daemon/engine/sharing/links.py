"""Keeps track of which items have changed here. None of it needs Postgres to be there."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from hypnod_daemon.engine.export.catalogue import IMPORTED_EVENT
from hypnod_daemon.engine.sharing.shared_types import SharedType, SharedTypes, State, digest
from hypnod_daemon.engine.store import event_log
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View

# A link's state, if it is not the plain ''.
DELETED = "deleted"  # Here, and for everybody.
PRUNED = "pruned"  # Here only.
REPLACED = "replaced"  # Deleted and then made anew, so nothing of the old one may be merged in.
REGROWN = "regrown"  # Pruned and then made anew, so all of the old one must be.
REJOINED = "rejoined"  # Postgres has lost its history, and what it has may be older.

BATCH = 500


class Progress(NamedTuple):
    """How far a namespace has got in scanning its own events and pulling from Postgres."""

    namespace: str
    is_whole: bool
    scanned: int
    pulled: int
    epoch: str
    erasures: int
    batch: str
    surveys: str
    reader: str
    witnessed: int


class Link(NamedTuple):
    """Ties a local record to its item in Postgres, and says whether it has changed."""

    seq: int
    namespace: str
    key: str
    type_name: str
    subject: str
    state: str
    is_single: bool
    is_ours: bool
    changes: int
    since: int
    base: str | None
    sending: str | None
    error: str
    is_outdated: bool

    @property
    def digest(self) -> str | None:
        return json.loads(self.base)[0] if self.base else None

    @property
    def outline(self) -> Any:
        return json.loads(self.base)[1] if self.base else None

    @property
    def stamp(self) -> int:
        return json.loads(self.base)[2] if self.base else 0


LINKS = Table("sync_links", Link, "link", key="key")


def base_for(shared_type: SharedType, state: State, body: str, stamp: int) -> str:
    return json.dumps([digest(body), shared_type.outline(state), stamp], separators=(",", ":"))


def progress(view: View) -> Progress | None:
    row = view.row("SELECT * FROM sync_progress WHERE namespace = :namespace")
    return Progress(*row) if row else None


def advance(tx: Transaction, **columns: Any) -> None:
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    tx.execute(f"UPDATE sync_progress SET {assignments} WHERE namespace = :namespace", **columns)


def enrol(tx: Transaction, types: SharedTypes, *, is_whole: bool) -> None:
    """Start to follow a namespace, or change how much of it is shared."""
    before = progress(tx)
    tx.execute(
        "INSERT OR IGNORE INTO sync_progress (namespace, is_whole, scanned) "
        "VALUES (:namespace, 0, :head)",
        head=event_log.head(tx),
    )
    advance(tx, is_whole=is_whole)
    if is_whole and not (before and before.is_whole):
        # Like a database that we have never seen: nothing that it did meanwhile erases our copy.
        advance(tx, pulled=0, epoch="", witnessed=0)
        rejoin(tx)
        survey_again(tx, types)


def by_key(view: View, key: str) -> Link | None:
    return LINKS.first(view, "key = :key", key=key)


def by_subject(view: View, shared_type: SharedType, id: str) -> Link | None:
    return LINKS.first(view, "subject = :id AND sort = :sort", id=id, sort=shared_type.name)


def unsent(view: View, *, is_whole: bool, limit: int = BATCH) -> list[Link]:
    condition = "changes AND (:is_whole OR is_single) ORDER BY since, seq LIMIT :limit"
    return list(LINKS.select(view, condition, is_whole=is_whole, limit=limit))


def mark(tx: Transaction, link: Link, **columns: Any) -> None:
    since = link.since if link.changes else tx.now
    tx.update(
        "sync_links", link.seq, changes=link.changes + 1, since=since, is_outdated=False, **columns
    )


def note_change(tx: Transaction, shared_type: SharedType, id: str, *, may_add: bool) -> Link | None:
    if (identity := shared_type.identity(tx, id)) is None:
        return None
    link = by_key(tx, key := shared_type.key_of(identity))
    if link and link.error and not may_add:
        return None  # It only shares its id with what somebody else has shared.
    if link and link.state == DELETED and not may_add:
        return None  # What was shared is gone, and nobody has asked to share this one.
    if link is None:
        if may_add:
            tx.insert(
                "sync_links", key=key, sort=shared_type.name, subject=id, changes=1, since=tx.now
            )
    elif link.state == PRUNED:
        mark(tx, link, subject=id, state="" if id == link.subject else REGROWN)
    else:
        mark(tx, link, subject=id, state=REPLACED if link.state == DELETED else link.state)
    return link


def _note_removal(tx: Transaction, shared_type: SharedType, id: str, state: str) -> None:
    if not (link := by_subject(tx, shared_type, id)) or link.error:
        return
    if state == PRUNED and not shared_type.deletion_is_final:  # It expired, as it will everywhere.
        if link.changes:
            mark(tx, link, state=DELETED)
        else:
            tx.delete("sync_links", link.seq)
    else:
        mark(tx, link, state=state)


def has_news(view: View) -> bool:
    return bool(
        view.value(
            "SELECT 1 FROM sync_progress p WHERE namespace = :namespace AND EXISTS "
            "(SELECT 1 FROM events WHERE namespace = :namespace AND revision > p.scanned)"
        )
    )


def scan(tx: Transaction, types: SharedTypes) -> int:
    """Turn some of the new events into marks on links, and return how many."""
    if not (known := progress(tx)):
        return 0
    events = tx.rows(
        "SELECT revision, type, subject, at FROM events WHERE namespace = :namespace "
        "AND revision > :after ORDER BY revision LIMIT :limit",
        after=known.scanned,
        limit=BATCH,
    )
    by_family = {shared_type.events: shared_type for shared_type in types.values()}
    now = tx.now
    for _, type, id, at in events:
        tx.now = min(at, now)  # The lag counts from the change.
        family, _, what = type.partition(".")
        if type == IMPORTED_EVENT and known.is_whole:
            survey_again(tx, types)
        elif not (shared_type := by_family.get(family)) or what in ("synced", "upgrade", "degrade"):
            continue
        elif what in (shared_type.deleted, shared_type.pruned):
            _note_removal(tx, shared_type, id, DELETED if what == shared_type.deleted else PRUNED)
        else:
            note_change(tx, shared_type, id, may_add=known.is_whole)
    tx.now = now
    if events:
        advance(tx, scanned=events[-1][0])
    return len(events)


def scan_all(tx: Transaction, types: SharedTypes) -> None:
    while scan(tx, types) == BATCH:
        pass


def survey_again(tx: Transaction, types: SharedTypes) -> None:
    """Queue a pass over each type's rows, to link those that events did not announce.

    A pass that is under way goes on, so that a long import does not keep starting it over.
    """
    surveys = json.loads(known.surveys) if (known := progress(tx)) else []
    surveys += [[name, 0] for name in types if [name, 0] not in surveys]
    advance(tx, surveys=json.dumps(surveys))


def rows_after(view: View, shared_type: SharedType, after: int) -> list[tuple[int, str]]:
    return view.rows(
        f"SELECT rowid, id FROM {shared_type.table} WHERE namespace = :namespace "
        "AND rowid > :after ORDER BY rowid LIMIT :limit",
        after=after,
        limit=BATCH,
    )


def survey(tx: Transaction, types: SharedTypes) -> None:
    """Give links to some of the rows that came without events."""
    if not (known := progress(tx)) or not (surveys := json.loads(known.surveys)):
        return
    (name, after), *others = surveys
    rows = rows_after(tx, types[name], after) if known.is_whole else []
    for _, id in rows:
        note_change(tx, types[name], id, may_add=True)
    advance(
        tx, surveys=json.dumps([[name, rows[-1][0]], *others] if len(rows) == BATCH else others)
    )


def rejoin(tx: Transaction) -> None:
    tx.execute(
        "UPDATE sync_links SET changes = changes + 1, since = :now, "
        f"state = iif(state = '', '{REJOINED}', state) "
        "WHERE namespace = :namespace AND error = '' AND base IS NOT NULL"
    )

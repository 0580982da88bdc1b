"""The SQL of memories. Every change goes through here, which keeps the indexes informed."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from hypnod._contract.errors import NotFound
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.search import documents
from hypnod_daemon.engine.store.transaction import Transaction, View, only

CORPUS = "memory"
# After these, nothing is left to tell what sort of memory it was.
GONE_EVENTS = ("memory.erased", "memory.pruned")


# In the same form as `identified`, the sessions that memories name.
NAMED_SESSIONS = "SELECT namespace, session, '' FROM memory_versions"


class MemoryRow(NamedTuple):
    """A memory, one of its versions, and the number of its namespace's active day."""

    seq: int
    namespace: str
    id: str
    key: str
    kind: str
    version: int
    fingerprint: bytes | None
    confirmed_at: int
    expires_at: int | None
    cherished: bool
    hidden: str
    relevance: float
    anchor_day: int
    composted_day: int | None
    used_at: int
    uses: int
    fresh_uses: int
    lasting: bool
    hidden_since: int | None
    was_permanent: bool

    document: int
    at: int
    until: int | None
    recorded_at: int
    revision: int
    agent: str
    author: str
    session: str
    section: str
    parent: str
    tags: str
    metadata: str
    text: str

    today: int

    @property
    def said_at(self) -> int:
        """When this was last said to hold, which a repeat moves on."""
        return self.confirmed_at if self.until is None else self.at

    @property
    def held_until(self) -> int:
        """When the memory expires, or when it was hidden if that is earlier."""
        hidden_since = self.hidden_since if self.hidden else None
        return min(each for each in (self.expires_at, hidden_since, FOREVER) if each is not None)

    def hidden_at(self, now: int) -> str:
        """Why it is hidden, or ''. Expiry takes effect at once, before sleep writes it down."""
        expired = self.expires_at is not None and self.expires_at <= now
        return self.hidden or ("expired" if expired else "")


_VERSION_STARTS = MemoryRow._fields.index("document")
MEMORY_COLUMNS = MemoryRow._fields[:_VERSION_STARTS]
VERSION_COLUMNS = MemoryRow._fields[_VERSION_STARTS:-1]

_SELECT = "SELECT {}, {}, (SELECT active_days FROM activity WHERE namespace = :namespace)".format(
    ", ".join(f"m.{column}" for column in MEMORY_COLUMNS),
    ", ".join(f"v.{column}" for column in VERSION_COLUMNS),
)
_CURRENT = f"{_SELECT} FROM memories m CROSS JOIN memory_versions v ON v.document = m.document"
_ANY_VERSION = f"{_SELECT} FROM memory_versions v CROSS JOIN memories m ON m.seq = v.memory"

_ALTERING = frozenset(("hidden", "expires_at", "document", "confirmed_at"))

VISIBLE = "(m.hidden = '' AND (m.expires_at IS NULL OR m.expires_at > :now))"


def current(view: View, condition: str, /, **values: Any) -> Iterator[MemoryRow]:
    """Memories (`m`) with their current versions (`v`). The condition may end in ORDER BY."""
    sql = f"{_CURRENT} WHERE m.namespace = :namespace AND {condition}"
    return map(MemoryRow._make, view.scan(sql, **values))


def versions(view: View, condition: str, /, **values: Any) -> Iterator[MemoryRow]:
    """Like `current`, but going by versions, past ones too."""
    sql = f"{_ANY_VERSION} WHERE m.namespace = :namespace AND {condition}"
    return map(MemoryRow._make, view.scan(sql, **values))


def identified(condition: str = "1") -> str:
    """A SELECT of the namespace, id and text of the memories that meet a condition."""
    tables = "memories m JOIN memory_versions USING (document)"
    return f"SELECT m.namespace, id, text FROM {tables} WHERE {condition}"


def by_id(view: View, id: str) -> MemoryRow | None:
    return only(current(view, "m.id = :id", id=id))


def by_key(view: View, key: str) -> MemoryRow | None:
    return only(current(view, "m.key = :key AND m.key != ''", key=key))


def by_documents(view: View, wanted: Iterable[int]) -> dict[int, MemoryRow]:
    found = versions(
        view, "v.document IN (SELECT value FROM json_each(:ids))", ids=str(list(wanted))
    )
    return {row.document: row for row in found}


def require(view: View, id: str) -> MemoryRow:
    if row := by_id(view, id):
        return row
    raise NotFound(f"There is no memory {id!r} in the namespace {view.namespace!r}.", "NO_MEMORY")


def history(view: View, seq: int, after: tuple[int, int] = (-FOREVER, 0)) -> Iterator[MemoryRow]:
    return versions(
        view,
        "v.memory = :seq AND (v.at, v.revision) > (:at, :revision) ORDER BY v.at, v.revision",
        seq=seq,
        at=after[0],
        revision=after[1],
    )


def stored_after(view: View, document: int, limit: int) -> list[MemoryRow]:
    """The versions that were written next after one, in that order, whether or not current."""
    following = view.column(
        "SELECT id FROM documents WHERE namespace = :namespace AND corpus = :corpus "
        "AND id > :after ORDER BY id LIMIT :limit",
        corpus=CORPUS,
        after=document,
        limit=limit,
    )
    return [row for _, row in sorted(by_documents(view, following).items())]


def stored_last(view: View, document: int, limit: int) -> list[MemoryRow]:
    """Like `stored_after`, but if there are too many it gives the last ones."""
    skipped = view.value(
        "SELECT id FROM documents WHERE namespace = :namespace AND corpus = :corpus "
        "AND id > :after ORDER BY id DESC LIMIT 1 OFFSET :limit",
        corpus=CORPUS,
        after=document,
        limit=limit,
    )
    return stored_after(view, skipped or document, limit)


def before(view: View, row: MemoryRow) -> MemoryRow | None:
    """The message that was stored before one in its session, if that is visible."""
    if row.kind != "message" or not row.session:
        return None
    seq = view.value(
        "SELECT max(memory) FROM memory_versions WHERE namespace = :namespace "
        "AND session = :session AND session != '' AND memory < :seq",
        session=row.session,
        seq=row.seq,
    )
    return only(current(view, f"m.seq = :seq AND m.kind = 'message' AND {VISIBLE}", seq=seq))


def set_standing(tx: Transaction, id: str, standing: int) -> None:
    """Note whether a memory holds a fact that stands (1), only replaced ones (-1), or none."""
    changed = tx.column(
        "UPDATE memory_versions SET standing = :standing WHERE standing != :standing "
        "AND document = (SELECT document FROM memories WHERE id = :id) RETURNING document",
        id=id,
        standing=standing,
    )
    tx.changes.documents.update(changed)


def of_kind(view: View, kind: str) -> list[tuple[int, str]]:
    """The `seq` and id of each visible memory of a kind."""
    here = f"namespace = :namespace AND {VISIBLE}"
    return view.rows(f"SELECT seq, id FROM memories m WHERE {here} AND kind = :kind", kind=kind)


def exists_sql(id: str, condition: str = "1") -> str:
    """A condition for another subject's SQL: that an expression is the id of a memory `m`."""
    return f"EXISTS (SELECT 1 FROM memories m WHERE m.id = {id} AND {condition})"


def searchable_text(view: View, document: int) -> str | None:
    row = view.row("SELECT author, text FROM memory_versions WHERE document = :id", id=document)
    return with_author(*row) if row else None


def tags_of(stored: str) -> list[str]:
    return json.loads(stored) if stored else []


def later(one: int | None, other: int | None) -> int | None:
    """The later of two expiry times, where None means never."""
    return None if one is None or other is None else max(one, other)


def with_author(author: str, text: str) -> str:
    """What is indexed. "I moved to Oslo" answers "where does Ann live?" only with its author."""
    return f"{author}: {text}" if author else text


def update(tx: Transaction, row: MemoryRow, **changes: Any) -> MemoryRow:
    """Change columns of the memory itself."""
    tx.update("memories", row.seq, **changes)
    tx.changes.documents.add(row.document)
    if any(changes.get(name, old) != old for name, old in _shared_by_versions(row)):
        tx.changes.documents.update(_documents_of(tx, row.seq))
    if not _ALTERING.isdisjoint(changes):
        tx.changes.altered_ids.add(row.id)
    changed = row._replace(**changes)
    if row.held_until < changed.held_until == FOREVER:
        tx.changes.revived_ids.add(row.id)
    return changed


def _shared_by_versions(row: MemoryRow) -> list[tuple[str, Any]]:
    return [("hidden", row.hidden), ("expires_at", row.expires_at), ("kind", row.kind)]


def end_version(tx: Transaction, document: int, until: int) -> None:
    tx.update("memory_versions", document, until=until)
    tx.changes.documents.add(document)


def delete_version(tx: Transaction, document: int) -> None:
    tx.execute("DELETE FROM memory_versions WHERE document = :id", id=document)
    documents.remove(tx, document)


def delete(tx: Transaction, row: MemoryRow) -> None:
    for document in _documents_of(tx, row.seq):
        delete_version(tx, document)
    tx.execute("DELETE FROM memories WHERE seq = :seq", seq=row.seq)
    tx.changes.altered_ids.add(row.id)


def _documents_of(view: View, seq: int) -> list[int]:
    return view.column("SELECT document FROM memory_versions WHERE memory = :seq", seq=seq)


def count(view: View) -> int:
    """How many memories the namespace has, including hidden ones."""
    return int(view.value("SELECT count(*) FROM memories WHERE namespace = :namespace"))

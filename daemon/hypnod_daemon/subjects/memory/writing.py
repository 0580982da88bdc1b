"""Remembering and revising: new memories, repeats, and versions that arrive in any order."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.clock import DAY, MINUTE
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.rpc.messages import require_version
from hypnod_daemon.engine.search import documents, terms
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import Transaction, only
from hypnod_daemon.subjects.memory import indexing, rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.drafts import Draft, circumstances, fingerprint
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle, require_visible
from hypnod_daemon.subjects.memory.rows import MemoryRow


class Writing:
    """Decides whether a write is a new memory, a repeat or a new version, and stores it."""

    def __init__(self, decay: Decay, lifecycle: Lifecycle) -> None:
        self._decay = decay
        self._lifecycle = lifecycle

    def remember(self, tx: Transaction, draft: Draft) -> MemoryRow:
        if draft.key:
            return self._remember_keyed(tx, draft)
        if draft.kind == Kind.MESSAGE:
            return self.create(tx, draft, mergeable=False)
        if same := _find_repeat(tx, draft):
            if _brings_new_vector(tx, same, draft):
                return self.supersede(tx, same, replace(draft, at=same.confirmed_at, force=True))
            # Neither write may lose time that it asked for.
            later = rows.later(same.expires_at, _expiry(tx, draft))
            confirmed_at = max(same.confirmed_at, _time_of(tx, same, draft))
            return self._lifecycle.reinforce(tx, same, expires_at=later, confirmed_at=confirmed_at)
        return self.create(tx, draft, mergeable=True)

    def _remember_keyed(self, tx: Transaction, draft: Draft) -> MemoryRow:
        row = rows.by_key(tx, draft.key)
        version = row.version if row and not row.hidden_at(tx.now) else 0
        require_version(f"The key {draft.key!r}", version, draft.if_version)
        if row is None:
            return self.create(tx, draft, mergeable=False)
        row = _no_later_than_now(tx, row, draft)
        at = _time_of(tx, row, draft)
        is_repeat = (
            version and at >= row.at and row.kind == draft.kind and _says_the_same(row, draft)
        )
        is_another_day = _is_dated(tx, draft) and at - row.confirmed_at >= DAY and not row.cherished
        if not is_repeat or is_another_day or _brings_new_vector(tx, row, draft):
            return self.supersede(tx, row, draft)
        changes = {"confirmed_at": max(at, row.confirmed_at)}
        if not row.cherished and at >= row.confirmed_at:
            return self._lifecycle.reinforce(tx, row, expires_at=_expiry(tx, draft), **changes)
        return self._lifecycle.reinforce(tx, row, **changes)

    def revise(self, tx: Transaction, row: MemoryRow, draft: Draft) -> MemoryRow:
        """Give a memory the draft's text, and keep the rest."""
        require_visible(tx, row)
        require_version(f"Memory {row.id}", row.version, draft.if_version)
        revised = replace(
            _draft_of(row),
            text=draft.text,
            analysis=draft.analysis._replace(
                terms=draft.analysis.terms + (terms.pack(row.author) if row.author else b"")
            ),
            at=draft.at,
            ttl=row.expires_at and row.expires_at - tx.now,
            force=draft.force,
        )
        return self.supersede(tx, row, revised)

    def create(
        self, tx: Transaction, draft: Draft, *, mergeable: bool, in_sleep: bool = False
    ) -> MemoryRow:
        """A new memory. One that is not mergeable has an identity beyond its text."""
        id = new_id(tx.now)
        today = active_days.today(tx) if in_sleep else active_days.start(tx)
        at = tx.now if draft.at is None else draft.at
        revision = tx.emit("memory.remembered", id, parent=draft.parent)
        memory: dict[str, Any] = {
            "id": id,
            "key": draft.key,
            "kind": draft.kind,
            "version": revision,
            "fingerprint": fingerprint(tx.namespace, draft) if mergeable else None,
            "confirmed_at": at,
            "expires_at": _expiry(tx, draft),
            "cherished": draft.kind == Kind.BELIEF,
            "hidden": "",
            "relevance": self._decay.kinds[draft.kind].start,
            "anchor_day": today,
            "composted_day": None,
            "used_at": tx.now,
            "uses": 0,
            "fresh_uses": 0,
            "lasting": False,
            "hidden_since": None,
            "was_permanent": False,
        }
        version = _version_of(tx, draft, revision, at, until=None)
        seq, document = indexing.add_memory(tx, memory, version, draft.analysis, draft.supplied)
        return MemoryRow(seq, tx.namespace, document=document, today=today, **memory, **version)

    def supersede(self, tx: Transaction, row: MemoryRow, draft: Draft) -> MemoryRow:
        """Add a version. It becomes the current one unless the memory has a later one."""
        if row.cherished and not draft.force and not row.hidden_at(tx.now):
            raise FailedPrecondition(
                f"Memory {row.id} is cherished. Pass force to change its text.", "CHERISHED"
            )
        row = _no_later_than_now(tx, row, draft)._replace(today=active_days.start(tx))
        at = _time_of(tx, row, draft)
        if at < row.confirmed_at:
            require_visible(tx, row)  # Or the write would succeed and be nowhere to be seen.
            return _file_late_arrival(tx, row, draft, at)
        revision = tx.emit("memory.revised", row.id, parent=draft.parent)
        rows.end_version(tx, row.document, min(at, max(row.at, row.held_until)))
        version = _add_version(tx, row.seq, draft, revision, at)
        return rows.update(
            tx,
            row._replace(**version),
            document=version["document"],
            version=revision,
            kind=draft.kind,
            fingerprint=row.fingerprint and fingerprint(tx.namespace, draft),
            confirmed_at=at,
            expires_at=_expiry(tx, draft),
            cherished=row.cherished or (draft.kind == Kind.BELIEF and row.kind != Kind.BELIEF),
            hidden="",
            relevance=max(self._decay.relevance(row), self._decay.kinds[draft.kind].start),
            anchor_day=row.today,
            composted_day=None,
            used_at=tx.now,
        )


def _file_late_arrival(tx: Transaction, row: MemoryRow, draft: Draft, at: int) -> MemoryRow:
    """Put a version into the history, and leave the current text as it is."""
    in_order = "v.memory = :seq AND v.at {} :at ORDER BY v.at {order}, v.revision {order} LIMIT 1"
    before = only(rows.versions(tx, in_order.format("<=", order="DESC"), seq=row.seq, at=at))
    after = only(rows.versions(tx, in_order.format(">", order="ASC"), seq=row.seq, at=at))
    if before and before.at == at and _says_the_same(before, draft):
        return row
    revision = tx.emit("memory.backdated", row.id, parent=draft.parent)
    if before:
        rows.end_version(tx, before.document, at)
    _add_version(tx, row.seq, draft, revision, at, until=after.at if after else row.confirmed_at)
    if after:
        return row
    # It falls between the current text's first mention and a repeat, from which that holds again.
    again = _add_version(tx, row.seq, _draft_of(row), revision, row.confirmed_at)
    return rows.update(tx, row._replace(**again), document=again["document"], version=revision)


def _add_version(
    tx: Transaction, seq: int, draft: Draft, revision: int, at: int, *, until: int | None = None
) -> dict[str, Any]:
    version = _version_of(tx, draft, revision, at, until)
    document = indexing.add_version(tx, seq, version, draft.analysis, draft.supplied)
    return version | {"document": document}


def _version_of(
    tx: Transaction, draft: Draft, revision: int, at: int, until: int | None
) -> dict[str, Any]:
    return {
        "at": at,
        "until": until,
        "recorded_at": tx.now,
        "revision": revision,
        "agent": tx.agent,
        "author": draft.author,
        "session": draft.session,
        "section": draft.section,
        "parent": draft.parent,
        "tags": draft.tags,
        "metadata": draft.metadata,
        "text": draft.text,
    }


def _draft_of(row: MemoryRow) -> Draft:
    return Draft(
        row.text,
        indexing.analyse(row.author, row.text),
        kind=row.kind,
        tags=row.tags,
        metadata=row.metadata,
        author=row.author,
        session=row.session,
        section=row.section,
        parent=row.parent,
    )


def _find_repeat(tx: Transaction, draft: Draft) -> MemoryRow | None:
    condition = f"m.fingerprint = :fingerprint AND m.kind = :kind AND {rows.VISIBLE}"
    wanted = fingerprint(tx.namespace, draft)
    alike = rows.current(tx, condition, fingerprint=wanted, kind=draft.kind)
    same = [row for row in alike if row.text == draft.text]
    if (at := draft.at) is not None and _is_dated(tx, draft):
        # The same words about another day tell of another event.
        same = [row for row in same if min(abs(at - row.at), abs(at - row.confirmed_at)) < DAY]
    return max(same, key=lambda row: row.confirmed_at, default=None)


def _is_dated(tx: Transaction, draft: Draft) -> bool:
    """Whether a write names a time other than that at which it was made."""
    return draft.at is not None and abs(draft.at - tx.now) > MINUTE


def _says_the_same(row: MemoryRow, draft: Draft) -> bool:
    return row.text == draft.text and circumstances(row) == circumstances(draft)


def _brings_new_vector(tx: Transaction, row: MemoryRow, draft: Draft) -> bool:
    return bool(draft.supplied) and draft.supplied != documents.supplied_for(tx, row.document)


def _time_of(tx: Transaction, row: MemoryRow, draft: Draft) -> int:
    if draft.at is not None:
        return draft.at
    # If the clock has stepped back, a write without a time must still follow the one before it.
    return max(tx.now, row.confirmed_at)


def _no_later_than_now(tx: Transaction, row: MemoryRow, draft: Draft) -> MemoryRow:
    """Before a write about the present, date what was dated ahead to when it was written."""
    is_from_the_present = draft.at is None or row.recorded_at <= draft.at <= tx.now + MINUTE
    if not is_from_the_present or row.confirmed_at <= max(tx.now + MINUTE, row.used_at):
        return row
    history = list(rows.history(tx, row.seq))
    end = tx.now
    for version in reversed(history):
        until = version.until and min(version.until, end)
        end = version.at if version.at <= end else min(version.recorded_at, end)
        if (end, until) != (version.at, version.until):
            tx.update("memory_versions", version.document, at=end, until=until)
            tx.changes.rebuilt_documents = True
    row = rows.require(tx, row.id)
    return rows.update(tx, row, confirmed_at=row.at)


def _expiry(tx: Transaction, draft: Draft) -> int | None:
    return None if draft.ttl is None else tx.now + draft.ttl

"""Memories between machines: what they say and have said, but not how they have faded."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from hypnod._contract import limits
from hypnod._contract.errors import NotFound
from hypnod_daemon.engine.sharing.shared_types import SharedType, State, digest
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import indexing, rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.drafts import fingerprint
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.rows import MemoryRow

_VERSION = tuple(c for c in rows.VERSION_COLUMNS if c not in ("document", "until", "revision"))
# What goes with the current text, and what is decided apart from it.
_SAID, _FLAGS = ("kind", "confirmed_at", "expires_at"), ("cherished", "forgotten")
# The latest part of a history travels with each edit.
MOST_VERSIONS, _MOST_CHARACTERS = 500, 8 * limits.MIB


def _named(versions: Iterable[State]) -> dict[str, State]:
    """Versions by a name that is the same on every machine. It omits `at`, which may move."""
    seen: Counter[str] = Counter()
    named = {}
    for version in versions:
        name = digest(json.dumps([version[c] for c in _VERSION if c != "at"]))[:16]
        seen[name] += 1
        named[f"{name}.{seen[name]}"] = version
    return named


def _latest(versions: list[State]) -> list[State]:
    kept: list[State] = []
    size = 0
    for version in reversed(versions[-MOST_VERSIONS:]):
        if (size := size + len(version["text"]) + len(version["metadata"])) > _MOST_CHARACTERS:
            break
        kept.append(version)
    return kept[::-1]


def _version_of(row: MemoryRow) -> State:
    return {name: getattr(row, name) for name in _VERSION}


def _move(tx: Transaction, version: MemoryRow, at: int, revision: int, until: int | None) -> int:
    if (version.at, version.revision, version.until) != (at, revision, until):
        tx.update("memory_versions", version.document, at=at, revision=revision, until=until)
        tx.changes.rebuilt_documents |= version.at != at
    tx.changes.documents.add(version.document)
    return version.document


class SharedMemories(SharedType):
    """How a memory and its history are shared through Postgres."""

    name, events, table = "memory", "memory", "memories"
    deleted, pruned = "erased", "pruned"

    def __init__(self, decay: Decay, lifecycle: Lifecycle) -> None:
        self._decay = decay
        self._lifecycle = lifecycle

    def identity(self, view: View, id: str) -> str | None:
        key = view.value(
            "SELECT key FROM memories WHERE namespace = :namespace AND id = :id", id=id
        )
        return None if key is None else f"key {key}" if key else f"id {id}"

    def find(self, view: View, theirs: State) -> str | None:
        row = rows.by_key(view, theirs["key"]) if theirs["key"] else rows.by_id(view, theirs["id"])
        return row.id if row else None

    def read(self, view: View, id: str) -> State | None:
        if not (row := rows.by_id(view, id)):
            return None
        past = (each for each in rows.history(view, row.seq) if each.document != row.document)
        return {
            **{name: getattr(row, name) for name in ("id", "key", *_SAID)},
            "cherished": bool(row.cherished),
            "forgotten": row.hidden == "forgotten",
            "mergeable": row.fingerprint is not None,
            "versions": _latest([_version_of(each) for each in (*past, row)]),
        }

    def outline(self, state: State) -> Any:
        return {name: state[name] for name in _SAID + _FLAGS} | {
            "current": [*_named(state["versions"])][-1]
        }

    def merge(self, ours: State, theirs: State, base: Any) -> State:
        mine, others = _named(ours["versions"]), _named(theirs["versions"])
        my_current, their_current = [*mine][-1], [*others][-1]
        is_edited = my_current not in others and not (base and my_current == base["current"])
        # Without a base, a text of our own is a new write to the key, which brings it back.
        base = base or {"cherished": False, "forgotten": is_edited and theirs["forgotten"]}
        current = my_current if is_edited else their_current
        merged = dict(theirs)
        for name in _FLAGS + (_SAID if current == my_current else ()):
            if (is_edited and name in _SAID) or ours[name] != base.get(name, theirs[name]):
                merged[name] = ours[name]
        if merged["cherished"] and merged["forgotten"]:
            merged |= {name: ours[name] for name in _FLAGS}
        if merged["cherished"]:
            merged["expires_at"] = None
        every = others | {name: version for name, version in mine.items() if name not in others}
        last = every.pop(current)
        # The one that lost held before the winner, whatever its machine's clock said.
        past = [each | {"at": min(each["at"], last["at"])} for each in every.values()]
        return merged | {"versions": _latest([*sorted(past, key=lambda each: each["at"]), last])}

    def write(self, tx: Transaction, id: str | None, state: State) -> None:
        before = rows.by_id(tx, id) if id else None
        today = active_days.ensure_started(tx)
        revision = tx.emit("memory.synced", state["id"])
        columns = {name: state[name] for name in ("id", "key", "cherished", *_SAID)}
        columns["version"] = revision
        fresh = {
            "hidden": "forgotten" if state["forgotten"] else "",
            "hidden_since": tx.now if state["forgotten"] else None,
            "relevance": 1.0 if state["cherished"] else self._decay.kinds[state["kind"]].start,
            "anchor_day": today,
            "composted_day": today if state["forgotten"] else None,
        }
        unused = {"document": 0, "used_at": tx.now, "uses": 0, "fresh_uses": 0}
        seq = before.seq if before else tx.insert("memories", **columns, **fresh, **unused)
        document = self._write_versions(tx, seq, state, revision)
        tx.update("memories", seq, document=document, **columns)
        row = rows.require(tx, state["id"])
        is_news = before and (
            (before.document, before.hidden == "forgotten") != (document, state["forgotten"])
            or (before.cherished, before.expires_at) != (state["cherished"], state["expires_at"])
        )
        print_ = fingerprint(tx.namespace, row) if state["mergeable"] else None
        rows.update(tx, row, fingerprint=print_, **fresh if is_news else {})
        if before and before.hidden == "merged" and state["forgotten"]:
            self._forget_twins(tx, before)

    def overwrite(self, tx: Transaction, id: str | None, state: State) -> None:
        row = rows.by_id(tx, id) if id else None
        stored = list(rows.history(tx, row.seq)) if row else []
        self.write(tx, id, state)
        wanted, first = _named(state["versions"]), state["versions"][0]["at"]
        for name, version in zip(_named(map(_version_of, stored)), stored, strict=True):
            if name not in wanted and version.at >= first:
                rows.delete_version(tx, version.document)

    def _write_versions(self, tx: Transaction, seq: int, state: State, revision: int) -> int:
        """Bring a memory's history in line with a state. Return the current document."""
        stored, versions = list(rows.history(tx, seq)), state["versions"]
        here = dict(zip(_named(map(_version_of, stored)), stored, strict=True))
        ends = [*(each["at"] for each in versions[1:]), None]
        previous = None
        for (name, version), until in zip(_named(versions).items(), ends, strict=True):
            row = here.pop(name, None)
            place = version["at"], row.revision if row else revision
            if previous and place <= previous:  # History goes by time, and then by revision.
                place = version["at"], tx.emit("memory.synced", state["id"])
            if row is None:
                document = self._add_version(tx, seq, version, until, place[1])
            else:
                document = _move(tx, row, *place, until)
            previous = place
        for row in here.values():  # Older than all that travel.
            first = versions[0]["at"]
            _move(tx, row, min(row.at, first - 1), row.revision, min(row.until or first, first))
        return document

    def _add_version(
        self, tx: Transaction, seq: int, version: State, until: int | None, revision: int
    ) -> int:
        dict(json.loads(version["metadata"] or "{}"))  # Or it could never be read.
        columns = {name: version[name] for name in _VERSION}
        return indexing.add_version(tx, seq, columns | {"until": until, "revision": revision})

    def _forget_twins(self, tx: Transaction, merged: MemoryRow) -> None:
        """Forget a merged memory's repeats, since each machine's sleep picks its own survivor."""
        condition = (
            "m.fingerprint = :fingerprint AND m.kind = :kind AND NOT m.cherished AND "
            f"{rows.VISIBLE}"
        )
        for twin in list(
            rows.current(tx, condition, fingerprint=merged.fingerprint, kind=merged.kind)
        ):
            self._lifecycle.forget(tx, twin)

    def delete(self, tx: Transaction, id: str) -> None:
        with suppress(NotFound):
            self._lifecycle.erase(tx, id)

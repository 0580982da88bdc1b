"""Permanent memory: decisions, mistakes and conventions, each under a key made from its title."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import to_json
from hypnod._contract.kinds import PERMANENT_FIELDS, Kind
from hypnod._contract.limits import JSON_BYTES, require_within
from hypnod.v1 import session_memory_pb2 as pb
from hypnod_daemon.engine.rpc.messages import time_of
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.lessons import Failure, Recording
from hypnod_daemon.subjects.memory import Draft, MemoryRow, Writing, memories

_ALL_FIELDS = [name for fields in PERMANENT_FIELDS.values() for name in fields]
# Spelt as in the index that serves it.
_IS_PERMANENT = "m.kind IN ('decision', 'mistake', 'convention')"


class New(NamedTuple):
    """A decision, mistake or convention that is ready to be recorded."""

    kind: str
    key: str
    fields: dict[str, Any]
    failure: Failure | None
    session: str
    at: int | None


def checked(request: pb.RecordPermanentRequest) -> New:
    require_among("kind", kind := request.kind, PERMANENT_FIELDS)
    given = {name: value for name in _ALL_FIELDS if (value := getattr(request, name))}
    if foreign := given.keys() - set(PERMANENT_FIELDS[kind]):
        raise InvalidArgument(f"A {kind} has no {min(foreign)}.", "BAD_VALUE")
    title = request.title.strip()
    fields = {name: v if isinstance(v, str) else list(v) for name, v in given.items()}
    failure = Failure.of(title) if kind == Kind.MISTAKE else None
    fields["title"] = title
    require_within("The title with its fields", len(to_json(fields).encode()), JSON_BYTES)
    return New(
        kind,
        _key_of(kind, title, failure),
        fields,
        failure,
        request.session,
        time_of(request, "at"),
    )


def _key_of(kind: str, title: str, failure: Failure | None) -> str:
    plain = " ".join(title.casefold().split())
    digest = failure.digest if failure else hashlib.sha256(plain.encode()).digest()
    return f"{kind}:{digest.hex()[:24]}"


def _draft(kind: str, fields: dict[str, Any], **more: Any) -> Draft:
    details = (
        f"\n{name.capitalize()}: {'; '.join(map(str, value)) if isinstance(value, list) else value}"
        for name in PERMANENT_FIELDS[kind]
        if (value := fields.get(name))
    )
    text = fields["title"] + "".join(details)
    return Draft.of(text, kind=kind, metadata=to_json(fields), **more)


def adopt(
    tx: Transaction, writing: Writing, kind: str, fields: dict[str, Any], session: str, at: int
) -> None:
    """Import a permanent memory from another tool. If its title is taken, it gets no key."""
    title = fields["title"]
    key = _key_of(kind, title, Failure.of(title) if kind == Kind.MISTAKE else None)
    draft = _draft(
        kind, fields, key="" if memories.by_key(tx, key) else key, session=session, at=at
    )
    writing.create(tx, draft, mergeable=False)


def record(tx: Transaction, writing: Writing, lessons: Recording, new: New) -> MemoryRow:
    earlier = memories.by_key(tx, new.key)
    earlier = None if earlier and earlier.hidden else earlier
    fields = (fields_of(earlier) if earlier else {}) | new.fields
    if new.failure:
        fields["occurrences"] = occurrences(earlier) + 1 if earlier else 1
        lessons.record_resolved(tx, new.failure, new.fields.get("fix", "").strip())
    draft = _draft(
        new.kind,
        fields,
        key=new.key,
        session=new.session,
        # Not before what it builds on, or it would go into the history and not count.
        at=max(new.at, earlier.confirmed_at) if earlier and new.at is not None else new.at,
        force=True,
    )
    return writing.remember(tx, draft)


def erase_lesson(lessons: Recording, tx: Transaction, id: str) -> bool:
    """Erase the lesson that was made from a mistake, since it has the mistake's text."""
    row = memories.by_id(tx, id)
    title = fields_of(row).get("title") if row and row.kind == Kind.MISTAKE else None
    if isinstance(title, str) and title.strip():
        lessons.delete_for(tx, Failure.of(title))
    return False


def fields_of(row: MemoryRow) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(row.metadata or "{}")
    return fields


def occurrences(row: MemoryRow) -> int:
    count = fields_of(row).get("occurrences")
    return count if isinstance(count, int) else 1


def oldest_first(view: View, kind: str = "") -> Iterator[MemoryRow]:
    """An observation may be of one of the kinds, but is only something that was noticed."""
    condition = (
        f"{_IS_PERMANENT} AND :kind IN ('', m.kind) AND {memories.VISIBLE} "
        "AND NOT EXISTS (SELECT 1 FROM observations o WHERE o.id = m.id) ORDER BY m.seq"
    )
    return memories.current(view, condition, kind=kind)


def any_among(view: View, ids: list[str]) -> bool:
    is_permanent = memories.exists_sql("given.value", _IS_PERMANENT)
    sql = f"SELECT 1 FROM json_each(:ids) given WHERE {is_permanent}"
    return bool(view.value(sql, ids=to_json(ids)))


def any_from(view: View, session: str) -> bool:
    here = "v.namespace = :namespace AND v.session = :session AND v.session != ''"
    return bool(
        list(memories.versions(view, f"{here} AND {_IS_PERMANENT} LIMIT 1", session=session))
    )

"""A session's messages: its `message` memories, with the payloads that came with them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import parse_json, to_json
from hypnod._contract.kinds import Kind
from hypnod._contract.text import one_line
from hypnod.v1 import session_memory_pb2 as pb
from hypnod_daemon.engine.rpc.messages import stamp, time_of
from hypnod_daemon.engine.store.transaction import Transaction, View, only
from hypnod_daemon.subjects.memory import Draft, MemoryRow, Writing, is_assistant
from hypnod_daemon.subjects.memory import memories as rows

_TITLE_CHARACTERS, _SEARCHED_FOR_A_TITLE = 80, 5
_OF_SESSION = (
    "v.namespace = :namespace AND v.session = :session AND v.session != '' AND v.until IS NULL "
    "AND m.kind = 'message'"
)


class New(NamedTuple):
    """A message that has been checked and is ready to be added."""

    draft: Draft
    payload: str
    is_blank: bool


def checked(given: pb.SessionMessage, session: str) -> New:
    is_blank = not given.text.strip()
    if given.payload_json:
        parse_json("payload", given.payload_json, limits.PAYLOAD_DEPTH)
    elif is_blank:
        raise InvalidArgument("A message needs a text or a payload.", "MISSING_FIELD")
    draft = Draft.of(
        f"({given.role})" if is_blank else given.text,
        kind=Kind.MESSAGE.value,
        metadata=to_json({"role": given.role}),
        author=given.author,
        session=session,
        at=time_of(given, "at"),
    )
    return New(draft, given.payload_json, is_blank)


def add(tx: Transaction, writing: Writing, new: New) -> str:
    id = writing.remember(tx, new.draft).id
    if new.payload:
        tx.insert("message_payloads", id=id, is_blank=new.is_blank, payload=new.payload)
    return id


def in_order(view: View, session: str, after: int = 0) -> Iterator[MemoryRow]:
    condition = f"{_OF_SESSION} AND {rows.VISIBLE} AND v.memory > :after ORDER BY v.memory"
    return rows.versions(view, condition, session=session, after=after)


def opening(view: View, session: str) -> str:
    """The start of the first thing that the user said. It is not stored, so it goes with that."""
    first = islice(in_order(view, session), _SEARCHED_FOR_A_TITLE)
    said = (row.text for row in first if not is_assistant(row.author, row.metadata))
    return one_line(next(said, ""), _TITLE_CHARACTERS)


def latest_first(view: View, session: str, limit: int) -> list[MemoryRow]:
    condition = f"{_OF_SESSION} AND {rows.VISIBLE} ORDER BY v.memory DESC LIMIT :limit"
    return list(rows.versions(view, condition, session=session, limit=limit))


def from_the_end(view: View, session: str, skip: int = 0) -> MemoryRow | None:
    condition = f"{_OF_SESSION} AND {rows.VISIBLE} ORDER BY v.memory DESC LIMIT 1 OFFSET :skip"
    return only(rows.versions(view, condition, session=session, skip=skip))


def shortly_before(view: View, session: str, id: str) -> int:
    """The `after` for `in_order` that begins three messages before a memory."""
    seq = rows.require(view, id).seq
    condition = f"{_OF_SESSION} AND {rows.VISIBLE} AND v.memory < :seq ORDER BY v.memory DESC"
    row = only(rows.versions(view, f"{condition} LIMIT 1 OFFSET 3", session=session, seq=seq))
    return row.seq if row else 0


def including_hidden(view: View, session: str) -> Iterator[MemoryRow]:
    return rows.versions(view, _OF_SESSION, session=session)


def every_id(view: View, session: str) -> list[str]:
    """The ids of a session's messages, including hidden ones."""
    return [row.id for row in including_hidden(view, session)]


def present(view: View, row: MemoryRow) -> pb.SessionMessage:
    sql = "SELECT is_blank, payload FROM message_payloads WHERE id = :id"
    is_blank, payload = view.row(sql, id=row.id) or (False, "")
    role = json.loads(row.metadata or "{}").get("role")
    return pb.SessionMessage(
        id=row.id,
        role=role if isinstance(role, str) else "",
        text="" if is_blank else row.text,
        payload_json=payload,
        author=row.author,
        agent=row.agent,
        namespace=row.namespace,
        at=stamp(row.at),
    )

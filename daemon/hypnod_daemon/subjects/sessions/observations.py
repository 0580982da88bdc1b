"""Observations: memories with a title, facts, concepts and files."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import islice

from hypnod._contract import limits
from hypnod._contract.errors import NotFound
from hypnod._contract.json_text import to_json
from hypnod._contract.kinds import Kind
from hypnod.v1 import session_memory_pb2 as pb
from hypnod_daemon.engine.rpc.messages import stamp, time_of
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import Draft, MemoryRow, Writing, memories, require_kind

TAG = "observation"

_LISTS = ("facts", "concepts", "files")
# A fingerprint is as good from this much as from more.
_NARRATIVE_CHARACTERS = 200_000


def draft_of(request: pb.ObserveRequest) -> Draft:
    """An observation as a memory: all its parts in the text, told apart by the metadata."""
    title, lists = request.title.strip(), {name: list(getattr(request, name)) for name in _LISTS}
    metadata = to_json({"title": title} | {name: items for name, items in lists.items() if items})
    limits.require_within(
        "The title with facts, concepts and files", len(metadata.encode()), limits.JSON_BYTES
    )
    return Draft.of(
        f"{title}\n\n{request.text}{_ending(lists.values())}",
        kind=require_kind(request.kind or Kind.NOTE.value),
        tags=to_json([TAG]),
        metadata=metadata,
        session=request.session,
        at=time_of(request, "at"),
    )


def _ending(lists: Iterable[list[str]]) -> str:
    return "".join(f"\n- {item}" for items in lists for item in items)


def add(tx: Transaction, writing: Writing, draft: Draft) -> MemoryRow:
    row = writing.create(tx, draft, mergeable=False)
    tx.insert("observations", id=row.id, session=row.session, at=row.at)
    return row


def every_id(view: View, session: str) -> list[str]:
    """The ids of a session's observations in order, including hidden ones."""
    sql = "SELECT id FROM observations WHERE namespace = :namespace AND session = :session"
    return view.column(f"{sql} AND session != '' ORDER BY seq", session=session)


def visible(view: View, ids: Iterable[str]) -> Iterable[MemoryRow]:
    for id in ids:
        row = memories.by_id(view, id)
        if row and not row.hidden_at(view.now) and TAG in memories.tags_of(row.tags):
            yield row


def timeline(view: View, id: str, depth: int) -> list[MemoryRow]:
    here = "FROM observations WHERE namespace = :namespace"
    place = view.row(f"SELECT at, seq {here} AND id = :id", id=id)
    if not place or not (itself := list(visible(view, [id]))):
        raise NotFound(f"There is no observation {id!r} in {view.namespace!r}.", "NO_MEMORY")

    def side(comparison: str, order: str) -> list[MemoryRow]:
        sql = (
            f"SELECT id {here} AND (at, seq) {comparison} (:at, :seq) ORDER BY at {order}, "
            f"seq {order}"
        )
        ids = (id for (id,) in view.scan(sql, at=place[0], seq=place[1]))
        return list(islice(visible(view, ids), depth))

    return [*reversed(side("<", "DESC")), *itself, *side(">", "ASC")]


def narrative_of(view: View, session: str) -> str:
    texts, size = [], 0
    for row in visible(view, every_id(view, session)):
        texts.append(present(row).text)
        if (size := size + len(texts[-1])) > _NARRATIVE_CHARACTERS:
            break
    return "\n\n".join(filter(None, texts))[:_NARRATIVE_CHARACTERS]


def present(row: MemoryRow, *, brief: bool = False) -> pb.Observation:
    """`remember` can give any memory the tag, so the metadata may be anything."""
    metadata = json.loads(row.metadata or "{}")
    title = str(metadata.get("title") or row.text[:100])
    observation = pb.Observation(
        id=row.id,
        session=row.session,
        kind=row.kind,
        title=title,
        at=stamp(row.at),
        agent=row.agent,
        namespace=row.namespace,
    )
    if not brief:
        lists = {
            name: list(map(str, its))
            for name in _LISTS
            if isinstance(its := metadata.get(name), list)
        }
        text = row.text.removeprefix(f"{title}\n\n").removesuffix(_ending(lists.values()))
        observation.MergeFrom(
            pb.Observation(
                text=text,
                facts=lists.get("facts"),
                concepts=lists.get("concepts"),
                files=lists.get("files"),
            )
        )
    return observation

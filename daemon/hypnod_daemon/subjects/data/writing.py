"""Puts and deletes data, and keeps the memories that follow them in step."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import to_json
from hypnod._contract.redaction import Redactor
from hypnod.v1 import data_pb2 as pb
from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.rpc.calls import Call
from hypnod_daemon.engine.rpc.messages import optional, require_version, stamp, time_of
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.sharing.sharing import Sharing
from hypnod_daemon.engine.store import erasures
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.slices import in_slices
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.data.reading import DURABLE, SCRATCH, SHARED, SPOOLED, TIERS
from hypnod_daemon.subjects.memory import Draft, Memory, memories, require_uncherished


@dataclass(frozen=True)
class Put:
    """A datum that has been checked and is ready to be written."""

    new: pb.NewDatum
    id: str
    redactor: Redactor
    redactions: int
    # The memory to keep, if the caller asked for one.
    draft: Draft | None
    spooled_at: int | None = None


class DataWriter:
    """Puts and deletes data, along with the memories made from them."""

    def __init__(self, memory: Memory, sharing: Sharing) -> None:
        self._sharing = sharing
        self._memory = memory

    def prepare(self, call: Call, new: pb.NewDatum, path: str) -> Put:
        """Check the datum at a path of a call's request, and analyse its text."""
        require_among("tier", new.tier, (SCRATCH, DURABLE, SHARED))
        if new.tier == SHARED:
            self._sharing.require_on()
        id = hashlib.sha256(new.content).hexdigest() if new.content_addressed else new.id
        if new.id and new.id != id:
            raise InvalidArgument("Give an id or content_addressed, not both.", "BAD_VALUE")
        is_remembered = new.text or (new.remember and not new.HasField("text"))
        before = call.redactor.count
        draft = _draft(new, call.redactor) if is_remembered else None
        redactions = call.redactions(path) + call.redactor.count - before
        spooled_at = call.spooled.by_our_clock if call.spooled else None
        return Put(new, id, call.redactor, redactions, draft, spooled_at)

    def put(self, tx: Transaction, put: Put) -> pb.Datum:
        new, id = put.new, put.id or new_id(tx.now)
        version, memory_id = _current(tx, id)
        require_version(f"Datum {id!r}", version, optional(new, "if_version"))
        if put.spooled_at and version and _is_newer(tx, version, put.spooled_at):
            tx.emit("data.overtaken", id)
            return pb.Datum(id=id)
        if not version:
            self.drop_expired(tx, id)
        memory_id = self._follow(tx, put, memory_id)
        ttl = time_of(new, "ttl")
        expires_at = None if ttl is None else tx.now + ttl
        _remove(tx, id)
        if put.spooled_at:
            emit_move(tx, id, SPOOLED, DURABLE)
        version = tx.insert(
            "data",
            version=tx.emit("data.put", id, parent=new.parent),
            id=id,
            created_at=tx.now,
            expires_at=expires_at,
            parent=new.parent,
            agent=tx.agent,
            memory_id=memory_id,
            metadata=put.new.metadata_json,
            content=new.content,
        )
        if new.tier == SHARED:
            self._sharing.share(tx, "datum", id)
            if memory_id:
                self._sharing.share(tx, "memory", memory_id)
        return pb.Datum(
            id=id,
            namespace=tx.namespace,
            version=version,
            created_at=stamp(tx.now),
            expires_at=stamp(expires_at),
            parent=new.parent,
            agent=tx.agent,
            memory_id=memory_id,
            metadata_json=put.new.metadata_json,
            tier=DURABLE,
            redactions=put.redactions,
        )

    def delete(self, tx: Transaction, id: str, if_version: int | None = None) -> bool:
        version, memory_id = _current(tx, id)
        require_version(f"Datum {id!r}", version, if_version)
        if memory := memories.by_id(tx, memory_id):
            require_uncherished(memory)
        self.erase(tx, id)
        return bool(version)

    def erase(self, tx: Transaction, id: str) -> None:
        """Remove a datum, expired or not, and its memory."""
        sql = "DELETE FROM data WHERE namespace = :namespace AND id = :id RETURNING memory_id"
        for memory_id in tx.column(sql, id=id):
            tx.emit("data.delete", id)
            if (memory := memories.by_id(tx, memory_id)) and not memory.cherished:
                self._memory.lifecycle.erase(tx, memory_id)
        erasures.note(tx, "datum", id)  # A backup may have it, whether or not this file does.

    def drop_expired(self, tx: Transaction, id: str) -> bool:
        """Delete an expired datum with its expired memory, to which nothing else leads."""
        sql = "DELETE FROM data WHERE namespace = :namespace AND id = :id AND expires_at <= :now"
        memory_ids = tx.column(f"{sql} RETURNING memory_id", id=id)
        for memory_id in memory_ids:
            if (memory := memories.by_id(tx, memory_id)) and memory.hidden_at(tx.now):
                memories.delete(tx, memory)
                tx.emit("memory.pruned", memory_id)
        return bool(memory_ids)

    @property
    def eraser(self) -> erasures.Eraser:
        return erasures.Eraser("datum", "SELECT namespace, id FROM data", self.erase)

    def erase_source(self, tx: Transaction, memory_id: str) -> bool:
        """An erased memory's text would otherwise live on in the datum that it follows."""
        ids = tx.column(
            "DELETE FROM data WHERE namespace = :namespace AND memory_id = :id "
            "AND memory_id != '' RETURNING id",
            id=memory_id,
        )
        for id in ids:
            tx.emit("data.delete", id)
            erasures.note(tx, "datum", id)
        return bool(ids)

    def _follow(self, tx: Transaction, put: Put, memory_id: str) -> str:
        """Bring the datum's memory up to date, and return its id, or '' if it has none."""
        memory = memories.by_id(tx, memory_id) if memory_id else None
        draft = put.draft
        if draft is None and memory and not put.new.HasField("text") and _is_a_repeat(tx, put):
            # It only renews the datum, and must not undo what was done to its memory since.
            if not memory.cherished and not memory.hidden_at(tx.now):
                self._renew(tx, memory, time_of(put.new, "ttl"))
            return memory.id
        if draft is None and memory and put.new.HasField("text"):
            self.let_go(tx, memory_id)
        elif draft is None and memory:
            try:
                draft = _draft(put.new, put.redactor)
            except InvalidArgument:
                # The caller asked only to store bytes, and the old text is no longer true.
                self.let_go(tx, memory_id)
        if draft is None:
            return memory.id if memory else ""
        writing = self._memory.writing
        if memory is None:
            return writing.create(tx, draft, mergeable=False).id
        is_the_same = (memory.text, memory.metadata) == (draft.text, draft.metadata)
        if is_the_same and not memory.hidden_at(tx.now):
            return self._renew(tx, memory, None if memory.cherished else draft.ttl)
        return writing.supersede(tx, memory, replace(draft, force=True)).id

    def _renew(self, tx: Transaction, memory: memories.MemoryRow, ttl: int | None) -> str:
        expires_at = None if ttl is None else tx.now + ttl
        return self._memory.lifecycle.reinforce(tx, memory, expires_at=expires_at).id

    def let_go(self, tx: Transaction, memory_id: str) -> None:
        if memory_id and (memory := memories.by_id(tx, memory_id)):
            self._memory.lifecycle.forget(tx, memory)


def emit_move(tx: Transaction, id: str, old: str, new: str) -> None:
    way = "upgrade" if TIERS.index(new) > TIERS.index(old) else "degrade"
    tx.emit(f"data.{way}", id, payload=to_json({"from": old, "to": new}))


async def prune_expired(store: Store, writer: DataWriter) -> None:
    def prune(tx: Transaction, id: str) -> None:
        if writer.drop_expired(tx, id):
            tx.emit("data.expired", id)

    def expired(view: View) -> list[tuple[str, str]]:
        sql = "SELECT namespace, id FROM data WHERE expires_at <= :end LIMIT 10000"
        return view.rows(sql, end=trusted_now(view))

    while found := await store.read(EVERYWHERE, expired):
        for namespace, group in groupby(sorted(found), key=itemgetter(0)):
            await in_slices(store, namespace, (id for _, id in group), prune)


def are_leases(view: View, ids: Iterable[str]) -> bool:
    """Whether all that exist of these data have a ttl and no memory, as a lock has."""
    return not view.value(
        "SELECT 1 FROM data WHERE namespace = :namespace AND id IN (SELECT value FROM "
        "json_each(:ids)) AND (expires_at IS NULL OR memory_id != '') LIMIT 1",
        ids=to_json(list(ids)),
    )


def _current(view: View, id: str) -> tuple[int, str]:
    """The datum's version and its memory's id; zero and '' if it is absent or has expired."""
    return view.row(
        "SELECT version, memory_id FROM data WHERE namespace = :namespace AND id = :id "
        "AND (expires_at IS NULL OR expires_at > :now)",
        id=id,
    ) or (0, "")


def _is_a_repeat(view: View, put: Put) -> bool:
    sql = (
        "SELECT content = :content AND metadata = :metadata FROM data WHERE namespace = :namespace"
    )
    return bool(
        view.value(
            f"{sql} AND id = :id",
            id=put.id,
            content=put.new.content,
            metadata=put.new.metadata_json,
        )
    )


def _is_newer(view: View, version: int, than: int) -> bool:
    sql = "SELECT created_at BETWEEN :than + 1 AND :latest FROM data WHERE version = :version"
    # One from the far future was written under a wrong clock.
    return bool(view.value(sql, version=version, than=than, latest=than + 366 * DAY))


def _remove(tx: Transaction, id: str) -> None:
    tx.execute("DELETE FROM data WHERE namespace = :namespace AND id = :id", id=id)


def _draft(new: pb.NewDatum, redactor: Redactor) -> Draft:
    if not new.text:
        limits.require_within("Content to remember", len(new.content), limits.TEXT_BYTES)
    try:
        text = new.text or redactor.text(new.content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InvalidArgument(
            f"Content to remember must be UTF-8, and byte {error.start} is not.", "BAD_VALUE"
        ) from None
    return Draft.of(text, metadata=new.metadata_json, parent=new.parent, ttl=time_of(new, "ttl"))

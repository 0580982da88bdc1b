"""The scratch tier: data in RAM, openly not durable, until it is promoted."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument, ResourceExhausted
from hypnod.v1 import data_pb2 as pb
from hypnod_daemon.engine.clock import SECOND
from hypnod_daemon.engine.health import Health, describe
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.rpc.messages import stamp, time_of
from hypnod_daemon.engine.rpc.receipts import reused
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.data import reading
from hypnod_daemon.subjects.data.reading import DURABLE, SCRATCH
from hypnod_daemon.subjects.data.writing import DataWriter, Put, emit_move

# For a key, an entry and its message.
_OVERHEAD_BYTES = 2 * limits.KIB
_RECEIPT_BYTES = 8 * limits.MIB


@dataclass(frozen=True)
class ScratchSettings:
    """The settings under [scratch]."""

    max_mib: float = 64
    promote_after_reads: int = 3
    promote_after_seconds: float = 60


@dataclass
class _Entry:
    """A datum in RAM, with what decides when it is promoted."""

    put: Put
    datum: pb.Datum
    # When its id first came into the tier. Writing again does not put its promotion off.
    since: int
    reads: int = 0
    promotion: asyncio.Future[None] | None = None

    @property
    def size(self) -> int:
        return 2 * self.datum.ByteSize() + _OVERHEAD_BYTES


class Scratch:
    """Holds scratch data in RAM, and promotes it to the database."""

    def __init__(
        self, store: Store, health: Health, writer: DataWriter, settings: ScratchSettings
    ) -> None:
        self._store = store
        self._health = health
        self._writer = writer
        self._settings = settings
        self._entries: dict[tuple[str, str], _Entry] = {}
        self._receipts: dict[tuple[str, str], tuple[int, list[pb.Datum]]] = {}
        self._bytes = self._receipt_bytes = 0
        self._timer: asyncio.Task[None] | None = None

    async def put_once(self, request: Any, puts: list[Put]) -> list[pb.Datum]:
        key = request.namespace, request.request_id
        content = hash(tuple(put.new.SerializeToString(deterministic=True) for put in puts))
        if kept := self._receipts.get(key):
            if kept[0] != content:
                raise reused(request.request_id)
            return kept[1]
        data = await self._put_all(request.namespace, request.agent, puts)
        if request.request_id:
            self._receipts[key] = content, data
            self._receipt_bytes += _size_of(data)
            while self._receipt_bytes > _RECEIPT_BYTES:
                self._forget_receipt(next(iter(self._receipts)))
        return data

    def _forget_receipt(self, key: tuple[str, str]) -> None:
        self._receipt_bytes -= _size_of(self._receipts.pop(key)[1])

    async def _put_all(self, namespace: str, agent: str, puts: list[Put]) -> list[pb.Datum]:
        now = self._store.clock.now()
        entries = [_entry(namespace, agent, put, now) for put in puts]
        await self._finish_promoting(namespace, [each.datum.id for each in entries])
        replaced = {
            key: old for e in entries if (old := self._entries.get(key := (namespace, e.datum.id)))
        }
        growth = sum(each.size for each in entries) - sum(old.size for old in replaced.values())
        if self._bytes + growth > self._settings.max_mib * limits.MIB:
            raise ResourceExhausted(
                "The scratch tier is at scratch.max_mib. Use the durable tier.", "SCRATCH_FULL"
            )
        hidden = []
        for entry in entries:
            key = namespace, entry.datum.id
            if old := self._drop(key):
                entry.since = old.since
            elif self._store.peek(namespace, partial(reading.exists, id=key[1])):
                hidden.append(key[1])
            self._entries[key] = entry
            self._bytes += entry.size
        self._timer = self._timer or asyncio.create_task(self._promote_in_time())

        def announce(tx: Transaction) -> None:
            for id in hidden:
                emit_move(tx, id, DURABLE, SCRATCH)

        if hidden:
            await self._store.write(namespace, announce, agent=agent)
        return [_without_content(each.datum) for each in entries]

    def holds(self, namespace: str, id: str) -> bool:
        return (namespace, id) in self._entries

    def peek(self, namespace: str, id: str) -> pb.Datum | None:
        """A scratch datum, without counting a read. None if it has expired."""
        datum = self._entries[namespace, id].datum
        expires_at = time_of(datum, "expires_at")
        return datum if expires_at is None or expires_at > self._store.clock.now() else None

    async def read(self, namespace: str, id: str) -> pb.Datum | None:
        datum, entry = self.peek(namespace, id), self._entries[namespace, id]
        entry.reads += 1
        if entry.reads >= self._settings.promote_after_reads:
            await self._try_promoting([(namespace, id)])
        return datum

    async def promote(self, namespace: str, ids: Iterable[str]) -> None:
        """Make these scratch data durable. A durable write to the same ids must come after."""
        await self._promote([key for id in ids if (key := (namespace, id)) in self._entries])

    async def promote_due(self) -> bool:
        before = self._store.clock.now() - self._settings.promote_after_seconds * SECOND
        await self._try_promoting(
            [key for key, each in self._entries.items() if each.since <= before]
        )
        return False  # For the scheduler, which need not write each run down.

    async def promote_all(self) -> None:
        await self._try_promoting(list(self._entries))

    async def _promote_in_time(self) -> None:
        while self._entries:
            await asyncio.sleep(min(self._settings.promote_after_seconds, 1))
            await self.promote_due()
        self._timer = None

    async def _try_promoting(self, keys: list[tuple[str, str]]) -> None:
        try:
            for first in range(0, len(keys), limits.BATCH_ITEMS):
                await self._promote(keys[first : first + limits.BATCH_ITEMS])
                self._health.clear("scratch")
        except Exception as error:
            self._health.report("scratch", f"Scratch data cannot be promoted: {describe(error)}")

    async def _promote(self, keys: list[tuple[str, str]]) -> None:
        promotions = []
        for key in keys:
            if entry := self._entries.get(key):
                entry.promotion = entry.promotion or asyncio.ensure_future(self._write(key, entry))
                promotions.append(entry.promotion)
        if promotions:
            await asyncio.shield(asyncio.gather(*promotions))

    async def _finish_promoting(self, namespace: str, ids: list[str]) -> None:
        held = (self._entries.get((namespace, id)) for id in ids)
        if under_way := [each.promotion for each in held if each and each.promotion]:
            await asyncio.wait(under_way)

    async def _write(self, key: tuple[str, str], entry: _Entry) -> None:
        def write(tx: Transaction) -> None:
            if self._entries.get(key) is entry:  # Or its namespace was erased meanwhile.
                emit_move(tx, key[1], SCRATCH, DURABLE)
                tx.now = time_of(entry.datum, "created_at") or tx.now
                self._writer.put(tx, entry.put)

        try:
            await self._store.write(key[0], write, agent=entry.datum.agent, size=entry.size)
        finally:
            entry.promotion = None
        if self._entries.get(key) is entry:
            self._drop(key)

    def _drop(self, key: tuple[str, str]) -> _Entry | None:
        entry = self._entries.pop(key, None)
        self._bytes -= entry.size if entry else 0
        return entry

    async def erase(self, namespace: str) -> None:
        for key in [key for key in self._entries if key[0] == namespace]:
            self._drop(key)
        for key in [key for key in self._receipts if key[0] == namespace]:
            self._forget_receipt(key)


def _size_of(receipts: list[pb.Datum]) -> int:
    return sum(each.ByteSize() + _OVERHEAD_BYTES for each in receipts)


def _entry(namespace: str, agent: str, put: Put, now: int) -> _Entry:
    new, ttl = put.new, time_of(put.new, "ttl")
    if new.remember or new.text or new.HasField("if_version"):
        raise InvalidArgument("Scratch data has no version, and cannot be remembered.", "BAD_VALUE")
    datum = pb.Datum(
        id=put.id or new_id(now),
        namespace=namespace,
        content=new.content,
        created_at=stamp(now),
        expires_at=stamp(None if ttl is None else now + ttl),
        parent=new.parent,
        agent=agent,
        metadata_json=new.metadata_json,
        tier=SCRATCH,
        redactions=put.redactions,
    )
    return _Entry(replace(put, id=datum.id), datum, now)


def _without_content(datum: pb.Datum) -> pb.Datum:
    receipt = pb.Datum()
    receipt.CopyFrom(datum)
    receipt.ClearField("content")
    return receipt

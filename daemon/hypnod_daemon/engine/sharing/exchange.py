"""One namespace's dealings with Postgres."""

from __future__ import annotations

import math
import os
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

import structlog

from hypnod_daemon.engine.sharing import erasures, links, sending, taking
from hypnod_daemon.engine.sharing.links import Progress
from hypnod_daemon.engine.sharing.postgres import Head, Postgres
from hypnod_daemon.engine.sharing.shared_types import SharedTypes
from hypnod_daemon.engine.sharing.taking import Item
from hypnod_daemon.engine.store import namespaces
from hypnod_daemon.engine.store.slices import in_slices
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import Transaction

log = structlog.get_logger()

_SLICE_SECONDS = 0.01
# To SQLite's LIMIT.
_ALL = -1


class Exchange:
    """Sends one namespace's changes to Postgres, and takes in those of other machines."""

    def __init__(
        self,
        store: Store,
        postgres: Postgres,
        types: SharedTypes,
        namespace: str,
        after_deleting: Callable[[str], Awaitable[object]],
    ) -> None:
        self._store = store
        self._postgres = postgres
        self._types = types
        self._namespace = namespace
        self._after_deleting = after_deleting
        self._has_deleted = False

    def _progress(self) -> Progress | None:
        return self._store.peek(self._namespace, links.progress)

    def _write(self, work: Callable[[Transaction], object]) -> Awaitable[object]:
        return self._store.write(self._namespace, work)

    async def step(self, head: Head | None) -> bool:
        """Do one batch of what is due, and return whether there was any."""
        try:
            return await self._step(head)
        finally:
            if self._has_deleted:
                await self._after_deleting(self._namespace)

    async def _step(self, head: Head | None) -> bool:
        if self._store.peek(self._namespace, erasures.is_waiting):
            return True
        if not (known := self._progress()):
            return False
        if self._store.peek(self._namespace, sending.is_in_doubt):
            # Under the lock, so that a commit that is still on its way has ended.
            async with self._postgres.locked(self._namespace):
                has_arrived = await self._postgres.has_batch(known.batch)
            await self._write(partial(sending.settle, types=self._types, has_arrived=has_arrived))
            return True
        is_forgotten = head is not None and head.seen < known.witnessed
        if head is None or is_forgotten or _has_broken_with(head, known):
            await self._start_over(known, is_forgotten=is_forgotten)
            return True
        await self._witness(head, known)
        is_behind = head.head > known.pulled
        # Under a steady stream from others it is never level, and must still get to send.
        if is_behind and await self._pull(head, known) < head.head:
            return True
        return await self._push() or is_behind

    async def _start_over(self, known: Progress, *, is_forgotten: bool) -> None:
        async with self._postgres.locked(self._namespace) as head:
            if head.epoch == known.epoch and (is_forgotten or head.head < known.pulled):
                await self._postgres.start_epoch(self._namespace)
                return
        await self._write(partial(self._follow, head, self._store.path.parent))

    def _follow(self, head: Head, home: Path, tx: Transaction) -> None:
        """Start over with a namespace that is new to us, was erased, or has lost its history."""
        links.scan_all(tx, self._types)
        if not (known := links.progress(tx)):
            return
        if head.descends_from(known.epoch) and head.erasures > known.erasures:
            self._take_erasure(tx, home, is_whole=known.is_whole)
        elif known.epoch not in ("", head.epoch):
            log.warning("Postgres has lost history, so all is sent again")
            links.rejoin(tx)
        links.advance(tx, epoch=head.epoch, erasures=head.erasures, pulled=0, witnessed=0)

    def _take_erasure(self, tx: Transaction, home: Path, *, is_whole: bool) -> None:
        self._has_deleted = True
        later = [
            link
            for link in list(links.LINKS.select(tx, "changes AND (:w OR is_single)", w=is_whole))
            if taking.outlives_deletion(tx, self._types[link.type_name], link, math.inf)
        ]
        # Unsent writes may have been made after the erasure, and so are spared.
        if is_whole and not later:
            namespaces.erase(tx, home)
            links.enrol(tx, self._types, is_whole=True)
        for link in later:
            if link.base:
                self._types[link.type_name].detach(tx, link.subject)
        for link in list(
            links.LINKS.select(tx, "base IS NOT NULL AND (:w OR is_single)", w=is_whole)
        ):
            taking.take_deletion(tx, self._types[link.type_name], link, math.inf)

    async def _pull(self, head: Head, known: Progress) -> int:
        """Take one batch, and return how far that is."""
        items = await self._postgres.changes(head.name, known.pulled, is_whole=bool(known.is_whole))
        await self.take(items, advance=True)
        if not items:  # The rest is not for us, or has been erased.
            await self._write(partial(links.advance, pulled=head.head))
        return items[-1].seq if items else head.head

    async def _witness(self, head: Head, known: Progress) -> None:
        """Record in Postgres how far we are about to read, so that we notice if it loses that."""
        if known.witnessed < head.head:
            await self._postgres.witness(head.name, known.reader, head.head)
            await self._write(partial(_note_witnessed, known.reader, head.head))

    async def take(
        self, items: Sequence[Item], *, advance: bool = False, overrule: bool = False
    ) -> None:
        def take_one(tx: Transaction, item: Item) -> None:
            if (known := links.progress(tx)) and known.epoch:
                self._has_deleted |= taking.take(tx, self._types, item, overrule=overrule)
                if advance:
                    links.advance(tx, pulled=item.seq)

        await in_slices(self._store, self._namespace, items, take_one, _SLICE_SECONDS)

    async def decide(self, write: Callable[[], Awaitable[object]]) -> None:
        """Run a conditional write level with Postgres, and send it before any other can write."""
        has_run = False

        async def run() -> None:
            nonlocal has_run
            has_run = True
            await write()
            await self._write(partial(links.scan_all, types=self._types))

        while not has_run and (known := self._progress()):
            heads = await self._postgres.heads([self._namespace], [known.reader])
            head = heads.get(self._namespace)
            is_in_doubt = self._store.peek(self._namespace, sending.is_in_doubt)
            is_erasing = self._store.peek(self._namespace, erasures.is_waiting)
            if is_erasing:
                await erasures.send(self._store, self._postgres)
            elif (
                not head
                or is_in_doubt
                or head.seen < known.witnessed
                or _has_broken_with(head, known)
            ):
                await self._step(head)
            else:
                await self._push(run)
        if self._has_deleted:
            await self._after_deleting(self._namespace)

    async def _push(self, first: Callable[[], Awaitable[None]] | None = None) -> bool:
        """Send a batch. `first` runs under the lock, once all that Postgres has is taken."""
        if not (known := self._progress()):
            return False
        is_whole = bool(known.is_whole)
        unsent = partial(links.unsent, is_whole=is_whole, limit=1)
        if not (first or self._store.peek(self._namespace, unsent)):
            return False
        async with self._postgres.locked(self._namespace) as head:
            while (known := self._progress()) and not _has_broken_with(head, known):
                if known.pulled == head.head:
                    break
                await self._pull(head, known)
            else:
                return True
            if first:
                await first()
            batch = await self._gather(
                head.now, is_whole=is_whole, limit=_ALL if first else links.BATCH
            )
            items = [each.item for each in batch if each.item]
            token = os.urandom(16).hex() if items else known.batch
            await self._write(partial(sending.note_sent, batch=batch, token=token))
            pulled = (
                await self._postgres.write(head, items, token, known.batch) if items else head.head
            )
            await self._postgres.witness(head.name, known.reader, pulled)

        def settle(tx: Transaction) -> None:
            sending.settle(tx, self._types, has_arrived=True)
            if (now := links.progress(tx)) and now.batch == token and now.epoch:
                links.advance(tx, pulled=pulled, witnessed=pulled)

        await self._write(settle)
        return True

    async def _gather(self, stamp: int, *, is_whole: bool, limit: int) -> list[sending.Outgoing]:
        unsent = partial(links.unsent, is_whole=is_whole, limit=limit)
        for link in await self._store.read(self._namespace, unsent):
            if link.state == links.REGROWN:
                item = await self._postgres.item(self._namespace, link.key)
                await self.take([item or Item(link.key, link.type_name, None, False)])
        return await self._store.read(
            self._namespace,
            lambda view: sending.gather(
                view,
                self._types,
                [each for each in unsent(view) if each.state != links.REGROWN],
                stamp,
                most_bytes=math.inf if limit == _ALL else sending.BATCH_BYTES,
            ),
        )


def _has_broken_with(head: Head, known: Progress) -> bool:
    return (head.epoch, head.erasures) != (known.epoch, known.erasures) or head.head < known.pulled


def _note_witnessed(reader: str, seen: int, tx: Transaction) -> None:
    if (known := links.progress(tx)) and known.reader == reader:  # Unless it was erased meanwhile.
        links.advance(tx, witnessed=seen)

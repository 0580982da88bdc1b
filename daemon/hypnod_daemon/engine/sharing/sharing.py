"""Keeps the exchange with Postgres going, and says how it stands."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.fields import is_repeated
from hypnod.v1 import sync_pb2 as pb
from hypnod_daemon.engine.clock import HOUR, SECOND
from hypnod_daemon.engine.sharing import erasures, links
from hypnod_daemon.engine.sharing.exchange import Exchange
from hypnod_daemon.engine.sharing.listener import Listener
from hypnod_daemon.engine.sharing.postgres import Head, Postgres
from hypnod_daemon.engine.sharing.shared_types import SharedTypes
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Changes, Transaction, View

T = TypeVar("T")

URL_VARIABLE = "HYPNOD_POSTGRES_URL"

_RETRY_SECONDS = 1
# Writes gather for this long, so that a stream of them does not pay for a batch each.
_GATHER_SECONDS = 0.02


@dataclass(frozen=True)
class PostgresSettings:
    """The settings under [postgres]."""

    url: str | None = field(default=None, metadata={"secret": True})
    namespaces: tuple[str, ...] = ()
    poll_seconds: float = 0.25
    slow_poll_seconds: float = 30
    timeout_seconds: float = 30


class Sharing:
    """Runs the exchange with Postgres for every shared namespace, and reports problems."""

    def __init__(
        self,
        store: Store,
        settings: PostgresSettings,
        types: SharedTypes,
        after_deleting: Callable[[str], Awaitable[object]],
    ) -> None:
        self._store = store
        self._settings = settings
        self._after_deleting = after_deleting
        self._url = os.environ.get(URL_VARIABLE) or settings.url
        self._heads: dict[str, Head] = {}
        # Namespaces with single items, which Postgres may not have heard of yet.
        self._with_singles: set[str] = set()
        self._news = asyncio.Event()
        self._asked = asyncio.Event()
        self._round_ended = asyncio.Event()
        self._pruned_at = 0
        self.postgres = Postgres(self._url or "", settings.timeout_seconds)
        self.listener = Listener(
            self.postgres, settings.namespaces, settings.slow_poll_seconds, self.wake
        )
        self.types = types
        self.problem = ""
        if settings.namespaces and not self._url:
            self.problem = f"postgres.namespaces is set, but not {URL_VARIABLE} or postgres.url."
        store.listen(self._notice)

    @property
    def is_on(self) -> bool:
        return bool(self._url)

    def require_on(self) -> None:
        if not self.is_on:
            raise FailedPrecondition(
                f"This daemon shares nothing. Start it with {URL_VARIABLE} set.", "NO_POSTGRES"
            )

    def exchange(self, namespace: str) -> Exchange:
        return Exchange(self._store, self.postgres, self.types, namespace, self._after_deleting)

    def share(self, tx: Transaction, type_name: str, id: str) -> None:
        """Start sharing one record, whether or not its whole namespace is shared."""
        self._with_singles.add(tx.namespace)
        if not links.progress(tx):
            links.enrol(tx, self.types, is_whole=self._is_whole(tx.namespace))
        links.scan_all(tx, self.types)
        links.note_change(tx, self.types[type_name], id, may_add=True)
        if link := links.by_subject(tx, self.types[type_name], id):
            tx.update("sync_links", link.seq, is_single=True, is_ours=True, error="")

    def holds(self, view: View, type_name: str, id: str, version: int) -> bool:
        """Whether Postgres has an item as it is here."""
        known = links.progress(view) if self.is_on else None
        link = links.by_subject(view, self.types[type_name], id) if known else None
        if not (known and link and link.base) or link.changes:
            return False
        was_taken = "SELECT type GLOB '*.synced' FROM events WHERE revision = :version"
        return version <= known.scanned or bool(view.value(was_taken, version=version))

    async def in_turn(self, namespace: str, request: Any, write: Callable[[], Awaitable[T]]) -> T:
        """Run a write. If it is a compare-and-swap on something shared, Postgres decides it."""
        if not (self.is_on and self._is_contested(namespace, request)):
            return await write()
        attempt: list[asyncio.Future[T]] = []

        async def run() -> None:
            attempt.append(asyncio.ensure_future(write()))
            await asyncio.wait(attempt)

        async def decide() -> None:
            if not self._store.peek(namespace, links.progress):
                is_whole = self._is_whole(namespace)
                enrol = partial(links.enrol, types=self.types, is_whole=is_whole)
                await self._store.write(namespace, enrol)
            await self.exchange(namespace).decide(run)

        try:
            await asyncio.shield(self.with_postgres(decide))
        except FailedPrecondition as error:
            if attempt:
                await attempt[0]  # A lost race is the answer, whatever came after it.
            outcome = "It is written here, and unconfirmed" if attempt else "Nothing was written"
            raise FailedPrecondition(
                f"if_version on something shared is decided in Postgres. {outcome}. {error}",
                error.reason,
                may_have_applied=bool(attempt),
            ) from None
        return await (attempt[0] if attempt else write())

    def _is_contested(self, namespace: str, request: Any) -> bool:
        def is_shared(view: View, item: Any) -> bool:
            id = getattr(item, "id", "")
            linked = (
                links.by_subject(view, shared_type, id) for shared_type in self.types.values()
            )
            return getattr(item, "tier", "") == "shared" or any(
                link and link.is_single for link in linked
            )

        return any(
            self._is_whole(namespace) or self._store.peek(namespace, partial(is_shared, item=item))
            for item in _conditional(request)
        )

    def note_erasure(self, tx: Transaction) -> None:
        """Queue a namespace's erasure for Postgres. Call it in that transaction, beforehand."""
        erasures.note(tx, is_whole=self._is_whole(tx.namespace))

    async def scan(self) -> None:
        """Note which shared records the latest events have changed.

        It needs no Postgres and runs before events are pruned, so that an outage loses no change.
        """
        for name in self._store.peek(EVERYWHERE, _followed):
            while self._store.peek(name, links.has_news):
                if (
                    await self._store.write(name, partial(links.scan, types=self.types))
                    < links.BATCH
                ):
                    break

    async def keep_exchanging(self) -> None:
        self._news.clear()
        self._asked.clear()
        round_ended, self._round_ended = self._round_ended, asyncio.Event()
        try:
            await self._prepare()
            is_busy = await self.postgres.run(self._exchange_all)
            self.problem = ""
        except FailedPrecondition as error:
            self.problem = str(error)
        finally:
            round_ended.set()
        if self.problem:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._asked.wait(), _RETRY_SECONDS)
        elif not is_busy:
            settings, is_listening = self._settings, self.listener.is_listening
            seconds = settings.slow_poll_seconds if is_listening else settings.poll_seconds
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), seconds)
                await asyncio.sleep(_GATHER_SECONDS)

    def wake(self) -> None:
        """Have a round start soon."""
        self._news.set()

    async def refresh(self, seconds: float) -> None:
        """Give a round that starts after now a while to end."""
        if self.is_on:
            self._asked.set()
            self.wake()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._round_ended.wait(), seconds)

    async def _prepare(self) -> None:
        await self.scan()
        for name in self._names():
            known, is_whole = self._store.peek(name, links.progress), self._is_whole(name)
            if not known or known.is_whole != is_whole:
                await self._store.write(
                    name, partial(links.enrol, types=self.types, is_whole=is_whole)
                )
            while (known := self._store.peek(name, links.progress)) and known.surveys != "[]":
                await self._store.write(name, partial(links.survey, types=self.types))

    async def _exchange_all(self) -> bool:
        await erasures.send(self._store, self.postgres)
        readers = self._store.peek(EVERYWHERE, _readers)
        self._heads = await self.postgres.heads(self._names(), readers)
        if not 0 <= self._store.clock.now() - self._pruned_at < HOUR:
            await self.postgres.prune()
            self._pruned_at = self._store.clock.now()
        followed, is_busy = self._store.peek(EVERYWHERE, _followed), False
        for name in self._names():
            # One that is no longer in the settings is left alone, unless it has single items.
            if name in followed and (self._is_whole(name) or self._has_singles(name)):
                is_busy |= await self.exchange(name).step(self._heads.get(name))
        return is_busy or not self._heads.keys() <= set(followed)

    async def with_postgres(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Use Postgres outside a round. If that fails, a round follows, to see what is wrong."""
        try:
            return await self.postgres.run(work)
        except FailedPrecondition:
            self.wake()
            raise

    def standing(self, view: View) -> list[pb.SharedNamespace]:
        names = (n for n in self._names() if self._is_whole(n) or self._has_singles(n))
        return [self._standing(View(view.connection, name, view.now)) for name in names]

    def problems(self, view: View) -> list[str]:
        found = []
        if (self.problem or not self.is_on) and (waiting := erasures.count(view)):
            found.append(
                f"The erasure of {waiting:,} shared namespace(s) has yet to reach Postgres."
                + ("" if self.is_on else f" Start the daemon with {URL_VARIABLE} set.")
            )
        if not self.is_on and not self.problem:
            return found
        standing = self.standing(view)
        if self.problem:
            unsent = sum(each.unsent for each in standing)
            lag = max((each.lag.seconds for each in standing), default=0)
            found.append(
                f"Sharing is held up, with {unsent:,} change(s) waiting and a lag of {lag:,} s. "
                f"{self.problem}"
            )
        if refused := sum(each.refused for each in standing):
            found.append(
                f"{refused:,} shared item(s) could not be taken. See `hypnoctl sync verify`."
            )
        return found

    def _standing(self, view: View) -> pb.SharedNamespace:
        name, known = view.namespace, links.progress(view)
        is_whole, head = self._is_whole(name), self._heads.get(name)
        ours = "FROM sync_links WHERE namespace = :namespace AND"
        unsent, since = view.row(
            f"SELECT count(*), min(since) {ours} changes AND (:whole OR is_single)", whole=is_whole
        )
        behind = max(head.head - known.pulled, 0) if head and known else 0
        is_erasing = erasures.is_waiting(view)
        is_settled = bool(known and known.epoch and known.surveys == "[]" and not is_erasing)
        standing = pb.SharedNamespace(
            name=name,
            whole=is_whole,
            shared=view.value(f"SELECT count(*) {ours} 1") - unsent,
            unsent=unsent,
            behind=behind,
            refused=view.value(f"SELECT count(*) {ours} error != ''"),
            in_step=is_settled and not (unsent or behind or self.problem or links.has_news(view)),
        )
        standing.lag.FromMicroseconds(max(view.now - since, 0) // SECOND * SECOND if since else 0)
        return standing

    def _names(self) -> list[str]:
        followed = self._store.peek(EVERYWHERE, _followed)
        return sorted({*self._settings.namespaces, *followed, *self._heads})

    def _is_whole(self, namespace: str) -> bool:
        return namespace in self._settings.namespaces

    def _has_singles(self, namespace: str) -> bool:
        head = self._heads.get(namespace)
        waiting = partial(links.unsent, is_whole=False, limit=1)
        return bool((head and head.has_singles) or self._store.peek(namespace, waiting))

    def _notice(self, changes: Changes) -> None:
        name = changes.namespace
        is_shared = self._is_whole(name) or name in self._heads or name in self._with_singles
        if changes.revision and (is_shared or name == EVERYWHERE):
            self.wake()


def _conditional(message: Any) -> Iterator[Any]:
    """The parts of a request that have an `if_version`."""
    for descriptor, value in message.ListFields():
        if descriptor.name == "if_version":
            yield message
        elif descriptor.message_type and "if_version" in descriptor.message_type.fields_by_name:
            for item in value if is_repeated(descriptor) else [value]:
                yield from _conditional(item)


def _readers(view: View) -> list[str]:
    return view.column("SELECT reader FROM sync_progress")


def _followed(view: View) -> list[str]:
    return view.column("SELECT namespace FROM sync_progress")

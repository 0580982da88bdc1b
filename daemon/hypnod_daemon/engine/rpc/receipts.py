"""Runs each write once, however often its request is sent."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from google.protobuf.message import Message

from hypnod._contract.errors import Conflict
from hypnod._contract.wire import is_repeated, route
from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.store import event_log
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction, View

Reply = TypeVar("Reply", bound=Message)

# The only strings that a receipt keeps. All others may be a user's content, which `erase` would
# otherwise have to hunt down here.
_REFERENCES = frozenset(
    {"id", "memory_id", "removed_ids", "parent", "subject", "namespace", "agent"}
    | {"ids", "source_id", "target_id", "merged_ids"}
    | {"kind", "tier", "hidden", "status"}
)


@dataclass(frozen=True)
class Replay:
    """Says that a write comes from the spool."""

    # When the client made it.
    at: int
    # The same by this daemon's clock, which a test may have moved.
    by_our_clock: int
    # Records, in the write's own transaction, that it has been applied.
    note: Callable[[Transaction], None]


REPLAYING: ContextVar[Replay | None] = ContextVar("replaying", default=None)


@dataclass(frozen=True)
class RetentionSettings:
    request_id_days: float = 7
    event_days: float = 30


class Receipts:
    def __init__(self, store: Store, retention: RetentionSettings) -> None:
        self._store = store
        self._lifetime = int(retention.request_id_days * DAY)
        self.in_turn: Any = None

    async def write(
        self,
        request: Any,
        work: Callable[[Transaction], Reply],
        refill: Callable[[View, Reply], None] | None = None,
        *,
        namespace: str | None = None,
    ) -> Reply:
        """Commit `work` together with the request's receipt, or give the first reply again.

        Args:
            refill: Puts the content back into a reply that comes from a receipt.
            namespace: For a request that has no such field. Its receipt then does not name one.
        """
        owner = EVERYWHERE if namespace else request.namespace
        agent, request_id = request.agent, request.request_id
        # Another process may take over a retry, so who sends it is not part of the content.
        request.ClearField("agent")
        content = request.SerializeToString(deterministic=True)
        request.agent = agent
        key = _digest(f"{owner}\0{request_id}".encode())
        fingerprint = _digest(type(request).__name__.encode(), content)

        replay = REPLAYING.get()

        def once(transaction: Transaction) -> Reply:
            reply: Any
            if replay:
                replay.note(transaction)
            if request_id and (kept := self._find(transaction, key, fingerprint, request_id)):
                reply = route(request.__class__)[1].FromString(kept[0])
                if refill:
                    refill(transaction, reply)
                return reply  # type: ignore[no-any-return]
            now = transaction.now
            transaction.now = replay.at if replay else now
            reply = work(transaction)
            transaction.now = now
            reply.revision = transaction.changes.revision or event_log.head(transaction)
            if request_id:
                transaction.connection.execute(
                    "REPLACE INTO receipts VALUES (NULL, ?, ?, ?, ?, ?)",
                    (key, owner, fingerprint, _references_of(reply), transaction.now),
                )
            return reply  # type: ignore[no-any-return]

        write = partial(self._store.write, namespace or owner, once, agent=agent, size=len(content))
        return await (write() if replay else self.in_turn(owner, request, write))

    def prune(self, tx: Transaction) -> int:
        """Remove some of the receipts that have lapsed, and return how many."""
        return tx.execute(
            "DELETE FROM receipts WHERE at <= :before "
            "AND seq IN (SELECT seq FROM receipts ORDER BY seq LIMIT 100)",
            before=trusted_now(tx) - self._lifetime,
        )

    def _find(self, view: View, key: bytes, fingerprint: bytes, request_id: str) -> Any:
        kept = view.row(
            "SELECT reply, fingerprint FROM receipts WHERE key = :key AND at > :now - :lifetime",
            key=key,
            lifetime=self._lifetime,
        )
        if kept and kept[1] != fingerprint:
            raise reused(request_id)
        return kept


def reused(request_id: str) -> Conflict:
    return Conflict(
        f"The request id {request_id!r} was used for other content. Give each write its own.",
        "REQUEST_ID_REUSED",
    )


def restore_content(kept: Any, current: Message) -> None:
    """For a `refill`: put a record's texts back into its receipt, which has the figures."""
    for name in _layout(kept.DESCRIPTOR)[0]:
        value = getattr(current, name)
        kept.MergeFrom(type(kept)(**{name: value}))


def _digest(*parts: bytes) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()[:16]


def _references_of(reply: Message) -> bytes:
    copy = type(reply)()
    copy.CopyFrom(reply)
    _strip(copy)
    return copy.SerializeToString()


def _strip(message: Any) -> None:
    content, nested = _layout(message.DESCRIPTOR)
    for name in content:
        message.ClearField(name)
    for name, repeated in nested:
        if repeated:
            for item in getattr(message, name):
                _strip(item)
        elif message.HasField(name):
            _strip(getattr(message, name))


@cache
def _layout(descriptor: Any) -> tuple[list[str], list[tuple[str, bool]]]:
    """The fields that may hold content, and the messages to look inside."""
    content, nested = [], []
    for field in descriptor.fields:
        inner = field.message_type
        if field.type in (field.TYPE_STRING, field.TYPE_BYTES):
            content += [field.name] * (field.name not in _REFERENCES)
        elif inner is not None and inner.GetOptions().map_entry:
            content.append(field.name)
        elif inner is not None and inner.file.package != "google.protobuf":
            nested.append((field.name, is_repeated(field)))
    return content, nested

"""Keeps the first reply to each request id, so that a repeat gets it and writes nothing.

A receipt has the reply without its users' text, and beside it a list of those texts. Most are parts
of the request, which a repeat brings along, so only their place in it is kept. The others are kept
in full, until something that the reply names is erased.
"""

from __future__ import annotations

import hashlib
import heapq
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from hypnod._contract.errors import Conflict
from hypnod._contract.fields import texts_in
from hypnod._contract.wire import route
from hypnod.v1.options_pb2 import ID, PUBLIC
from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.store import erasures
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.transaction import Transaction, View

# A reply's text is sought inside this many of the request's strings. That is all of them for a
# call that quotes text which it must not store, and keeps a large batch from taking quadratic time.
_TEXTS_SEARCHED = 8


@dataclass(frozen=True)
class RetentionSettings:
    """The settings under [retention]."""

    request_id_days: float = 7
    event_days: float = 30


class Ticket(NamedTuple):
    """Identifies a request, so that a repeat can be told from a reused request id."""

    # The namespace that keeps the receipt.
    owner: str
    key: bytes
    fingerprint: bytes

    @classmethod
    def of(cls, request: Any) -> Ticket | None:
        """The ticket of a request that has not been redacted yet, or None without a request id."""
        if not getattr(request, "request_id", ""):
            return None
        owner, agent = getattr(request, "namespace", ""), request.agent
        # Another process may take over a retry, so who sends it is not part of the content.
        request.ClearField("agent")
        content = request.SerializeToString(deterministic=True)
        request.agent = agent
        key = _digest(f"{owner}\0{request.request_id}".encode())
        return cls(owner, key, _digest(type(request).__name__.encode(), content))


class Receipts:
    """Stores and finds first replies, for as long as the settings say."""

    def __init__(self, retention: RetentionSettings) -> None:
        self._lifetime = int(retention.request_id_days * DAY)

    def find(self, view: View, ticket: Ticket, request: Any) -> Any:
        """The first reply to a request, or None if there was none."""
        kept = view.row(
            "SELECT reply, texts, fingerprint FROM receipts WHERE key = :key AND at > :oldest",
            key=ticket.key,
            oldest=view.now - self._lifetime,
        )
        if not kept:
            return None
        if kept[2] != ticket.fingerprint:
            raise reused(request.request_id)
        reply, given = route(request.__class__)[1].FromString(kept[0]), list(_strings(request))

        def spelt(text: str | list[int]) -> str:
            return text if isinstance(text, str) else given[text[0]][text[1] : text[2]]

        for path, name, value in json.loads(kept[1]):
            if isinstance(value, dict):
                getattr(_part(reply, path), name).extend(map(spelt, value["each"]))
            else:
                setattr(_part(reply, path), name, spelt(value))
        return reply

    def keep(self, tx: Transaction, ticket: Ticket, request: Any, reply: Any) -> None:
        """Store a reply, in the transaction of its write."""
        bare, given = type(reply)(), list(_strings(request))
        bare.CopyFrom(reply)
        positions = {text: position for position, text in enumerate(given)}
        longest = heapq.nlargest(_TEXTS_SEARCHED, positions, key=len)
        texts: list[Any] = []
        ids: set[str] = set()
        has_own_text = False

        def located(text: str) -> str | list[int]:
            nonlocal has_own_text
            if text in positions:
                return [positions[text], 0, len(text)]
            for whole in longest:
                if (start := whole.find(text)) >= 0:
                    return [positions[whole], start, start + len(text)]
            has_own_text = True
            return text

        for path, owner, field in list(texts_in(bare)):
            value = getattr(owner, field.name)
            if field.holds == ID:
                ids.update(value if field.is_repeated else [value])
            elif field.holds != PUBLIC:
                stored = (
                    {"each": list(map(located, value))} if field.is_repeated else located(value)
                )
                texts.append((path, field.name, stored))
                owner.ClearField(field.name)
        if has_own_text and not ids.isdisjoint(tx.changes.erased_ids):
            texts, has_own_text = [], False
        tx.connection.execute(
            "REPLACE INTO receipts VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (
                *(ticket.key, ticket.owner, ticket.fingerprint, bare.SerializeToString(), tx.now),
                json.dumps(texts, ensure_ascii=False, separators=(",", ":")),
            ),
        )
        if has_own_text:
            erasures.tie_to_receipt(tx, ids, tx.connection.last_insert_rowid())

    def prune(self, tx: Transaction) -> int:
        """Remove some of the receipts that have lapsed, and return how many."""
        return tx.execute(
            "DELETE FROM receipts WHERE at <= :before "
            "AND seq IN (SELECT seq FROM receipts ORDER BY seq LIMIT 100)",
            before=trusted_now(tx) - self._lifetime,
        )


def reused(request_id: str) -> Conflict:
    """The error for a request id that comes again with other content."""
    return Conflict(
        f"The request id {request_id!r} was used for other content. Give each write its own.",
        "REQUEST_ID_REUSED",
    )


def _strings(request: Any) -> Iterator[str]:
    """A request's strings, in an order that its repeat has too."""
    for path, owner, field in texts_in(request):
        value = getattr(owner, field.name)
        if not isinstance(value, bytes) and (path or field.name != "agent"):
            yield from value if field.is_repeated else [value]


def _part(message: Any, path: str) -> Any:
    """The message at a path from `texts_in`, such as "memories[3]."."""
    for step in path.replace("[", ".").replace("]", "").split(".")[:-1]:
        message = message[int(step)] if step.isdigit() else getattr(message, step)
    return message


def _digest(*parts: bytes) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()[:16]

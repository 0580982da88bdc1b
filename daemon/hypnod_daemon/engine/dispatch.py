"""The one way to a service: validate, redact, observe, run once, count, and wrap errors."""

from __future__ import annotations

import re
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import structlog
from google.protobuf import message_factory
from prometheus_client import CollectorRegistry, Counter, Histogram

from hypnod._contract.errors import Error
from hypnod._contract.fields import redact
from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.erasing import Erasing
from hypnod_daemon.engine.health import describe
from hypnod_daemon.engine.rpc.calls import Call, Spooled
from hypnod_daemon.engine.rpc.messages import prepare
from hypnod_daemon.engine.rpc.receipts import Receipts, Ticket
from hypnod_daemon.engine.rpc.validation import validate
from hypnod_daemon.engine.sharing.sharing import Sharing
from hypnod_daemon.engine.store import event_log
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.engine.subject import Contribution

log = structlog.get_logger()

T = TypeVar("T")

_LATENCIES = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


@dataclass(frozen=True)
class PrivacySettings:
    """The settings under [privacy]."""

    redact_secrets: bool = True


class Method(NamedTuple):
    """An RPC, and the method of a service that answers it."""

    descriptor: Any
    request_type: Any
    answer: Callable[[Call, Any], Any]

    @property
    def is_stream(self) -> bool:
        return bool(self.descriptor.name.startswith("Watch"))


class Dispatcher:
    """Answers requests, whichever front end they came through. It raises only `hypnod.Error`s."""

    def __init__(
        self,
        store: Store,
        receipts: Receipts,
        erasing: Erasing,
        sharing: Sharing,
        privacy: PrivacySettings,
        contributed: Contribution,
    ) -> None:
        self._store = store
        self._receipts = receipts
        self._erasing = erasing
        self._sharing = sharing
        self._privacy = privacy
        self._contributed = contributed
        # When a call last began or ended, by `time.monotonic`.
        self.last_call = 0.0
        self.metrics = CollectorRegistry()
        self._calls = Counter(
            "hypnod_calls", "Calls since the start.", ["rpc", "code"], registry=self.metrics
        )
        self._seconds = Histogram(
            "hypnod_call_seconds",
            "Their latency.",
            ["rpc"],
            buckets=_LATENCIES,
            registry=self.metrics,
        )

    @cached_property
    def methods(self) -> dict[str, Method]:
        """Every RPC by its name, which is that of its request's type less "Request"."""
        return {
            method.name: Method(
                method,
                message_factory.GetMessageClass(method.input_type),
                getattr(service, re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower()),
            )
            for service in self._contributed.services
            for declared in service.proto.services_by_name.values()
            for method in declared.methods
        }

    async def call(self, request: Any, spooled: Spooled | None = None) -> Any:
        """The reply to a request. The request is changed on the way."""
        name, started, code = _name_of(request), time.monotonic(), "OK"
        revision, self.last_call = self._store.revision, started
        try:
            reply = await self._answer(self.methods[name], await self._admit(request, spooled))
        except Exception as cause:
            code = (error := _as_error(name, cause)).code
            raise error from None
        finally:
            self.last_call = time.monotonic()
            seconds = self.last_call - started
            self._calls.labels(name, code).inc()
            self._seconds.labels(name).observe(seconds)
            log.debug("call", rpc=name, code=code, ms=round(seconds * 1e3, 2))
        reply.revision = reply.revision or revision
        return reply

    async def stream(self, request: Any) -> AsyncIterator[Any]:
        """The replies to a request for a stream."""
        name = _name_of(request)
        try:
            async for reply in self.methods[name].answer(await self._admit(request, None), request):
                yield reply
        except Exception as cause:
            raise _as_error(name, cause) from None

    def drain(self) -> None:
        """End the streams: the daemon is stopping."""
        for service in self._contributed.services:
            service.drain()

    async def _admit(self, request: Any, spooled: Spooled | None) -> Call:
        def check() -> Call:
            validate(request)
            ticket = Ticket.of(request)
            counts = redact(request, redactor)
            namespace = getattr(request, "namespace", "")
            return Call(request, namespace, redactor, spooled, ticket, self._store, self, counts)

        redactor = Redactor(secrets=self._privacy.redact_secrets)
        call = await prepare(request.ByteSize(), check)
        for observe in self._contributed.observers:
            observe(request)
        return call

    async def _answer(self, method: Method, call: Call) -> Any:
        try:
            return await method.answer(call, call.request)
        except Error:
            # A repeat may fail a check that the first passed, before it comes to its receipt.
            if call.ticket and not call.has_written and not call.spooled:
                find = partial(self._receipts.find, ticket=call.ticket, request=call.request)
                if first := call.peek(find):
                    return first
            raise

    async def write(self, call: Call, work: Callable[[Transaction], T]) -> T:
        """Commit a call's work together with its receipt, or give the first reply again."""
        request, ticket, spooled = call.request, call.ticket, call.spooled
        call.has_written = True

        def once(tx: Transaction) -> Any:
            if spooled:
                spooled.note(tx)
            if ticket and (first := self._receipts.find(tx, ticket, request)):
                return first
            now, tx.now = tx.now, spooled.at if spooled else tx.now
            reply: Any = work(tx)
            tx.now = now
            reply.revision = tx.changes.revision or event_log.head(tx)
            if ticket:
                self._receipts.keep(tx, ticket, request, reply)
            return reply

        commit = partial(
            self._store.write, call.namespace, once, agent=request.agent, size=request.ByteSize()
        )
        reply: T = await (
            commit() if spooled else self._sharing.in_turn(call.namespace, request, commit)
        )
        return reply

    async def erase(self, call: Call, work: Callable[[Transaction], T], wait: bool) -> T:
        """Like `write`, for a deletion that must reach every copy."""
        return await self._erasing.run(call.namespace, partial(self.write, call, work), wait=wait)


def _name_of(request: Any) -> str:
    return type(request).__name__.removesuffix("Request")


def _as_error(rpc: str, cause: Exception) -> Error:
    return cause if isinstance(cause, Error) else Error(f"{rpc} failed: {describe(cause)}")

"""Runs calls over a gRPC channel, blocking. `async_transport.py` is its twin."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Hashable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import grpc

from hypnod._contract import limits
from hypnod._contract.errors import Error, InvalidArgument
from hypnod._contract.paths import Paths
from hypnod._contract.version import __version__
from hypnod._contract.wire import route
from hypnod._runtime.calls import Feed, Scope, Steps, new_request_id
from hypnod._runtime.direct import DirectLine
from hypnod._runtime.retries import PAUSE_SECONDS, Attempts, Endpoint

if TYPE_CHECKING:
    from hypnod._runtime.spool import Spool

T = TypeVar("T")

CHANNEL_OPTIONS = (
    ("grpc.primary_user_agent", f"hypnod-python/{__version__}"),
    ("grpc.default_authority", "localhost"),
    # The global pool would hand a forked child its parent's connection.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 250),
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_retries", 0),
    ("grpc.enable_http_proxy", 0),
)


class Transport:
    """The channels to one daemon: one for each process, since none survives a fork."""

    def __init__(self, paths: Paths, endpoint: Endpoint) -> None:
        self._paths = paths
        self._address = paths.socket_address()
        self._endpoint = endpoint
        # A parent's channel stays here in its child, as finalizing it would hang up on the parent.
        self._channels: dict[Hashable, tuple[Any, dict[type, Any]]] = {}
        # For each process that has used `later`.
        self.spools: dict[int, Spool] = {}

    def spool(self) -> Spool:
        """Return this process's spool, which is made on first use."""
        from hypnod._runtime.spool import Spool

        pid = os.getpid()
        return self.spools.get(pid) or self.spools.setdefault(pid, Spool(self._paths))

    def close_spool(self) -> None:
        """Finish this process's spool file, if it has one."""
        if spool := self.spools.get(os.getpid()):
            spool.close()

    def daemon_is_elsewhere(self) -> bool:
        """Whether the daemon cannot see our spool, as in a container that has only the socket."""
        return not self._paths.database.exists()

    def forward_spool(self, scope: Scope) -> None:
        """If the daemon cannot see the spool, send it the files from a background thread."""

        def run(steps: Steps[None]) -> None:
            transport = BlockingTransport(self._paths, Endpoint(self._paths.socket, 30, 0))
            try:
                transport.run(scope, steps)
            finally:
                transport.close()

        if self.daemon_is_elsewhere():
            self.spool().forward_in_background(run)

    def _after_spooled_writes(self, request: Any) -> Steps[Any]:
        """Send a request once the daemon has all that this process gave to `later` before it."""
        if spool := self.spools.get(os.getpid()):
            yield from spool.flush_before(request)
        return (yield request)

    def _owner(self) -> Hashable:
        return os.getpid()

    def _open_channel(self) -> Any:
        raise NotImplementedError

    def _method(self, request: Any) -> Any:
        owner = self._owner()
        if owner not in self._channels:
            self._channels.setdefault(owner, (self._open_channel(), {}))
        channel, methods = self._channels[owner]
        request_type: Any = type(request)
        if request_type not in methods:
            path, reply_type, streams = route(request_type)
            bind = channel.unary_stream if streams else channel.unary_unary
            methods[request_type] = bind(
                path, request_type.SerializeToString, reply_type.FromString
            )
        return methods[request_type]

    def _release(self) -> Any:
        self._endpoint.closed = True
        return self._channels.pop(self._owner(), (None,))[0]


def address_to(scope: Scope, request: Any) -> None:
    """Fill in a request's namespace, agent and request id, and check the size of a write."""
    fields = request.DESCRIPTOR.fields_by_name
    try:
        if "namespace" in fields:
            request.namespace = scope.project.namespace
        if "agent" in fields:
            request.agent = scope.agent
        if "request_id" in fields:
            request.request_id = request.request_id or new_request_id()
            limits.require_within("The request", request.ByteSize(), limits.REQUEST_BYTES)
    except (TypeError, ValueError) as error:
        raise InvalidArgument(
            f"The namespace or agent is not text: {error}.", "BAD_VALUE"
        ) from None


def ping() -> Any:
    """Build the cheapest request there is, whose reply has the store's revision."""
    from hypnod.v1.admin_pb2 import PingRequest

    return PingRequest()


class BlockingTransport(Transport):
    """Runs the calls of a `Client`, blocking the calling thread."""

    def __init__(self, paths: Paths, endpoint: Endpoint) -> None:
        super().__init__(paths, endpoint)
        self._lines: dict[int, DirectLine] = {}

    def _line(self) -> DirectLine:
        pid = os.getpid()
        return self._lines.get(pid) or self._lines.setdefault(pid, DirectLine(self._paths))

    def _open_channel(self) -> Any:
        return grpc.insecure_channel(self._address, CHANNEL_OPTIONS)

    def close(self) -> None:
        if channel := self._release():
            channel.close()
        self._line().close()

    def run(self, scope: Scope, steps: Steps[T]) -> T:
        return _drive(steps, lambda request: self._exchange(scope, request))

    def page(self, scope: Scope, feed: Feed[T]) -> Iterator[T]:
        while True:
            reply = self._exchange(scope, feed.request)
            yield from feed.items(reply)
            if not reply.next_page_token:
                return
            feed.request.page_token = reply.next_page_token

    def follow(self, scope: Scope, feed: Feed[T]) -> Iterator[T]:
        address_to(scope, feed.request)
        if not feed.request.HasField("after"):
            # "From now" is the moment of the call, not of the first `next`.
            feed.request.after = self._exchange(scope, ping()).revision
        return self._resume(scope, feed)

    def _resume(self, scope: Scope, feed: Feed[T]) -> Iterator[T]:
        while True:
            self._exchange(scope, ping())  # Waits out a restart, or raises.
            replies = self._method(feed.request)(feed.request)
            try:
                for reply in replies:
                    yield from feed.items(reply)
                    feed.request.after = reply.revision
            except grpc.RpcError as failure:
                Attempts(self._endpoint, feed.request).raise_unless_retryable(failure)
            finally:
                replies.cancel()
            if self._endpoint.closed:
                return
            time.sleep(PAUSE_SECONDS)

    def _exchange(self, scope: Scope, request: Any) -> Any:
        address_to(scope, request)
        started = time.monotonic()  # Waiting for spooled writes counts towards the timeout.
        return _drive(self._after_spooled_writes(request), lambda each: self._send(each, started))

    def _send(self, request: Any, started: float) -> Any:
        attempts = Attempts(self._endpoint, request, started)
        if attempts.may_send() and (reply := self._line().send(request, attempts)) is not None:
            return reply
        while True:
            if attempts.may_send():
                try:
                    method = self._method(request)
                    return method(request, timeout=attempts.remaining, wait_for_ready=True)
                except grpc.RpcError as failure:
                    attempts.raise_unless_retryable(failure)
            time.sleep(PAUSE_SECONDS)


def _drive(steps: Steps[T], answer: Callable[[Any], Any]) -> T:
    """Run a call's generator to its end, getting each request's reply from `answer`."""
    try:
        request = next(steps)
        while True:
            try:
                reply = answer(request)
            except Error as error:
                request = steps.throw(error)
            else:
                request = steps.send(reply)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]

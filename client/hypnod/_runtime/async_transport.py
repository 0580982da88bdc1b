"""Runs calls over a gRPC channel, awaiting. `transport.py` is its twin."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from typing import Any, TypeVar

import grpc

from hypnod._contract.errors import Error
from hypnod._contract.paths import Paths
from hypnod._runtime.calls import Feed, Scope, Steps
from hypnod._runtime.retries import PAUSE_SECONDS, Attempts, Endpoint
from hypnod._runtime.transport import CHANNEL_OPTIONS, Transport, address_to, ping

T = TypeVar("T")


class AsyncTransport(Transport):
    """Runs the calls of an `AsyncClient`, with a channel for each event loop."""

    def __init__(self, paths: Paths, endpoint: Endpoint) -> None:
        super().__init__(paths, endpoint)
        # Each with its owner. In older grpcio, closing a channel leaves its streams waiting.
        self._streams: dict[Any, Hashable] = {}

    def _owner(self) -> Hashable:
        """An asyncio channel also belongs to the loop that made it."""
        return os.getpid(), asyncio.get_running_loop()

    def _open_channel(self) -> Any:
        owners: list[Any] = list(self._channels)
        for pid, loop in owners:
            if pid == os.getpid() and loop.is_closed():
                self._channels.pop((pid, loop), None)
        return grpc.aio.insecure_channel(self._address, CHANNEL_OPTIONS)

    async def close(self) -> None:
        if channel := self._release():
            for stream in [each for each, its in self._streams.items() if its == self._owner()]:
                stream.cancel()
            await channel.close()

    async def run(self, scope: Scope, steps: Steps[T]) -> T:
        return await _drive(steps, lambda request: self._exchange(scope, request))

    async def page(self, scope: Scope, feed: Feed[T]) -> AsyncIterator[T]:
        while True:
            reply = await self._exchange(scope, feed.request)
            for item in feed.items(reply):
                yield item
            if not reply.next_page_token:
                return
            feed.request.page_token = reply.next_page_token

    async def follow(self, scope: Scope, feed: Feed[T]) -> AsyncIterator[T]:
        address_to(scope, feed.request)
        while True:
            head = await self._exchange(scope, ping())  # Waits out a restart, or raises.
            if not feed.request.HasField("after"):
                feed.request.after = head.revision
            replies = self._method(feed.request)(feed.request)
            self._streams[replies] = self._owner()
            try:
                async for reply in replies:
                    for item in feed.items(reply):
                        yield item
                    feed.request.after = reply.revision
            except grpc.RpcError as failure:
                Attempts(self._endpoint, feed.request).raise_unless_retryable(failure)
            except asyncio.CancelledError:
                # Closing the channel cancels its calls in the same way as cancelling the task.
                task = asyncio.current_task()
                if not self._endpoint.closed or (task and task.cancelling()):
                    raise
            finally:
                del self._streams[replies]
                replies.cancel()
            if self._endpoint.closed:
                return
            await asyncio.sleep(PAUSE_SECONDS)

    async def _exchange(self, scope: Scope, request: Any) -> Any:
        address_to(scope, request)
        started = time.monotonic()  # Waiting for spooled writes counts towards the timeout.
        return await _drive(
            self._after_spooled_writes(request), lambda each: self._send(each, started)
        )

    async def _send(self, request: Any, started: float) -> Any:
        attempts = Attempts(self._endpoint, request, started)
        while True:
            if attempts.may_send():
                try:
                    method = self._method(request)
                    return await method(request, timeout=attempts.remaining, wait_for_ready=True)
                except grpc.RpcError as failure:
                    attempts.raise_unless_retryable(failure)
            await asyncio.sleep(PAUSE_SECONDS)


async def _drive(steps: Steps[T], answer: Callable[[Any], Awaitable[Any]]) -> T:
    try:
        request = next(steps)
        while True:
            try:
                reply = await answer(request)
            except Error as error:
                request = steps.throw(error)
            else:
                request = steps.send(reply)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]

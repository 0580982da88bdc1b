"""Answers the Python client's single calls on a plain socket, as gRPC costs more than a write.

`hypnod/_contract/direct.py` has the format. At whatever is unusual this hangs up, and the client
sends the request through gRPC, which says what is wrong with it.
"""

from __future__ import annotations

import asyncio
from functools import partial
from pathlib import Path
from typing import Any, cast

from google.protobuf.message import DecodeError

from hypnod._contract import direct, limits
from hypnod._contract.errors import Error, Unavailable
from hypnod_daemon.engine.dispatch import Dispatcher
from hypnod_daemon.frontends.sockets import SideSocket

_DRAIN_SECONDS = 10


class DirectServer:
    """Listens beside the gRPC socket."""

    def __init__(self, dispatcher: Dispatcher, socket: Path) -> None:
        self._dispatcher = dispatcher
        self._socket = SideSocket(socket, "calls will be slower")
        self._connections: set[_Connection] = set()

    async def start(self) -> None:
        """If it cannot listen, all calls go through gRPC."""
        connect = partial(_Connection, self._dispatcher, self._connections)
        await self._socket.open(partial(asyncio.get_running_loop().create_unix_server, connect))

    async def stop(self) -> None:
        """Take no new calls, and let those under way finish."""
        self._socket.close()
        # Again, for a connection that was accepted but not yet set up.
        while await asyncio.sleep(0.01, self._connections):
            await asyncio.gather(*(each.finish() for each in self._connections))


class _Connection(asyncio.Protocol):
    """One client's, with one call at a time. If the client hangs up, its call is cancelled."""

    def __init__(self, dispatcher: Dispatcher, everyone: set[_Connection]) -> None:
        self._dispatcher = dispatcher
        self._everyone = everyone
        self._received = bytearray()
        self._call: asyncio.Task[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._everyone.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._everyone.discard(self)
        if self._call:
            self._call.cancel()

    async def finish(self) -> None:
        if self._call:
            self._transport.pause_reading()
            await asyncio.wait([self._call], timeout=_DRAIN_SECONDS)
        self._transport.abort()

    def data_received(self, data: bytes) -> None:
        received, start = self._received, direct.HEADER.size
        received.extend(data)
        if len(received) < start:
            return
        label, message = direct.HEADER.unpack_from(received)
        missing = start + label + message - len(received)
        if self._call or missing < 0 or label + message > limits.REQUEST_BYTES:
            self._transport.abort()
        elif not missing:
            self._received = bytearray()
            name = received[start : start + label].decode(errors="replace")
            if request := self._parse(name, bytes(memoryview(received)[start + label :])):
                self._call = asyncio.create_task(self._answer(request))
            else:
                self._transport.abort()

    def _parse(self, name: str, raw: bytes) -> Any:
        """None unless it is a single call that this daemon knows, with all its fields."""
        method = self._dispatcher.methods.get(name)
        if method is None or method.is_stream:
            return None
        try:
            request = method.request_type.FromString(raw)
        except DecodeError:
            return None
        request.DiscardUnknownFields()
        return request if request.ByteSize() == len(raw) else None

    async def _answer(self, request: Any) -> None:
        try:
            reply = await self._dispatcher.call(request)
            self._transport.write(direct.frame(b"", reply.SerializeToString()))
        except Unavailable:
            self._transport.abort()
        except Error as error:
            self._transport.write(direct.frame(direct.label_of(error)))
        except BaseException:
            self._transport.abort()  # Or the client would wait for its whole timeout.
            raise
        finally:
            self._call = None

"""Answers the hooks of coding agents on a second socket, so that they need not import gRPC.

A connection carries one line of JSON each way. The request lists calls, as `[RPC, fields]`, which
are made in order. The answer is `{"replies": [...]}`, or `{"error": "..."}` at the first failure.
"""

from __future__ import annotations

import asyncio
import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from hypnod._contract import limits
from hypnod._contract.errors import Error
from hypnod_daemon.engine.dispatch import Dispatcher
from hypnod_daemon.engine.rpc.messages import prepare
from hypnod_daemon.frontends.sockets import SideSocket

_SERVED = ("RecordStep", "Advise", "ListInjections")
_READ_SECONDS = 10


class HookServer:
    """Listens beside the gRPC socket."""

    def __init__(self, dispatcher: Dispatcher, socket: Path) -> None:
        self._dispatcher = dispatcher
        self._socket = SideSocket(socket, "hooks will be slow")

    async def start(self) -> None:
        """If it cannot listen, hooks go through gRPC, and `hypnoctl doctor` says so."""
        await self._socket.open(
            partial(asyncio.start_unix_server, self._serve, limit=limits.REQUEST_BYTES)
        )

    def stop(self) -> None:
        """Take no new calls. A hook that gets no answer spools its steps."""
        self._socket.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):  # The hook has given up.
            try:
                writer.write(json.dumps(await self._answer(reader)).encode() + b"\n")
                await writer.drain()
            finally:
                writer.close()

    async def _answer(self, reader: asyncio.StreamReader) -> dict[str, Any]:
        try:
            async with asyncio.timeout(_READ_SECONDS):
                line = await reader.readline()
            requests = await prepare(len(line), lambda: [self._parse(*c) for c in json.loads(line)])
        # protobuf raises SystemError for half a character in a field's name.
        except (ValueError, TypeError, RecursionError, SystemError, json_format.Error) as error:
            return {"error": f"The request cannot be read: {type(error).__name__}."}
        try:
            replies = [await self._dispatcher.call(request) for request in requests]
        except Error as error:
            return {"error": str(error)}
        return {"replies": [json_format.MessageToDict(reply) for reply in replies]}

    def _parse(self, rpc: str, fields: dict[str, Any]) -> Any:
        if rpc not in _SERVED:
            raise ValueError(rpc)
        return json_format.ParseDict(fields, self._dispatcher.methods[rpc].request_type())

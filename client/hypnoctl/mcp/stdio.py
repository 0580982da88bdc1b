"""MCP over standard input and output: one message to a line."""

from __future__ import annotations

import contextlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import IO

from hypnoctl.mcp.declaration import Json
from hypnoctl.mcp.protocol import ProtocolError, Responder, failure, parse

_CALLS_AT_ONCE = 8


class Server:
    """Answers one client. Tools run on threads, so that a slow one holds nothing else up."""

    def __init__(self, responder: Responder, out: IO[bytes]) -> None:
        self._reply, self._out = responder.reply, out
        self._writing = threading.Lock()
        self._awaited: set[str | int] = set()

    def serve(self, lines: IO[bytes]) -> None:
        """Answer until the input ends, and then finish the calls that are under way."""
        with ThreadPoolExecutor(_CALLS_AT_ONCE) as threads:
            for line in filter(bytes.strip, lines):
                try:
                    message = parse(line)
                except ProtocolError as error:
                    self._send(failure(None, error))
                    continue
                match message:
                    case {"method": "tools/call", "id": str(id) | int(id)}:
                        self._awaited.add(id)
                        threads.submit(self._answer_unless_cancelled, message)
                    case {
                        "method": "notifications/cancelled",
                        "params": {"requestId": str(id) | int(id)},
                    }:
                        self._awaited.discard(id)
                    case _:
                        self._send(self._reply(message))

    def _answer_unless_cancelled(self, request: Json) -> None:
        reply = self._reply(request) if request["id"] in self._awaited else None
        with contextlib.suppress(KeyError):
            self._awaited.remove(request["id"])
            self._send(reply)

    def _send(self, reply: Json | list[Json] | None) -> None:
        if reply:
            # A client that has gone also closes the input, which ends the server.
            with self._writing, contextlib.suppress(BrokenPipeError):
                self._out.write(json.dumps(reply, separators=(",", ":")).encode() + b"\n")
                self._out.flush()

"""MCP over standard input and output: JSON-RPC, one message to a line.

The official SDK takes over a second to import, by when some agents have begun without the server.
"""

from __future__ import annotations

import contextlib
import json
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import IO, TYPE_CHECKING, Any

from hypnoctl.mcp.declaration import Json
from hypnoctl.mcp.toolbox import INSTRUCTIONS, Toolbox

if TYPE_CHECKING:
    from hypnod import Client

# The revisions that begin with `initialize`, and those in which each request names its own.
_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSIONS = ("2026-07-28",)
_META = "io.modelcontextprotocol/"

_PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602
_INTERNAL_ERROR, _UNSUPPORTED_VERSION = -32603, -32022

_CALLS_AT_ONCE = 8
# Not offered, but some clients ask without looking at the capabilities.
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}


class _ProtocolError(Exception):
    def __init__(self, code: int, message: str, **data: Any) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


class Server:
    """Answers one client. Tools run on threads, so that a slow one holds nothing else up."""

    def __init__(
        self, toolbox: Toolbox, client: Callable[[], Client], version: str, out: IO[bytes]
    ) -> None:
        self._toolbox, self._client, self._out = toolbox, client, out
        self._identity = {"name": "hypnod", "version": version}
        self._writing = threading.Lock()
        self._awaited: set[str | int] = set()

    def serve(self, lines: IO[bytes]) -> None:
        """Answer until the input ends, and then finish the calls that are under way."""
        with ThreadPoolExecutor(_CALLS_AT_ONCE) as threads:
            for line in filter(bytes.strip, lines):
                try:
                    message = json.loads(line)
                except (ValueError, RecursionError):
                    self._send(_failure(None, _ProtocolError(_PARSE_ERROR, "That is not JSON.")))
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
                    case [_, *_]:  # A batch, which the revision 2025-03-26 allows.
                        self._send([reply for each in message if (reply := self._reply(each))])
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

    def _reply(self, message: Any) -> Json | None:
        match message:
            case {"method": str(method), "id": str(id) | int(id)}:
                pass
            case {"method": str()} | {"result": _} | {"error": _}:
                return None
            case _:
                return _failure(None, _ProtocolError(_INVALID_REQUEST, "That is no request."))
        try:
            result = self._result(method, _object(message, "params"))
        except _ProtocolError as error:
            return _failure(id, error)
        except Exception as error:
            traceback.print_exc()
            return _failure(id, _ProtocolError(_INTERNAL_ERROR, repr(error)))
        return {"jsonrpc": "2.0", "id": id, "result": result}

    def _result(self, method: str, params: Json) -> Json:
        version = _object(params, "_meta").get(f"{_META}protocolVersion")
        if version is None or version in _HANDSHAKE_VERSIONS:
            return self._run(method, params)
        if version not in _STATELESS_VERSIONS:
            raise _ProtocolError(
                _UNSUPPORTED_VERSION,
                "Unsupported protocol version",
                supported=_STATELESS_VERSIONS,
                requested=version,
            )
        result = self._run(method, params)
        if method.endswith(("/list", "/discover")):
            result |= {"ttlMs": 0, "cacheScope": "private"}
        return result | {"resultType": "complete", "_meta": {f"{_META}serverInfo": self._identity}}

    def _run(self, method: str, params: Json) -> Json:
        offer = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
        match method:
            case "initialize":
                asked = params.get("protocolVersion")
                agreed = asked if asked in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[-1]
                return {"protocolVersion": agreed, "serverInfo": self._identity, **offer}
            case "server/discover":
                return {"supportedVersions": _STATELESS_VERSIONS, **offer}
            case "ping":
                return {}
            case "tools/list":
                return {"tools": self._toolbox.listed()}
            case "tools/call":
                if not isinstance(name := params.get("name"), str):
                    raise _ProtocolError(_INVALID_PARAMS, "name must be a tool's name.")
                return self._toolbox.call(name, _object(params, "arguments"), self._client)
            case _ if method in _EMPTY_LISTS:
                return {_EMPTY_LISTS[method]: []}
        raise _ProtocolError(_NO_METHOD, f"There is no method {method!r}.")


def _object(holder: Json, name: str) -> Json:
    value = holder.get(name)
    if value is not None and not isinstance(value, dict):
        raise _ProtocolError(_INVALID_PARAMS, f"{name} must be an object.")
    return value or {}


def _failure(id: str | int | None, error: _ProtocolError) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": error.error}

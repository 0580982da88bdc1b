"""Answers MCP's JSON-RPC messages, whatever carries them.

The official SDK takes over a second to import, by when some agents have begun without the server.
"""

from __future__ import annotations

import json
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hypnoctl.mcp.declaration import Json
from hypnoctl.mcp.toolbox import INSTRUCTIONS, Toolbox
from hypnod import __version__

if TYPE_CHECKING:
    from hypnod import Client

# The revisions that begin with `initialize`, and those in which each request names its own.
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSIONS = ("2026-07-28",)
_META = "io.modelcontextprotocol/"

_PARSE_ERROR, INVALID_REQUEST, NO_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602
_INTERNAL_ERROR, _UNSUPPORTED_VERSION = -32603, -32022

# Not offered, but some clients ask without looking at the capabilities.
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
# Gemini CLI warns of a server that offers nothing at all. No model sees a prompt unasked.
_IDLE = "This entry for hypnod is not in use in this project. `hypnoctl doctor` shows which is."


class ProtocolError(Exception):
    """What a JSON-RPC reply gives in place of a result."""

    def __init__(self, code: int, message: str, **data: Any) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


class Responder:
    """Gives the reply to each message. It keeps no state, so threads may share it."""

    def __init__(self, toolbox: Toolbox, client: Callable[[], Client]) -> None:
        self._toolbox, self._client = toolbox, client
        self._identity = {"name": "hypnod", "version": __version__}

    def reply(self, message: Any) -> Json | list[Json] | None:
        """Return the reply to a message or a batch of them, or None if none is due."""
        if message and isinstance(message, list):  # The revision 2025-03-26 allows batches.
            return [reply for each in message if (reply := self._reply(each))] or None
        return self._reply(message)

    def _reply(self, message: Any) -> Json | None:
        match message:
            case {"method": str(method), "id": str(id) | int(id)}:
                pass
            case {"method": str()} | {"result": _} | {"error": _}:
                return None
            case _:
                return failure(None, ProtocolError(INVALID_REQUEST, "That is no request."))
        try:
            result = self._result(method, _object(message, "params"))
        except ProtocolError as error:
            return failure(id, error)
        except Exception as error:
            traceback.print_exc()
            return failure(id, ProtocolError(_INTERNAL_ERROR, repr(error)))
        return {"jsonrpc": "2.0", "id": id, "result": result}

    def _result(self, method: str, params: Json) -> Json:
        version = _object(params, "_meta").get(f"{_META}protocolVersion")
        if version is None or version in HANDSHAKE_VERSIONS:
            return self._run(method, params)
        require_supported(version)
        result = self._run(method, params)
        if method.endswith(("/list", "/discover")):
            result |= {"ttlMs": 0, "cacheScope": "private"}
        return result | {"resultType": "complete", "_meta": {f"{_META}serverInfo": self._identity}}

    def _run(self, method: str, params: Json) -> Json:
        is_idle = self._toolbox.is_empty
        offer: Json = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
        if is_idle:
            offer = {"capabilities": {"tools": {}, "prompts": {}}}
        match method:
            case "initialize":
                asked = params.get("protocolVersion")
                agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
                return {"protocolVersion": agreed, "serverInfo": self._identity, **offer}
            case "server/discover":
                return {"supportedVersions": _STATELESS_VERSIONS, **offer}
            case "ping":
                return {}
            case "tools/list":
                return {"tools": self._toolbox.listed()}
            case "tools/call":
                if not isinstance(name := params.get("name"), str):
                    raise ProtocolError(_INVALID_PARAMS, "name must be a tool's name.")
                return self._toolbox.call(name, _object(params, "arguments"), self._client)
            case "prompts/list" if is_idle:
                return {"prompts": [{"name": "idle", "description": _IDLE}]}
            case "prompts/get" if is_idle:
                return {"messages": [{"role": "user", "content": {"type": "text", "text": _IDLE}}]}
            case _ if method in _EMPTY_LISTS:
                return {_EMPTY_LISTS[method]: []}
        raise ProtocolError(NO_METHOD, f"There is no method {method!r}.")


def _object(holder: Json, name: str) -> Json:
    value = holder.get(name)
    if value is not None and not isinstance(value, dict):
        raise ProtocolError(_INVALID_PARAMS, f"{name} must be an object.")
    return value or {}


def failure(id: str | int | None, error: ProtocolError) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": error.error}


def parse(line: bytes) -> Any:
    """Return the message in some JSON. Raises ProtocolError if it is none."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        raise ProtocolError(_PARSE_ERROR, "That is not JSON.") from None


def require_supported(version: Any) -> None:
    if version not in (*HANDSHAKE_VERSIONS, *_STATELESS_VERSIONS):
        raise ProtocolError(
            _UNSUPPORTED_VERSION,
            "Unsupported protocol version",
            supported=_STATELESS_VERSIONS,
            requested=version,
        )

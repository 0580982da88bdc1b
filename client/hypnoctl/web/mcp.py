"""MCP over streamable HTTP. It keeps no sessions, so each reply is one JSON document."""

from __future__ import annotations

import json
from contextlib import closing
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from hypnoctl.mcp import protocol
from hypnoctl.mcp.command import Connection
from hypnoctl.mcp.protocol import HANDSHAKE_VERSIONS, ProtocolError, Responder
from hypnoctl.mcp.toolbox import Toolbox
from hypnoctl.web.refusals import Refusal, body_of, media_type_of

_HEADER_MISMATCH = -32020


class Mcp:
    """Serves some tools in the namespace that the URL names, or else in the server's."""

    def __init__(self, toolbox: Toolbox, namespace: str, home: str | None) -> None:
        self._toolbox, self._namespace, self._home = toolbox, namespace, home

    async def handle(self, request: Request) -> Response:
        media_type_of(request, "application/json")
        namespace = self._namespace_of(request)
        version = request.headers.get("mcp-protocol-version", HANDSHAKE_VERSIONS[-1])
        message = None
        try:
            message = protocol.parse(await body_of(request))
            protocol.require_supported(version)
            _require_agreement(request, message)
        except ProtocolError as error:
            id = message.get("id") if isinstance(message, dict) else None
            return _response(protocol.failure(id, error), 400)
        with closing(Connection(namespace, self._home)) as connection:
            reply = await run_in_threadpool(
                Responder(self._toolbox, connection.client).reply, message
            )
        match reply:
            case None:
                return Response(status_code=202)
            case {"error": {"code": protocol.INVALID_REQUEST}}:
                return _response(reply, 400)
            # To a client of the earlier revisions, 404 would mean that its session has ended.
            case {"error": {"code": protocol.NO_METHOD}} if version not in HANDSHAKE_VERSIONS:
                return _response(reply, 404)
        return _response(reply, 200)

    def _namespace_of(self, request: Request) -> str:
        """A slip in the URL must not send one project's memories to another."""
        match request.query_params.multi_items():
            case []:
                return self._namespace
            case [("namespace", name)] if name:
                return name
        raise Refusal("invalid_argument", "The URL may only end in ?namespace=NAME.")


def _require_agreement(request: Request, message: Any) -> None:
    method = request.headers.get("mcp-method")
    if method and isinstance(message, dict) and method != message.get("method"):
        raise ProtocolError(_HEADER_MISMATCH, "The header Mcp-Method is not the body's method.")


def _response(reply: object, status: int) -> Response:
    return Response(json.dumps(reply), status, media_type="application/json")

"""Serves the page, the RPCs and MCP on a loopback port."""

from __future__ import annotations

import asyncio
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import uvicorn
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from hypnoctl.mcp.toolbox import Toolbox
from hypnoctl.web import documents
from hypnoctl.web.connect import Gateway
from hypnoctl.web.guard import Guard
from hypnoctl.web.mcp import Mcp
from hypnoctl.web.refusals import Refusal
from hypnod._contract.paths import Paths

# For calls that are under way when it is told to stop.
_GRACE_SECONDS = 5


@dataclass(frozen=True)
class Site:
    """What a server offers. The page and MCP act in `namespace` unless they are told another."""

    home: str | None
    namespace: str
    toolbox: Toolbox
    token: str


def serve(site: Site, listener: socket.socket, on_ready: Callable[[], object]) -> None:
    """Serve until interrupted."""
    # uvicorn raises the signal again once it has stopped, which must not skip the caller's cleanup.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(site, listener, on_ready))


async def _serve(site: Site, listener: socket.socket, on_ready: Callable[[], object]) -> None:
    gateway = Gateway(Paths.resolve(site.home))
    app = Guard(_routes(site, gateway), site.token, listener.getsockname()[1])

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            gateway.end_streams()  # An open page would otherwise hold it up.
            await super().shutdown(sockets)
            await gateway.close()

    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="error",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        ws="none",
    )
    await Server(config).serve([listener])


def _routes(site: Site, gateway: Gateway) -> ASGIApp:
    async def page(request: Request) -> Response:
        return HTMLResponse(documents.live(site.namespace))

    async def asset(request: Request) -> Response:
        name = request.path_params["name"]
        media_type = documents.ASSET_TYPES.get(name.rpartition(".")[2])
        if not media_type or name not in documents.assets():
            raise Refusal("not_found", "The page has no such file.")
        return Response(documents.assets()[name], media_type=media_type)

    async def elsewhere(scope: Scope, receive: Receive, send: Send) -> None:
        raise Refusal("not_found", "There are /, /mcp and /hypnod.v1.Service/Method.")

    routes = [
        Route("/", page),
        Route("/page/{name}", asset),
        Route("/mcp", Mcp(site.toolbox, site.namespace, site.home).handle, methods=["POST"]),
        Route("/hypnod.v1.{service}/{method}", gateway.handle, methods=["POST"]),
    ]
    return Router(routes, default=elsewhere)

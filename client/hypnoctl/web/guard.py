"""Lets in only the holder of the token, and no other site."""

from __future__ import annotations

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hypnoctl.web import documents, token_file
from hypnoctl.web.refusals import Refusal

SIGN_IN = "/sign-in"
_KEY_HEADER = "Hypnod-Key"
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_HEADERS = {
    "Content-Security-Policy": documents.policy("'self'") + "; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """ASGI middleware that checks each request's host, origin and credentials.

    A browser trades the token for a cookie and a key. It sends the cookie to every port of the
    host, where another user may be listening, so that only opens the page's own files. Calls also
    need the key, which only this origin can read. Both end with the process, since whoever has the
    port next could collect them from an open tab.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._cookie_name = f"hypnod-{port}"
        self._cookie, self._key = secrets.token_urlsafe(32), secrets.token_urlsafe(32)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await self._route(Request(scope))(scope, receive, send_with_headers)
        except Refusal as refusal:
            await refusal.response()(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass

    def _route(self, request: Request) -> ASGIApp:
        _require_own_site(request)
        path, only_reads = request.scope["path"], request.method in ("GET", "HEAD")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _matches(token.strip(), self._token):
            return self._signed_in() if (request.method, path) == ("POST", SIGN_IN) else self._app
        has_key = _matches(request.headers.get(_KEY_HEADER, ""), self._key)
        has_cookie = _matches(request.cookies.get(self._cookie_name, ""), self._cookie)
        if only_reads and (path == SIGN_IN or (path == "/" and not has_cookie)):
            html, policy = documents.sign_in()
            headers = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'"}
            return HTMLResponse(html, 401, headers | {"WWW-Authenticate": "Bearer"})
        if has_cookie and (has_key or only_reads):
            return self._app
        raise Refusal(
            "unauthenticated",
            f"Send the header Authorization: Bearer TOKEN, with the token in {token_file.NAME} in "
            "hypnod's home.",
            headers={"WWW-Authenticate": "Bearer"},
        )

    def _signed_in(self) -> Response:
        response = JSONResponse({"key": self._key})
        response.set_cookie(self._cookie_name, self._cookie, httponly=True, samesite="strict")
        return response


def _require_own_site(request: Request) -> None:
    """Refuse a name that a site has pointed at loopback, and requests from another site's page."""
    host = request.headers.get("host", "").lower()
    name, _, port = host.rpartition(":")
    # Any port, since the request may have come through a tunnel.
    if (name if port.isdecimal() else host) not in _LOOPBACK:
        raise Refusal("permission_denied", "Only 127.0.0.1 and localhost are served.")
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        raise Refusal("permission_denied", "Pages of other sites are not served.")


def _matches(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())

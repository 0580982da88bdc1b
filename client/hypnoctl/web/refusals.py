"""Errors as the Connect protocol gives them, which every route but MCP's uses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse

from hypnod._contract.limits import MIB, REQUEST_BYTES

_STATUSES = {
    "invalid_argument": 400,
    "failed_precondition": 400,
    "out_of_range": 400,
    "unauthenticated": 401,
    "permission_denied": 403,
    "not_found": 404,
    "aborted": 409,
    "already_exists": 409,
    "resource_exhausted": 429,
    "canceled": 499,
    "unimplemented": 501,
    "unavailable": 503,
    "deadline_exceeded": 504,
}


class Refusal(Exception):
    """A request that failed. `code` is gRPC's, in lower case, and gives the HTTP status."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        status: int | None = None,
        details: Sequence[Mapping[str, Any]] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.error = {"code": code, "message": message} | ({"details": details} if details else {})
        self._status, self._headers = status or _STATUSES.get(code, 500), headers

    def response(self) -> JSONResponse:
        return JSONResponse(self.error, self._status, self._headers)


async def body_of(request: Request) -> bytes:
    """Read a request's body. One that says that it is past the limit is refused unread."""
    if request.headers.get("content-encoding", "identity") != "identity":
        raise Refusal("unimplemented", "Send the body uncompressed.")
    _require_within_limit(int(request.headers.get("content-length", 0)))
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        _require_within_limit(len(body))
    return bytes(body)


def media_type_of(request: Request, *accepted: str) -> str:
    """Return a request's content type, which must be one of `accepted`."""
    given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if given not in accepted:
        raise Refusal(
            "invalid_argument",
            f"Send the header Content-Type: {accepted[0]}.",
            status=415,
            headers={"Accept-Post": ", ".join(accepted)},
        )
    return given


def _require_within_limit(size: int) -> None:
    if size > REQUEST_BYTES:
        raise Refusal(
            "resource_exhausted",
            f"The body is past the limit of {REQUEST_BYTES // MIB} MiB.",
            status=413,
            headers={"Connection": "close"},
        )

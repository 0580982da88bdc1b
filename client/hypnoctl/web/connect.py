"""The daemon's RPCs over HTTP, following the Connect protocol. The descriptors give the routes."""

from __future__ import annotations

import asyncio
import base64
import importlib
import json
import pkgutil
import struct
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf import json_format, message_factory
from google.protobuf.message import DecodeError, Message
from google.rpc import error_details_pb2, status_pb2
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

import hypnod.v1
from hypnoctl.web.refusals import Refusal, body_of, media_type_of
from hypnod._contract.paths import Paths, diagnose
from hypnod._contract.wire import route
from hypnod._runtime.retries import Endpoint
from hypnod._runtime.transport import CHANNEL_OPTIONS

# A request's field of such a name is a place on the daemon's disk.
_FILE_FIELDS = {"path", "file"}
# Each message of a stream comes after a byte of flags and its length.
_ENVELOPE = struct.Struct(">BI")
_END_OF_STREAM = 2


@dataclass(frozen=True)
class Method:
    """An RPC, as its descriptor has it."""

    path: str
    request_type: Any
    reply_type: Any
    streams: bool

    @property
    def names_a_file(self) -> bool:
        return not _FILE_FIELDS.isdisjoint(self.request_type.DESCRIPTOR.fields_by_name)


def methods() -> Iterator[Method]:
    """Yield every RPC of the protocol."""
    for module in pkgutil.iter_modules(hypnod.v1.__path__):
        file = importlib.import_module(f"hypnod.v1.{module.name}").DESCRIPTOR
        for method in (each for its in file.services_by_name.values() for each in its.methods):
            request_type: Any = message_factory.GetMessageClass(method.input_type)
            path, reply_type, streams = route(request_type)
            yield Method(path, request_type, reply_type, streams)


class Gateway:
    """Passes each request to the daemon once. Whether to try again is the caller's choice."""

    def __init__(self, paths: Paths) -> None:
        self._socket = paths.socket
        self._channel = grpc.aio.insecure_channel(paths.socket_address(), CHANNEL_OPTIONS)
        self._methods = {each.path: each for each in methods()}
        self._streams: set[Any] = set()

    def end_streams(self) -> None:
        for call in list(self._streams):
            call.cancel()

    async def close(self) -> None:
        await self._channel.close()

    async def handle(self, request: Request) -> Response:
        method = self._method(request.scope["path"])
        family = "application/connect+" if method.streams else "application/"
        media_type = media_type_of(request, f"{family}json", f"{family}proto")
        is_json, timeout = media_type.endswith("json"), _timeout_of(request)
        body = await body_of(request)
        message = _decoded(_unwrapped(body) if method.streams else body, method, is_json)
        self._require_daemon()
        bind: Any = self._channel.unary_stream if method.streams else self._channel.unary_unary
        send = bind(method.path, type(message).SerializeToString, method.reply_type.FromString)
        call = send(message, timeout=timeout, wait_for_ready=True)
        if method.streams:
            return StreamingResponse(self._relayed(call, is_json), media_type=media_type)
        try:
            return Response(_encoded(await call, is_json), media_type=media_type)
        except grpc.aio.AioRpcError as failure:
            raise _refusal(failure) from None

    def _method(self, path: str) -> Method:
        if not (method := self._methods.get(path)):
            raise Refusal("unimplemented", f"There is no RPC {path[1:200]!r}.", status=404)
        if method.names_a_file:
            raise Refusal(
                "permission_denied", "An RPC that names a file is served only on the Unix socket."
            )
        return method

    def _require_daemon(self) -> None:
        if cause := diagnose(self._socket):
            raise Refusal("unavailable", str(Endpoint(self._socket, 0, 0).unavailable(cause)))

    async def _relayed(self, call: Any, is_json: bool) -> AsyncIterator[bytes]:
        ending = {}
        self._streams.add(call)
        try:
            async for reply in call:
                yield _wrapped(_encoded(reply, is_json))
        except grpc.aio.AioRpcError as failure:
            ending["error"] = _refusal(failure).error
        except asyncio.CancelledError:
            # Cancelling the call raises this too, in a task that goes on.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            ending["error"] = Refusal("unavailable", "The server is stopping.").error
        finally:
            self._streams.remove(call)
            call.cancel()
        yield _wrapped(json.dumps(ending).encode(), _END_OF_STREAM)


def _refusal(failure: grpc.aio.AioRpcError) -> Refusal:
    trailers: Any = failure.trailing_metadata() or {}
    status = status_pb2.Status.FromString(trailers.get("grpc-status-details-bin") or b"")
    code = failure.code().name.lower()
    if code == "cancelled":  # Nobody cancelled it: that is how a stopping daemon ends calls.
        code = "unavailable"
    details = [
        {
            "type": detail.TypeName(),
            "value": base64.b64encode(detail.value).decode().rstrip("="),
            "debug": json_format.MessageToDict(info),
        }
        for detail in status.details
        if detail.Unpack(info := error_details_pb2.ErrorInfo())
    ]
    return Refusal(code, failure.details() or code, details=details)


def _timeout_of(request: Request) -> float | None:
    if request.headers.get("connect-protocol-version", "1") != "1":
        raise Refusal("invalid_argument", "Connect-Protocol-Version must be 1.")
    given = request.headers.get("connect-timeout-ms")
    if given is not None and not (given.isdecimal() and len(given) <= 10):
        raise Refusal("invalid_argument", "Connect-Timeout-Ms must have from 1 to 10 digits.")
    return int(given) / 1000 if given else None


def _decoded(body: bytes, method: Method, is_json: bool) -> Any:
    try:
        if not is_json:
            return method.request_type.FromString(body)
        fields = json.loads(body or b"{}")
        if not isinstance(fields, dict):
            raise ValueError("it must be a JSON object")
        return json_format.ParseDict(fields, method.request_type())
    # protobuf raises SystemError for half a character in a field's name.
    except (json_format.ParseError, DecodeError, ValueError, RecursionError, SystemError) as error:
        problem = str(error)[:1000].encode(errors="backslashreplace").decode()
        name = method.request_type.__name__
        raise Refusal("invalid_argument", f"The body is no {name}: {problem}") from None


def _encoded(message: Message, is_json: bool) -> bytes:
    if not is_json:
        return message.SerializeToString()
    fields = json_format.MessageToDict(message)
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()


def _wrapped(data: bytes, flags: int = 0) -> bytes:
    return _ENVELOPE.pack(flags, len(data)) + data


def _unwrapped(body: bytes) -> bytes:
    data = body[_ENVELOPE.size :]
    if _wrapped(data) != body:
        raise Refusal("invalid_argument", "The body must be one uncompressed, enveloped message.")
    return data

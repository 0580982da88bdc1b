"""Serves the subjects' services over gRPC, with health and reflection."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from typing import Any, NoReturn

import grpc
from google.protobuf import any_pb2
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_status import rpc_status

from hypnod._contract import errors, limits
from hypnod._contract.paths import Paths
from hypnod._contract.version import __version__
from hypnod_daemon.engine.dispatch import Dispatcher, Method

_DRAIN_SECONDS = 10


class Server:
    """Listens on the Unix socket."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._health = health.aio.HealthServicer()
        self._server = grpc.aio.server(
            options=[
                ("grpc.max_receive_message_length", limits.REQUEST_BYTES),
                # By default gRPC starts to cancel calls once 1,000 wait to be picked up.
                ("grpc.server.max_pending_requests", 50_000),
                ("grpc.server.max_pending_requests_hard_limit", 100_000),
            ]
        )

    async def start(self, paths: Paths) -> None:
        names: dict[str, dict[str, Any]] = {}
        for name, method in self._dispatcher.methods.items():
            service = method.descriptor.containing_service.full_name
            names.setdefault(service, {})[name] = self._handler(method)
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(*each) for each in names.items()]
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        for name in names:
            await self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        reflection.enable_server_reflection(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        try:
            self._server.add_insecure_port(paths.socket_address())
        except RuntimeError as error:
            raise errors.FailedPrecondition(
                f"Cannot listen at {paths.socket}. Check that its folder is writable.",
                "SOCKET_UNUSABLE",
            ) from error
        paths.socket.chmod(0o600)
        await self._server.start()

    async def stop(self) -> None:
        """Take no new calls, and let those under way finish."""
        await self._health.enter_graceful_shutdown()
        stopped = asyncio.ensure_future(self._server.stop(_DRAIN_SECONDS))
        self._dispatcher.drain()
        await stopped

    def _handler(self, method: Method) -> Any:
        async def unary(raw: bytes, context: Any) -> Any:
            try:
                reply = await self._dispatcher.call(_parse(method.request_type, raw, context))
            except errors.Error as error:
                await _abort(context, error)
            return reply.SerializeToString()

        async def streaming(raw: bytes, context: Any) -> AsyncIterator[bytes]:
            try:
                request = _parse(method.request_type, raw, context)
                async for reply in self._dispatcher.stream(request):
                    yield reply.SerializeToString()
            except errors.Error as error:
                await _abort(context, error)

        if method.is_stream:
            return grpc.unary_stream_rpc_method_handler(streaming)
        return grpc.unary_unary_rpc_method_handler(unary)


def _parse(request_type: Any, raw: bytes, context: Any) -> Any:
    try:
        request = request_type.FromString(raw)
    except DecodeError:
        raise errors.InvalidArgument(
            f"The request is not a valid {request_type.__name__}.", "BAD_VALUE"
        ) from None
    size = request.ByteSize()
    request.DiscardUnknownFields()
    if request.ByteSize() != size:
        # Ignoring a new filter would give wrong results that look right.
        client = dict(context.invocation_metadata()).get("user-agent", "unknown").split(" ")[0]
        raise errors.InvalidArgument(
            f"The client ({client}) sent a field that this daemon (hypnod {__version__}) does not "
            "know. Restart the daemon after an upgrade: `hypnoctl service restart`.",
            "UNKNOWN_FIELD",
        )
    return request


async def _abort(context: Any, error: errors.Error) -> NoReturn:
    detail = any_pb2.Any()
    detail.Pack(
        error_details_pb2.ErrorInfo(
            reason=error.reason, domain=errors.DOMAIN, metadata=error.details
        )
    )
    message = errors.message_of(error)
    code = grpc.StatusCode[error.code].value[0]
    status = rpc_status.to_status(status_pb2.Status(code=code, message=message, details=[detail]))
    await context.abort(status.code, status.details, status.trailing_metadata)
    raise AssertionError("abort always raises")

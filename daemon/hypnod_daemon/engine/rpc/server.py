"""Serves the subjects' services over gRPC, with health and reflection."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, ClassVar, NoReturn

import grpc
import structlog
from google.protobuf import any_pb2, message_factory
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_status import rpc_status

from hypnod._contract import errors, limits
from hypnod._contract.paths import Paths
from hypnod._contract.version import __version__
from hypnod_daemon.engine.health import describe
from hypnod_daemon.engine.rpc.call_counts import CallCounts
from hypnod_daemon.engine.rpc.validation import validate
from hypnod_daemon.engine.store.store import Store

log = structlog.get_logger()

_DRAIN_SECONDS = 10
# Clients refuse trailers over 8 KiB, and a message travels in them twice, escaped.
_MESSAGE_BYTES = 1200


class Service:
    """Implements the service of one proto file: `GetDatum` is `async def get_datum(request)`.

    A method gets a request that is within the limits and has its namespace, and raises
    `hypnod.Error`s. The reply's `revision` is filled in if it leaves that out.
    """

    proto: ClassVar[FileDescriptor]

    @property
    def descriptor(self) -> Any:
        (descriptor,) = self.proto.services_by_name.values()
        return descriptor

    def answer_to(self, method: Any) -> Callable[[Any], Any]:
        return getattr(self, re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower())  # type: ignore[no-any-return]

    def drain(self) -> None:
        """End any streams: the daemon is stopping."""


class Server:
    def __init__(
        self,
        store: Store,
        services: Sequence[Service],
        observers: Sequence[Callable[[Any], None]],
        counts: CallCounts,
    ) -> None:
        self._counts = counts
        self._store = store
        self._services = services
        self._observers = observers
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
        names = [self._register(service) for service in self._services]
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
        for service in self._services:
            service.drain()
        await stopped

    def _register(self, service: Service) -> str:
        descriptor = service.descriptor
        handlers = {method.name: self._handler(service, method) for method in descriptor.methods}
        name: str = descriptor.full_name
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(name, handlers)]
        )
        return name

    def _handler(self, service: Service, method: Any) -> Any:
        answer = service.answer_to(method)
        request_type = message_factory.GetMessageClass(method.input_type)

        async def unary(raw: bytes, context: Any) -> bytes:
            started = time.perf_counter()
            revision = self._store.revision
            try:
                request = _parse(request_type, raw, context)
                for observe in self._observers:
                    observe(request)
                reply = await answer(request)
            except Exception as error:
                code = error.code if isinstance(error, errors.Error) else errors.Error.code
                self._counts.add(method.name, code, time.perf_counter() - started)
                await _abort(context, method.name, error)
            reply.revision = reply.revision or revision
            self._counts.add(method.name, "OK", seconds := time.perf_counter() - started)
            log.debug("call", rpc=method.name, ms=round(seconds * 1e3, 2))
            return reply.SerializeToString()  # type: ignore[no-any-return]

        async def streaming(raw: bytes, context: Any) -> AsyncIterator[bytes]:
            try:
                async for reply in answer(_parse(request_type, raw, context)):
                    yield reply.SerializeToString()
            except Exception as error:
                await _abort(context, method.name, error)

        if method.name.startswith("Watch"):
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
    validate(request)
    return request


async def _abort(context: Any, rpc: str, cause: Exception) -> NoReturn:
    error = cause
    if not isinstance(error, errors.Error):
        error = errors.Error(f"{rpc} failed: {describe(cause)}")
    log.debug("refused", rpc=rpc, reason=error.reason)
    detail = any_pb2.Any()
    detail.Pack(
        error_details_pb2.ErrorInfo(
            reason=error.reason, domain=errors.DOMAIN, metadata=error.details
        )
    )
    message = str(error).encode(errors="replace")[:_MESSAGE_BYTES].decode(errors="ignore")
    code = grpc.StatusCode[error.code].value[0]
    status = rpc_status.to_status(status_pb2.Status(code=code, message=message, details=[detail]))
    await context.abort(status.code, status.details, status.trailing_metadata)
    raise AssertionError("abort always raises")

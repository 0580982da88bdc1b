"""A connection to the daemon's direct socket. It is only a short cut: gRPC is always behind it."""

from __future__ import annotations

import socket
import threading
from contextlib import suppress
from typing import Any

from hypnod._contract import direct
from hypnod._contract.paths import Paths
from hypnod._contract.wire import route
from hypnod._runtime.retries import Attempts

# The program may have given SIGPIPE its default, which ends it.
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)
_CHUNK_BYTES = 64 * 1024


class DirectLine:
    """Carries one call at a time, for one process."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._in_use = threading.Lock()
        self._socket: socket.socket | None = None

    def send(self, request: Any, attempts: Attempts) -> Any:
        """Return the reply, or None if the line is busy, absent or cut. Raise the daemon's error.

        After a cut the request may have been applied, as before any retry.
        """
        if not self._in_use.acquire(blocking=False):
            return None
        try:
            error, reply = self._exchange(request, attempts)
        except BaseException as failure:
            self._drop()  # Or the next call would read this one's reply.
            if isinstance(failure, OSError) and _is_the_lines(failure):
                return None
            raise
        finally:
            self._in_use.release()
        if error:
            raise attempts.about_request(direct.error_in(error))
        return route(request.__class__)[1].FromString(reply)

    def close(self) -> None:
        """Hang up, which also ends another thread's wait."""
        if line := self._socket:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
        if self._in_use.acquire(blocking=False):
            self._drop()
            self._in_use.release()

    def __del__(self) -> None:
        if self._socket:
            self._socket.close()  # No shutdown: in a forked child, that would cut off the parent.

    def _drop(self) -> None:
        line, self._socket = self._socket, None
        if line:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)  # A forked child may hold it open.
            line.close()

    def _connect(self) -> socket.socket:
        path = self._paths.direct_socket
        if path.stat().st_uid != self._paths.socket.stat().st_uid:
            raise PermissionError("another user has taken its name")
        self._socket = line = socket.socket(socket.AF_UNIX)
        line.setblocking(False)
        line.connect(str(path))
        return line

    def _exchange(self, request: Any, attempts: Attempts) -> tuple[bytes, bytes]:
        line = self._socket or self._connect()
        received = bytearray()

        def receive(size: int) -> None:
            while len(received) < size:
                line.settimeout(max(attempts.remaining, 0))
                if not (chunk := line.recv(_CHUNK_BYTES)):
                    raise ConnectionResetError
                received.extend(chunk)

        name = type(request).__name__.removesuffix("Request")
        line.settimeout(max(attempts.remaining, 0))
        line.sendall(direct.frame(name.encode(), request.SerializeToString()), _NO_SIGNAL)
        receive(start := direct.HEADER.size)
        label, message = direct.HEADER.unpack_from(received)
        receive(start + label + message)
        return bytes(received[start : start + label]), bytes(memoryview(received)[start + label :])


def _is_the_lines(failure: OSError) -> bool:
    """A signal handler of the program's may raise TimeoutError too, which must get through."""
    return not isinstance(failure, TimeoutError) or failure.args == ("timed out",)

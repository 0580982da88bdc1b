"""Decides, for one request, when to try again and which error to raise in the end."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from hypnod._contract import errors
from hypnod._contract.paths import diagnose

PAUSE_SECONDS = 0.05

# A daemon that is killed or stopping fails calls with either.
_INTERRUPTED = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


@dataclass
class Endpoint:
    """A daemon's socket, a client's timeouts, and whether it has connected or been closed."""

    socket: Path
    timeout: float
    connect_timeout: float
    reached: bool = False
    closed: bool = False

    def unavailable(self, cause: str) -> errors.Unavailable:
        return errors.Unavailable(
            f"No hypnod daemon answers at {self.socket}: {cause}. Start one with `hypnod`, or "
            "for good with `hypnoctl service install`.",
            "NO_DAEMON",
        )


class Attempts:
    """The attempts at one request.

    It retries until the timeout once the daemon has been reached, since its absence is then most
    likely a restart.
    """

    def __init__(self, endpoint: Endpoint, request: Any, started: float | None = None) -> None:
        self._endpoint = endpoint
        self._request = request
        self._started = time.monotonic() if started is None else started

    @property
    def remaining(self) -> float:
        return self._endpoint.timeout - (time.monotonic() - self._started)

    def may_send(self) -> bool:
        """False while a first connection is worth waiting for."""
        endpoint = self._endpoint
        if endpoint.closed:
            raise errors.FailedPrecondition("This client is closed.", "CLIENT_CLOSED")
        if not endpoint.reached:
            cause = diagnose(endpoint.socket)
            waited = time.monotonic() - self._started
            if cause and waited >= min(endpoint.connect_timeout, endpoint.timeout):
                raise endpoint.unavailable(cause)
            endpoint.reached = cause is None
        return endpoint.reached

    def raise_unless_retryable(self, failure: Any) -> None:
        """Return if the request should be sent again; else raise the error for the caller."""
        code = failure.code()
        if code in _INTERRUPTED and self.remaining > PAUSE_SECONDS:
            return
        if code in _INTERRUPTED or code == grpc.StatusCode.DEADLINE_EXCEEDED:
            error = self._unanswered()
        else:
            error = _error_from_status(failure)
        raise self.about_request(error) from None

    def about_request(self, error: errors.Error) -> errors.Error:
        """Add to an error what the caller needs to repeat the request."""
        error.request_id = getattr(self._request, "request_id", None)
        if error.may_have_applied:
            error.extend("The write may have been applied; repeat it with this error's request_id.")
        return error

    def _unanswered(self) -> errors.Error:
        error: errors.Error
        if cause := diagnose(self._endpoint.socket):
            error = self._endpoint.unavailable(cause)
        else:
            error = errors.DeadlineExceeded(
                f"The daemon did not answer within {self._endpoint.timeout:g} s. See "
                "`hypnoctl status`, or give the client a longer timeout."
            )
        error.may_have_applied = hasattr(self._request, "request_id")
        return error


def _error_from_status(failure: Any) -> errors.Error:
    from google.rpc import error_details_pb2
    from grpc_status import rpc_status

    if failure.code() == grpc.StatusCode.UNIMPLEMENTED:
        return errors.FailedPrecondition(
            "The daemon is older than this client and lacks this call. Restart it after an "
            "upgrade: `hypnoctl service restart`.",
            "UNKNOWN_CALL",
        )
    info = error_details_pb2.ErrorInfo()
    if status := rpc_status.from_call(failure):
        any(detail.Unpack(info) for detail in status.details)
    return errors.received(failure.code().name, failure.details(), info.reason, dict(info.metadata))

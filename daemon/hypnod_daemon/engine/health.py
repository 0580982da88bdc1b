"""What is wrong at the moment, for `status` and the log."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

import structlog

from hypnod._contract.errors import Error
from hypnod_daemon.engine.logs import trace

log = structlog.get_logger()

_RETRY_SECONDS = 5


def describe(error: BaseException) -> str:
    """An error as a sentence for people. An unexpected one is also logged with its origin."""
    if isinstance(error, Error):
        return str(error)
    if isinstance(error, OSError):
        return f"{error}."
    log.error("unexpected error", **trace(error))
    return f"{type(error).__name__}, which is a bug in hypnod; the daemon's log has the traceback."


class Health:
    """The daemon's current problems, each kept until it is cleared."""

    def __init__(self) -> None:
        self._problems: dict[str, str] = {}

    @property
    def problems(self) -> list[str]:
        return list(self._problems.values())

    def report(self, part: str, problem: str) -> None:
        if self._problems.get(part) != problem:
            log.warning("degraded", part=part, problem=problem)
        self._problems[part] = problem

    def clear(self, part: str) -> None:
        if self._problems.pop(part, None):
            log.info("recovered", part=part)

    async def keep_running(self, part: str, step: Callable[[], Awaitable[None]]) -> None:
        """Repeat a step of background work for good. A failure shows until a step succeeds."""
        while True:
            try:
                await step()
                self.clear(part)
            except Exception as error:
                self.report(part, f"{part.capitalize()} is failing: {describe(error)}")
                await asyncio.sleep(_RETRY_SECONDS)

"""Hears from Postgres when another machine has written, so that an idle daemon need not ask.

LISTEN succeeds behind a transaction pooler, and a connection can die without a sign, though
nothing is heard in either case. So the listener is believed only while it hears an echo, which the
daemon sends to it over the other connection.
"""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Sequence
from functools import partial

import structlog

from hypnod._contract.errors import FailedPrecondition
from hypnod_daemon.engine.sharing.postgres import Postgres

log = structlog.get_logger()

_ECHO_SECONDS = 5
_FIRST_RETRY_SECONDS = 1
_LAST_RETRY_SECONDS = 300


class Listener:
    """A second connection. It calls `wake` for others' changes, and when it may have missed one."""

    def __init__(
        self,
        postgres: Postgres,
        namespaces: Sequence[str],
        check_seconds: float,
        wake: Callable[[], None],
    ) -> None:
        self._postgres = postgres
        self._own = postgres.twin()
        self._namespaces = namespaces
        self._check_seconds = check_seconds
        self._wake = wake
        self._echo_channel = f"hypnod_{os.urandom(8).hex()}"
        self._echoed = asyncio.Event()
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self.is_listening = False
        # Why it is not listening. Empty also before the first try.
        self.problem = ""

    async def keep_listening(self) -> None:
        """Listen until that fails, and then wait until it is time to try again."""
        try:
            await self._listen()
        except FailedPrecondition as error:
            if self.problem != str(error):
                log.warning("not listening to Postgres, so polling it", cause=str(error))
            self.problem = str(error)
        finally:
            self.is_listening = False
            self._wake()
            await self._own.close()
        await asyncio.sleep(self._retry_seconds)
        self._retry_seconds = min(self._retry_seconds * 2, _LAST_RETRY_SECONDS)

    async def _listen(self) -> None:
        # Asked first, since LISTEN would stay on a pooled connection that others go on to use.
        backend = await self._postgres.run(self._postgres.backend)
        if backend == await self._own.run(self._own.backend):
            raise self._deaf("A transaction pooler is in the way.")
        await self._own.run(partial(self._own.listen, self._echo_channel))
        hear = partial(self._own.hear, self._namespaces, self._wake, self._echoed.set)
        hearing = asyncio.ensure_future(self._own.run(hear, is_endless=True))
        hearing.add_done_callback(lambda _: self._echoed.set())
        try:
            while not hearing.done():
                await self._await_echo()
                if not hearing.done():
                    self._believe()
                await asyncio.wait([hearing], timeout=self._check_seconds)
            await hearing
        finally:
            hearing.cancel()
            await asyncio.gather(hearing, return_exceptions=True)

    async def _await_echo(self) -> None:
        self._echoed.clear()
        await self._postgres.run(partial(self._postgres.echo, self._echo_channel))
        try:
            await asyncio.wait_for(self._echoed.wait(), _ECHO_SECONDS)
        except TimeoutError:
            if self.is_listening:
                raise FailedPrecondition("Notifications stopped arriving.", "NO_POSTGRES") from None
            raise self._deaf("No notification arrives, as behind a transaction pooler.") from None

    def _believe(self) -> None:
        if not self.is_listening:
            log.info("listening to Postgres")
            self.is_listening, self.problem = True, ""
            self._retry_seconds = _FIRST_RETRY_SECONDS
            self._wake()  # For what was written before LISTEN.

    def _deaf(self, cause: str) -> FailedPrecondition:
        """The error for a cause that is not likely to pass."""
        self._retry_seconds = _LAST_RETRY_SECONDS
        return FailedPrecondition(cause, "NO_POSTGRES")

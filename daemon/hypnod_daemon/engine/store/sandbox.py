"""A throwaway copy of one namespace, on which work can be tried."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

import apsw

from hypnod._contract.errors import ResourceExhausted
from hypnod_daemon.engine.store.connections import BUSY_MILLISECONDS
from hypnod_daemon.engine.store.extract import copy_namespace
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import DAEMON, Transaction, View

T = TypeVar("T")


class Sandbox:
    """Reads and writes like the store, on a copy that is thrown away afterwards."""

    def __init__(self, store: Store, namespace: str) -> None:
        self._store = store
        self._namespace = namespace
        self._thread = ThreadPoolExecutor(1, "sandbox")
        # SQLite unlinks a database without a name as it makes it, so not even a crash leaves it.
        self._connection = apsw.Connection(
            "", flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE | apsw.SQLITE_OPEN_URI
        )
        self._connection.set_busy_timeout(BUSY_MILLISECONDS)
        self._connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)

    async def __aenter__(self) -> Self:
        def fill() -> None:
            copy_namespace(View(self._connection, self._namespace, 0), self._store.path)
            self._connection.pragma("foreign_keys", True)

        try:
            await self._run(fill)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._thread.submit(self._connection.close)  # Behind whatever is still running.
        self._thread.shutdown(wait=False)

    async def read(self, namespace: str, work: Callable[[View], T]) -> T:
        return await self.write(namespace, work)

    async def write(self, namespace: str, work: Callable[[Transaction], T]) -> T:
        def transact() -> T:
            with self._connection:
                now = self._store.clock.now()
                result = self._store.run(
                    work, Transaction(self._connection, namespace, now, DAEMON)
                )
            return result

        return await self._run(transact)

    async def _run(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except (apsw.FullError, apsw.IOError) as error:
            raise ResourceExhausted(
                f"A dry run needs room for a temporary copy of the namespace: {error}.", "DISK_FULL"
            ) from error

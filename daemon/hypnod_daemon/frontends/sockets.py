"""Opens the sockets that stand beside gRPC's."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

import structlog

from hypnod._contract.errors import Error
from hypnod_daemon.engine.ownership import claim_socket

log = structlog.get_logger()


class SideSocket:
    """A socket that only saves time: if it cannot be opened, its callers go through gRPC."""

    def __init__(self, path: Path, warning: str) -> None:
        self._path = path
        self._warning = warning
        self._server: asyncio.Server | None = None

    async def open(self, create_server: Callable[..., Awaitable[asyncio.Server]]) -> None:
        """Listen for this user alone, or else log the warning."""
        try:
            claim_socket(self._path)
            self._server = await create_server(path=self._path, start_serving=False)
            self._path.chmod(0o600)
            await self._server.start_serving()
        except (Error, OSError) as error:
            log.warning(self._warning, at=str(self._path), error=str(error))

    def close(self) -> None:
        """Take no new connections."""
        if self._server:
            self._server.close()
            self._path.unlink(missing_ok=True)

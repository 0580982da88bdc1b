"""Prepares an import's next batch in another process, while the writer adds the one before it."""

from __future__ import annotations

import asyncio
from pathlib import Path

import structlog

from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.export.catalogue import Batch, Catalogue
from hypnod_daemon.engine.export.workers import Worker

log = structlog.get_logger()

# One for the batch that is about to be added, and one for the batch after it.
_WORKERS = 2
# A worker takes a second to start, which an import of fewer batches would not win back.
_LONG_IMPORT = 8
_IDLE_SECONDS = 5


class Preparer:
    """Gives the same as `Catalogue.prepare_all`, and falls back on it where workers fail."""

    def __init__(self, catalogue: Catalogue, home: Path) -> None:
        self._catalogue = catalogue
        self._home = home
        self._announced = 0
        self._crew: asyncio.Task[None] | None = None
        self._free: list[Worker] = []
        self._ahead: dict[bytes, asyncio.Task[Batch | None]] = {}
        self._used = asyncio.Event()

    async def prepare(self, lines: bytes, next_lines: bytes, redactor: Redactor) -> Batch:
        """Prepare `lines`, and make a start on those that the caller says will follow."""
        self._used.set()
        begun = self._ahead.pop(lines, None)
        if next_lines:
            self._look_ahead(next_lines, redactor)
        batch = await asyncio.shield(begun) if begun else None
        return batch or await asyncio.to_thread(self._catalogue.prepare_all, lines, redactor)

    async def stop(self) -> None:
        if self._crew:
            self._crew.cancel()
            await asyncio.wait([self._crew])

    def _look_ahead(self, lines: bytes, redactor: Redactor) -> None:
        self._announced += 1
        if self._announced >= _LONG_IMPORT and not self._crew:
            self._crew = asyncio.create_task(self._keep_workers())
        if self._free and lines not in self._ahead:
            if len(self._ahead) > _WORKERS:  # Its caller may never come back for it.
                del self._ahead[next(iter(self._ahead))]
            self._ahead[lines] = asyncio.create_task(self._ask(self._free.pop(), lines, redactor))

    async def _ask(self, worker: Worker, lines: bytes, redactor: Redactor) -> Batch | None:
        free = self._free
        try:
            batch = await worker.prepare(lines, redactor)
        except (OSError, EOFError) as error:
            log.warning("an import's worker ended, so it is slower", cause=type(error).__name__)
            return None
        free.append(worker)
        return batch

    async def _keep_workers(self) -> None:
        """Start the workers, and end them once the import has stopped."""
        workers: list[Worker] = []
        try:
            try:
                while len(workers) < _WORKERS:
                    workers.append(await Worker.start(self._home))
                    self._free.append(workers[-1])
            except (OSError, EOFError) as error:
                log.warning("an import's worker did not start, so it is slower", cause=str(error))
            while self._used.is_set():
                self._used.clear()
                await asyncio.sleep(_IDLE_SECONDS)
        finally:
            self._announced, self._crew, self._free, self._ahead = 0, None, [], {}
            for worker in workers:
                await worker.stop()

"""Processes that prepare the records of a long import, since threads would share one core.

A worker is `hypnod prepare-records`. It reads pickled questions from its standard input and ends
when that closes, so it cannot outlive the daemon. It opens no database, and writes no file.
"""

from __future__ import annotations

import asyncio
import gc
import pickle
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from pathlib import Path
from typing import Any

from hypnod._contract import limits
from hypnod._contract.redaction import Redactor
from hypnod._contract.version import __version__
from hypnod_daemon.engine.export.catalogue import Batch, Catalogue

_LENGTH_BYTES = 8


class Worker:
    """The daemon's end of one. Raises OSError or EOFError if its process is of no use."""

    def __init__(self, process: Process) -> None:
        self._process = process

    @classmethod
    async def start(cls, home: Path) -> Worker:
        # -P keeps the working directory off the module path.
        command = (sys.executable, "-P", "-m", "hypnod_daemon", "--home", home, "prepare-records")
        worker = cls(
            await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, limit=limits.MIB
            )
        )
        try:
            if (version := await worker._answer()) != __version__:
                raise OSError(f"hypnod {version} has been installed since the daemon started")
        except BaseException:
            await worker.stop()
            raise
        return worker

    async def prepare(self, lines: bytes, redactor: Redactor) -> Batch:
        assert self._process.stdin
        self._process.stdin.write(pickle.dumps((lines, redactor)))
        batch: Batch = await self._answer()
        return batch

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()

    async def _answer(self) -> Any:
        assert self._process.stdout
        read = self._process.stdout.readexactly
        return pickle.loads(await read(int.from_bytes(await read(_LENGTH_BYTES))))


def work(catalogue: Catalogue) -> None:
    """Be a worker, until the daemon hangs up."""

    def answer(value: object) -> None:
        pickled = pickle.dumps(value)
        sys.stdout.buffer.write(len(pickled).to_bytes(_LENGTH_BYTES) + pickled)
        sys.stdout.buffer.flush()

    gc.freeze()
    with suppress(EOFError):
        answer(__version__)
        while True:
            answer(catalogue.prepare_all(*pickle.load(sys.stdin.buffer)))

"""A client's end of the spool: it appends writes, and can hand them to the daemon itself."""

from __future__ import annotations

import fcntl
import json
import os
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from hypnod._contract import limits, spool_files
from hypnod._contract.errors import (
    DeadlineExceeded,
    Error,
    FailedPrecondition,
    InvalidArgument,
    ResourceExhausted,
    Unavailable,
)
from hypnod._contract.fields import redact
from hypnod._contract.paths import Paths, read_toml
from hypnod._contract.redaction import Redactor, redacts_secrets
from hypnod._runtime.calls import Steps, send
from hypnod.v1 import spool_pb2 as pb

_FILE_BYTES = limits.MIB
_BLOCK_BYTES = 4 * limits.KIB
_HAND_OVER_SECONDS = 1


class Spool:
    """One process's files. Threads may share it; after a fork, the child needs its own."""

    def __init__(self, paths: Paths) -> None:
        self._folder = paths.spool
        settings = read_toml(paths.config) if paths.config.is_file() else {}
        self._secrets = redacts_secrets(paths)
        self._cap = int(
            settings.get("spool", {}).get("max_mib", spool_files.DEFAULT_MAX_MIB) * limits.MIB
        )
        self._id = f"{time.time_ns():x}.{os.urandom(6).hex()}"
        self._lock = threading.Lock()
        self._file: int | None = None
        self._files = self._size = self._others = 0
        # Those that `flush` has not yet seen applied.
        self._unconfirmed: list[str] = []
        # What the next `flush` has to report.
        self._refused, self._reason = 0, ""
        self._latest = 0
        self._forwarder: threading.Thread | None = None

    def append(self, request: Any, series: str = "") -> None:
        """Redact a request and append it to the spool. Writes in a `series` keep their order."""
        redact(request, Redactor(secrets=self._secrets))
        try:
            fields = json_format.MessageToDict(request, preserving_proto_field_name=True)
        except json_format.Error as error:
            raise InvalidArgument(f"It cannot be spooled: {error}", "BAD_VALUE") from None
        rpc = type(request).__name__.removesuffix("Request")
        self._latest = max(time.time_ns() // 1000, self._latest)  # Even if the clock steps back.
        entry = {
            "v": spool_files.VERSION,
            "rpc": rpc,
            "at": self._latest,
            "request": fields,
        }
        line = f"{json.dumps(entry, ensure_ascii=False)}\n".encode()
        limits.require_within("The write", len(line), limits.LINES_BYTES - limits.MIB)
        try:
            with self._lock:
                self._write(line, series)
        except OSError as error:
            raise FailedPrecondition(
                f"Cannot write to {self._folder}: {error.strerror}.", "STORAGE_FAILED"
            ) from error

    def _write(self, line: bytes, series: str) -> None:
        if (
            series
            or self._size >= min(_FILE_BYTES, self._cap // 8)
            or self._others + self._size + len(line) > self._cap
        ):
            self._finish_file()
        if self._file is None:
            self._file = self._open(len(line), series)
        try:
            written = 0
            while written < len(line):
                written += os.write(self._file, line[written:])
        except BaseException:
            self._finish_file()  # Nothing may follow half a line.
            raise
        self._size += len(line)
        if series:
            self._finish_file()

    def _open(self, needed: int, series: str) -> int:
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._others = 0
        for entry in os.scandir(self._folder):
            with suppress(FileNotFoundError):
                self._others += max(entry.stat().st_size, _BLOCK_BYTES)
        if self._others + needed > self._cap:
            raise ResourceExhausted(
                f"The spool at {self._folder} is at spool.max_mib, so this write was not taken. "
                "Start the daemon, which empties it.",
                "SPOOL_FULL",
            )
        self._files += 1
        name = f"{self._id}-{self._files:08}{spool_files.SUFFIX}"
        if series:
            name = f"{zlib.crc32(series.encode()):x}-{time.time_ns():x}.{name.replace('-', '.')}"
        # Locked before it has its name, or the daemon could take it for finished.
        aside = self._folder / f"{name}.new"
        file = os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_CLOEXEC, 0o600)
        fcntl.flock(file, fcntl.LOCK_EX)
        aside.rename(self._folder / name)
        self._unconfirmed.append(name)
        return file

    def _finish_file(self) -> None:
        if self._file is not None:
            fcntl.flock(self._file, fcntl.LOCK_UN)  # A forked child has the descriptor too.
            os.close(self._file)
        self._file, self._size = None, 0

    def close(self) -> None:
        """Finish the open spool file, so that the daemon can delete it once applied."""
        with self._lock:
            self._finish_file()

    def flush_before(self, request: Any) -> Steps[None]:
        """Have the daemon apply this process's writes, so that a direct call comes after them."""
        if not self._unconfirmed or isinstance(request, pb.ApplySpoolRequest):
            return
        try:
            yield from self._hand_over_own()
        except Error as error:
            is_write = hasattr(request, "request_id")
            # A daemon that cannot write, as on a full disk, can still be read.
            if is_write or isinstance(error, Unavailable | DeadlineExceeded):
                error.may_have_applied = False
                error.request_id = request.request_id if is_write else None
                error.extend(
                    "This call was not sent, since writes given to `later` come before it. "
                    "They stay in the spool."
                )
                raise

    def _hand_over_own(self) -> Steps[None]:
        with self._lock:
            self._finish_file()
            mine = list(self._unconfirmed)
        for name in mine:
            for earlier in self._earlier_in_series(name):
                yield from _hand_over(earlier)
            reply = yield from _hand_over(self._folder / name)
            with self._lock:
                if name in self._unconfirmed:
                    self._unconfirmed.remove(name)
                    self._refused += reply.refused
                    self._reason = reply.reason or self._reason

    def _earlier_in_series(self, name: str) -> list[Path]:
        """The files, of any process, that must be applied before this one."""
        series = name.rpartition("-")[0]
        if series == self._id or not (self._folder / name).exists():
            return []
        files = self._folder.glob(f"{series}-*{spool_files.SUFFIX}")
        return sorted(file for file in files if file.name < name)

    def flush(self, *, others_too: bool) -> Steps[None]:
        """Have the daemon apply this process's writes, and raise if it refused any."""
        if others_too:
            yield from self.hand_over_all()
        yield from self._hand_over_own()
        with self._lock:
            refused, reason, self._refused = self._refused, self._reason, 0
        if refused:
            raise FailedPrecondition(
                f"{refused:,} spooled write(s) were refused and set aside; the others are durable. "
                f"The last: {reason}",
                "SPOOL_REFUSED",
            )

    def hand_over_all(self) -> Steps[None]:
        """Send the daemon every client's spool files, for a daemon that cannot see the folder."""
        for files in spool_files.by_client(self._folder):
            for file in files:
                is_finished = spool_files.is_finished(file)
                yield from _hand_over(file)
                if not is_finished:
                    break

    def forward_in_background(self, run: Callable[[Steps[None]], None]) -> None:
        """Keep sending the spool's files to the daemon from a thread, until there are none."""

        def work() -> None:
            while spool_files.by_client(self._folder):
                with suppress(Error, OSError):  # The writes stay, and `flush` raises the cause.
                    run(self.hand_over_all())
                time.sleep(_HAND_OVER_SECONDS)

        with self._lock:
            if not (self._forwarder and self._forwarder.is_alive()):
                self._forwarder = threading.Thread(target=work, name="hypnod-spool", daemon=True)
                self._forwarder.start()


def _hand_over(file: Path) -> Steps[pb.ApplySpoolResponse]:
    """Have the daemon apply one spool file, sending it the lines that it has not yet seen."""
    is_finished = spool_files.is_finished(file)
    request = pb.ApplySpoolRequest(file=file.name)
    while True:
        reply = yield from send(request, pb.ApplySpoolResponse)
        was_there = file.exists()
        lines = spool_files.read_lines(file, reply.offset)
        if not lines and was_there and file.exists():
            break
        if not lines:  # The daemon has drained it meanwhile, and knows more than it last said.
            return (yield from send(pb.ApplySpoolRequest(file=file.name), pb.ApplySpoolResponse))
        request = pb.ApplySpoolRequest(file=file.name, offset=reply.offset, lines=lines)
    if is_finished:
        file.unlink(missing_ok=True)
    return reply

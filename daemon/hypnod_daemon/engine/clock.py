"""Time, injected. It is whole microseconds since the epoch, in code and in the file."""

from __future__ import annotations

import time
from pathlib import Path

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
FOREVER = 2**62


class Clock:
    """The daemon's source of the time, which tests can move."""

    def now(self) -> int:
        return time.time_ns() // 1000


class TestClock(Clock):
    """Real time plus an offset, which is kept in a file so that it outlasts a restart."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._offset = int(file.read_text()) if file.exists() else 0

    def now(self) -> int:
        return super().now() + self._offset

    def advance(self, by: int) -> None:
        self._offset += by
        self._file.write_text(str(self._offset))

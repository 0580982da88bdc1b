"""Keeps some disk space aside, so that on a full disk the daemon can still start and delete."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from hypnod._contract import limits

_FILE = "reserve"
# It must hold the write-ahead log's pages, and the largest row that one deletion rewrites.
_LEAST, _MOST = 8 * limits.MIB, 48 * limits.MIB
# What is left free beside it, for small files and for the next few writes.
_HEADROOM = 256 * limits.KIB


def release(home: Path) -> None:
    with suppress(OSError):  # Whatever needed the room reports what is wrong with the disk.
        (home / _FILE).unlink()


def take(home: Path, database_bytes: int) -> None:
    """Set aside as much of the reserve as the disk has room for."""
    disk = shutil.disk_usage(home)
    wanted = min(max(_LEAST, database_bytes), _MOST, disk.total // 4)
    with suppress(OSError), (home / _FILE).open("ab") as file:  # The next sweep tries again.
        missing = min(wanted - file.tell(), disk.free - _HEADROOM)
        if missing > 0 and hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), file.tell(), missing)
        elif missing > 0:
            file.write(bytes(missing))

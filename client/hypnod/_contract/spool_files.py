"""The files under spool/, as both the client and the daemon handle them.

A client appends lines to a file of its own, and holds a lock on it for as long as it may. So one
that can be locked is finished, and a last line without its end is a write that never returned.
"""

from __future__ import annotations

import fcntl
import os
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from hypnod._contract.files import sync_descriptor

VERSION = 1
DEFAULT_MAX_MIB = 256
SUFFIX = ".jsonl"

_BYTES_AT_ONCE = 64 * 1024


def by_client(folder: Path) -> list[list[Path]]:
    """Each client's files, in the order written. A name is a client's id, a dash and a number."""
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(SUFFIX))  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [
        [folder / name for name in its]
        for _, its in groupby(names, lambda name: name.rpartition("-")[0])
    ]


def is_finished(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            fcntl.flock(opened, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except FileNotFoundError:
        pass  # Another has drained it.
    return True


def read_lines(file: Path, offset: int) -> bytes:
    """Some whole lines."""
    with suppress(FileNotFoundError), file.open("rb") as opened:
        opened.seek(offset)
        lines = opened.read(_BYTES_AT_ONCE) + opened.readline()
        return lines[: lines.rfind(b"\n") + 1]
    return b""


def blank(file: Path, end: int) -> None:
    """Overwrite what has been applied. Its length stays, and with it every offset."""
    with suppress(FileNotFoundError), file.open("r+b") as opened:
        if end:
            opened.write(b" " * (end - 1) + b"\n")
            opened.flush()
            sync_descriptor(opened.fileno())

"""Writes files so that a crash leaves the old one or the new one, whole."""

from __future__ import annotations

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial"

# How a file system without a full sync, such as a network share, says so.
_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write aside; it becomes `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    aside = target.with_name(target.name + PARTIAL)
    aside.unlink(missing_ok=True)
    try:
        yield aside
        sync(aside)
        aside.replace(target)
        sync(target.parent)
    finally:
        aside.unlink(missing_ok=True)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def sync_descriptor(descriptor: int) -> None:
    """Return once the file is on the disk. On macOS a plain fsync stops at the drive's cache."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
        else:
            return
    os.fsync(descriptor)

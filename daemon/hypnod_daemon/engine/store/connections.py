"""Opens the database, and says what its failures mean."""

from __future__ import annotations

import errno
from pathlib import Path

import apsw

from hypnod._contract.errors import Error, FailedPrecondition, ResourceExhausted

BUSY_MILLISECONDS = 5000
_WAL_BYTES_KEPT = 16 * 1024 * 1024


def open_reader(path: Path) -> apsw.Connection:
    return _open(path, apsw.SQLITE_OPEN_READONLY)


def open_writer(path: Path) -> apsw.Connection:
    connection = _open(path, apsw.SQLITE_OPEN_READWRITE)
    connection.pragma("journal_mode", "wal")
    connection.pragma("journal_size_limit", _WAL_BYTES_KEPT)
    connection.pragma("synchronous", "full")
    connection.pragma("fullfsync", True)  # On macOS a plain fsync stops at the drive's cache.
    connection.pragma("checkpoint_fullfsync", True)
    # Always on: text that an ordinary update left in a free page could not be erased later.
    connection.pragma("secure_delete", True)
    connection.pragma("foreign_keys", True)
    connection.pragma("cache_size", -16 * 1024)
    return connection


def _open(path: Path, flags: int) -> apsw.Connection:
    connection = apsw.Connection(str(path), flags=flags, statementcachesize=256)
    connection.set_busy_timeout(BUSY_MILLISECONDS)
    connection.pragma("temp_store", "memory")
    # Otherwise SQLite plans a statement again for each new value that it is given.
    connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
    return connection


def explain(error: BaseException, path: Path) -> BaseException:
    """The error for a caller, where the cause is the machine; any other error as it is."""
    explained: Error
    if isinstance(error, apsw.FullError) or (
        isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    ):
        explained = ResourceExhausted(
            f"The disk that holds {path} is full. Free some space; reading, exporting and deleting "
            "still work.",
            "DISK_FULL",
        )
    elif isinstance(error, apsw.IOError | apsw.CantOpenError | apsw.ReadOnlyError):
        explained = FailedPrecondition(
            f"Cannot use {path}: {error}. Check the disk, its free space and the file's mode.",
            "STORAGE_FAILED",
        )
    elif isinstance(error, apsw.CorruptError | apsw.NotADBError):
        explained = damaged(path, str(error))
    elif isinstance(error, apsw.BusyError):
        explained = FailedPrecondition(
            f"Another program holds a lock on {path}. Only hypnod may write to it.", "FILE_LOCKED"
        )
    else:
        return error
    explained.__cause__ = error
    return explained


def is_out_of_space(error: BaseException) -> bool:
    """Whether more room may help. SQLite reports some such failures as plain I/O errors."""
    reason = getattr(explain(error, Path()), "reason", "")
    return reason in ("DISK_FULL", "STORAGE_FAILED") and not getattr(
        error, "may_have_applied", False
    )


def damaged(path: Path, how: str) -> FailedPrecondition:
    return FailedPrecondition(
        f"{path} is damaged ({how}). Stop the daemon and give `hypnod restore` a copy from "
        f"{path.parent / 'backups'}, or move it and its -wal file aside to start empty.",
        "FILE_DAMAGED",
    )

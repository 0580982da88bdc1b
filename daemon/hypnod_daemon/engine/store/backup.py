"""Verified copies of the database."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

import apsw

from hypnod._contract.files import PARTIAL, replacing, sync
from hypnod_daemon.engine.clock import SECOND
from hypnod_daemon.engine.store.connections import damaged, explain
from hypnod_daemon.engine.store.transaction import View

# A backup ends in a page that SQLite never reads, with a hash of the rest. An integrity check
# alone passes a file in which a letter of some text has changed.
_SEAL, _SEAL_BYTES = b"hypnod backup sha256 ", 4096
_TIME = "%Y%m%dT%H%M%S"
_AUTOMATIC = re.compile(r"(\d{8}T\d{6})Z-(daily|before-migration|before-restore)(?:-\d+)?\.db")


class Copy(NamedTuple):
    """An automatic backup on disk."""

    made_at: int
    label: str
    path: Path


def path_for(folder: Path, label: str, now: int) -> Path:
    """An unused path for a new backup, named after the time and a label."""
    stem = f"{datetime.fromtimestamp(now / SECOND, UTC):{_TIME}}Z-{label}"
    paths = (folder / f"{stem}{f'-{n}' if n else ''}.db" for n in count())
    return next(path for path in paths if not path.exists())


def automatic(folder: Path) -> list[Copy]:
    """The automatic backups in a folder, oldest first."""
    return sorted(
        Copy(
            int(datetime.strptime(f"{named[1]}Z", f"{_TIME}%z").timestamp()) * SECOND,
            named[2],
            path,
        )
        for path in folder.glob("*.db")
        if (named := _AUTOMATIC.fullmatch(path.name))
    )


def remove(file: Path) -> None:
    for ending in ("-wal", "-shm", "-journal", ""):
        file.with_name(file.name + ending).unlink(missing_ok=True)


def recover(folder: Path) -> None:
    """Clear up after a crash: remove unfinished copies, and take back unfinished edits."""
    remove_litter(folder)
    for file in folder.glob("*.db"):
        roll_back(file)


def remove_litter(folder: Path) -> None:
    """Remove unfinished copies. None may be under way."""
    for litter in folder.glob(f"*{PARTIAL}*"):
        litter.unlink()


def roll_back(file: Path) -> None:
    """Take back an edit that a crash cut short, which a connection that only reads cannot."""
    if file.with_name(f"{file.name}-journal").exists():
        # If it fails, whoever opens the file next meets the cause and reports it.
        with suppress(apsw.Error), closing(apsw.Connection(str(file))) as connection:
            connection.pragma("schema_version")


def copy(source: apsw.Connection, target: Path) -> Path:
    with replacing(target) as aside:
        try:
            with closing(apsw.Connection(str(aside))) as connection:
                connection.pragma("journal_mode", "off")
                copy_into(connection, source)
                connection.pragma("journal_mode", "delete")  # One file, readable anywhere.
                check_integrity(connection, Path(source.filename))
        except apsw.Error as error:
            raise explain(error, target) from None
        _seal(aside)
    return target


def _seal(file: Path) -> None:
    seal = _seal_for(file, file.stat().st_size)
    with file.open("ab") as opened:
        opened.write(seal)


def is_sealed(file: Path) -> bool:
    return _last_page(file).startswith(_SEAL)


def check_seal(file: Path) -> None:
    """A plain copy of a database has none, and passes."""
    if is_sealed(file) and _last_page(file) != _seal_for(file, file.stat().st_size - _SEAL_BYTES):
        raise damaged(file, "it has changed since it was made")


def _last_page(file: Path) -> bytes:
    with file.open("rb") as opened:
        opened.seek(max(file.stat().st_size - _SEAL_BYTES, 0))
        return opened.read()


def _seal_for(file: Path, size: int) -> bytes:
    digest = hashlib.sha256()
    with file.open("rb") as opened:
        while block := opened.read(min(size - opened.tell(), 1 << 20)):
            digest.update(block)
    return (_SEAL + digest.hexdigest().encode()).ljust(_SEAL_BYTES, b"\0")


def copy_into(target: apsw.Connection, source: apsw.Connection) -> None:
    # In one step: a stepped copy starts over whenever another connection writes.
    with target.backup("main", source, "main") as progress:
        progress.step(-1)


def check_integrity(connection: apsw.Connection, path: Path) -> None:
    try:
        ((finding,),) = connection.execute("PRAGMA integrity_check(1)").fetchall()
    except apsw.CorruptError as error:
        finding = str(error)
    if finding != "ok":
        raise damaged(path, " ".join(str(finding).split()))


@contextmanager
def editing(file: Path, opened: Callable[[], apsw.Connection]) -> Iterator[apsw.Connection]:
    """Open a transaction on a backup file. A crash leaves it whole, but without its seal."""
    roll_back(file)
    check_seal(file)
    if was_sealed := is_sealed(file):
        os.truncate(file, file.stat().st_size - _SEAL_BYTES)
    try:
        with closing(opened()) as connection:
            connection.pragma("journal_mode", "delete")
            with connection:
                yield connection
            connection.execute("PRAGMA incremental_vacuum").fetchall()
    except apsw.Error as error:
        raise explain(error, file) from None
    if was_sealed:
        _seal(file)
    sync(file)


def holding(folder: Path, sql: str, **values: str) -> list[str]:
    """The backups in which a query finds a row. One that cannot be read is assumed to."""
    files = sorted(folder.glob("*.db"))
    return [str(file) for file in files if may_hold(file, lambda view: view.rows(sql, **values))]


def may_hold(file: Path, finds: Callable[[View], object]) -> bool:
    """Whether a search of a backup finds anything, or fails."""
    if any(file.with_name(file.name + ending).exists() for ending in ("-wal", "-journal")):
        return True  # It was interrupted, and the file alone does not tell.
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    try:
        with closing(apsw.Connection(f"{file.as_uri()}?immutable=1", flags=flags)) as connection:
            return bool(finds(View(connection, "", 0)))
    except apsw.Error:
        return True

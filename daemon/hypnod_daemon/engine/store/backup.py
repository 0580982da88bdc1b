"""Verified copies of the database."""

from __future__ import annotations

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import apsw

from hypnod.files import replacing
from hypnod_daemon.engine.clock import SECOND
from hypnod_daemon.engine.store.connections import damaged


def copy(source: apsw.Connection, folder: Path, label: str, now: int) -> Path:
    target = folder / f"{datetime.fromtimestamp(now / SECOND, UTC):%Y%m%dT%H%M%SZ}-{label}.db"
    with replacing(target) as aside, closing(apsw.Connection(str(aside))) as connection:
        copy_into(connection, source)
        connection.pragma("journal_mode", "delete")  # One file, readable from a read-only place.
        check_integrity(connection, Path(source.filename))
    return target


def copy_into(target: apsw.Connection, source: apsw.Connection) -> None:
    # In one step: a stepped copy starts over whenever another connection writes.
    with target.backup("main", source, "main") as progress:
        progress.step(-1)


def check_integrity(connection: apsw.Connection, path: Path) -> None:
    ((finding,),) = connection.execute("PRAGMA integrity_check(1)").fetchall()
    if finding != "ok":
        raise damaged(path, " ".join(str(finding).split()))


def holding(folder: Path, sql: str, **values: str) -> list[str]:
    """The backups in which a query finds a row. One that cannot be read is assumed to."""
    return [str(file) for file in sorted(folder.glob("*.db")) if _may_hold(file, sql, values)]


def _may_hold(file: Path, sql: str, values: dict[str, str]) -> bool:
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    try:
        with closing(apsw.Connection(f"{file.as_uri()}?immutable=1", flags=flags)) as connection:
            return bool(connection.execute(sql, values).fetchall())
    except apsw.Error:
        return True

"""Creates the file, brings it up to date, and refuses one that it must not touch."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import apsw
import structlog

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.files import replacing
from hypnod._contract.version import __version__
from hypnod_daemon.engine.store import backup
from hypnod_daemon.engine.store.connections import damaged, explain, open_reader, open_writer

log = structlog.get_logger()

APPLICATION_ID = int.from_bytes(b"hypn")


@dataclass(frozen=True)
class Migration:
    """One SQL file of a schema."""

    owner: str
    name: str
    sql: str

    @property
    def checksum(self) -> str:
        return hashlib.sha256(" ".join(self.sql.split()).encode()).hexdigest()


@dataclass(frozen=True)
class Schema:
    """One owner's tables: a folder of SQL files, applied in order. Files are only ever added."""

    # Stored with each migration, so it stays when the folder moves.
    owner: str
    folder: Path

    @classmethod
    def beside(cls, owner: str, module_file: str) -> Schema:
        """The one in the folder `schema` beside a module."""
        return cls(owner, Path(module_file).with_name("schema"))

    def migrations(self) -> list[Migration]:
        files = sorted(self.folder.glob("*.sql"))
        return [Migration(self.owner, file.stem, file.read_text("utf-8")) for file in files]


def open_current(
    path: Path, schemas: Sequence[Schema], backups: Path | None, now: int
) -> apsw.Connection:
    """The writer's connection, on a file that has every migration."""
    with _explained(path):
        if not path.exists():
            _create(path, schemas)
        with closing(open_reader(path)) as reader:
            pending = _pending(reader, path, schemas)
            if pending and backups:
                copy = backup.copy(reader, backup.path_for(backups, "before-migration", now))
                log.info("migrating", steps=len(pending), backup=str(copy))
        connection = open_writer(path)
        for migration in pending:
            _apply(connection, migration)
        return connection


def verify(path: Path, schemas: Sequence[Schema]) -> None:
    """Read every page, and raise unless this version can use the file."""
    if not path.exists():
        raise FailedPrecondition(f"There is no {path} yet. `hypnod` creates it.", "NO_FILE")
    with _explained(path), closing(open_reader(path)) as reader:
        _pending(reader, path, schemas)
        backup.check_integrity(reader, path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except apsw.Error as error:
        raise explain(error, path) from None


def _create(path: Path, schemas: Sequence[Schema]) -> None:
    """Built aside, so that a file of this name without tables is always damage, never new."""
    wal = path.with_name(path.name + "-wal")
    if wal.exists() and wal.stat().st_size:
        raise FailedPrecondition(
            f"{path} is missing, but {wal.name} is there and may hold writes. Put the database "
            "back, or move the -wal file away too.",
            "FILE_DAMAGED",
        )
    with replacing(path) as aside, closing(apsw.Connection(str(aside))) as connection:
        connection.pragma("journal_mode", "memory")
        connection.pragma("synchronous", "off")
        connection.pragma("auto_vacuum", "incremental")
        connection.pragma("application_id", APPLICATION_ID)
        for schema in schemas:
            for migration in schema.migrations():
                _apply(connection, migration)


def _pending(connection: apsw.Connection, path: Path, schemas: Sequence[Schema]) -> list[Migration]:
    if not path.stat().st_size:
        raise damaged(path, "it is empty")
    if connection.pragma("application_id") != APPLICATION_ID:
        raise FailedPrecondition(
            f"{path} is another program's database. Move it away, or set HYPNOD_HOME to another "
            "folder.",
            "FILE_FOREIGN",
        )
    try:
        meta = {row[0]: row[1] for row in connection.execute("SELECT key, value FROM meta")}
        applied = set(connection.execute("SELECT owner, name, checksum FROM migrations"))
    except apsw.SQLError as error:
        raise damaged(path, str(error)) from error
    known = {
        (each.owner, each.name, each.checksum): each
        for schema in schemas
        for each in schema.migrations()
    }
    if not applied <= known.keys() or connection.pragma("user_version") > len(known):
        raise FailedPrecondition(
            f"{path} is in a newer format than hypnod {__version__} knows; it was last migrated "
            f"by {meta.get('migrated_by')}. Upgrade hypnod, or give `hypnod restore` the copy "
            f"made before that migration, from {path.parent / 'backups'}.",
            "FILE_NEWER",
        )
    if meta.get("schema_checksum") != _schema_checksum(connection):
        raise damaged(path, "its tables were altered by something other than hypnod")
    return [migration for key, migration in known.items() if key not in applied]


def _apply(connection: apsw.Connection, migration: Migration) -> None:
    with connection:
        connection.execute(migration.sql).fetchall()
        connection.execute(
            "INSERT INTO migrations VALUES (?, ?, ?)",
            (migration.owner, migration.name, migration.checksum),
        )
        connection.executemany(
            "REPLACE INTO meta VALUES (?, ?)",
            [("schema_checksum", _schema_checksum(connection)), ("migrated_by", __version__)],
        )
        connection.pragma("user_version", connection.pragma("user_version") + 1)


def _schema_checksum(connection: apsw.Connection) -> str:
    definitions = connection.execute(
        "SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY name"
    )
    return hashlib.sha256(repr(definitions.fetchall()).encode()).hexdigest()

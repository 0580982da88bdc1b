"""Puts a backup in the database's place. The daemon is stopped, and the home's lock is held."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

import apsw

from hypnod._contract.errors import Error, FailedPrecondition
from hypnod._contract.files import replacing, sync
from hypnod._contract.paths import Paths
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.store import backup, erasures, event_log, migrations, namespaces
from hypnod_daemon.engine.store.connections import open_reader, open_writer
from hypnod_daemon.engine.store.erasures import Erasers, Erasure
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import DAEMON, Transaction, View


class Restored(NamedTuple):
    """What a restore did: where it kept the old database, and what it erased again."""

    # Where the file that it replaced is now, if there was one.
    kept: Path | None
    # How many things that were in the backup have been erased since, and were left out.
    erased: int


def restore(
    paths: Paths,
    file: Path,
    schemas: Sequence[Schema],
    now: int,
    *,
    erasers: Erasers | None,
    reconcile: Callable[[Transaction, apsw.Connection | None], None],
) -> Restored:
    """Write aside, verify, then rename. Until the rename, the live file is as it was.

    Args:
        erasers: Without them, what has been erased since the backup comes back.
        reconcile: Adjusts the restored file, given the live one if that can be read.
    """
    if paths.database.exists() and file.samefile(paths.database):
        raise FailedPrecondition(f"{file} is the live database itself.", "BAD_BACKUP")
    with replacing(paths.database) as aside:
        try:
            _copy_verified(file, aside, schemas)
            head = _head_of(paths.database)
            with ExitStack() as stack:
                live = stack.enter_context(closing(open_reader(paths.database))) if head else None
                connection = migrations.open_current(aside, schemas, None, now)
                stack.enter_context(closing(connection))
                stack.enter_context(connection)
                tx = Transaction(connection, "", now, DAEMON)
                # Without the live file's, a revision that no store has reached: the millisecond.
                _continue_after(tx, now // 1000 if head is None else head)
                _carry_spool_cursors(live, connection)
                erased = _erase_again(tx, live, paths.home, erasers)
                tx.execute("DELETE FROM snapshots")  # Their files are of the live database.
                reconcile(tx, live)
            kept = _keep(paths, now, is_sound=head is not None)
        finally:
            for companion in _companions(aside):
                companion.unlink(missing_ok=True)
    return Restored(kept, erased)


def _copy_verified(file: Path, aside: Path, schemas: Sequence[Schema]) -> None:
    try:
        backup.roll_back(file)
        backup.check_seal(file)
        with closing(open_reader(file)) as source, closing(apsw.Connection(str(aside))) as target:
            backup.copy_into(target, source)
        migrations.verify(aside, schemas)
    except (Error, apsw.Error) as error:
        problems = {
            "FILE_NEWER": "is from a newer hypnod; upgrade first",
            "FILE_FOREIGN": "is not a hypnod backup",
        }
        problem = problems.get(
            getattr(error, "reason", ""), "is damaged, or not a backup; try another"
        )
        raise FailedPrecondition(f"{file} {problem}. Nothing was changed.", "BAD_BACKUP") from error


def _head_of(database: Path) -> int | None:
    with suppress(apsw.Error), closing(open_reader(database)) as connection:
        return event_log.head(View(connection, "", 0)) or None
    return None


def _carry_spool_cursors(live: apsw.Connection | None, restored: apsw.Connection) -> None:
    """Or a client's open file would bring back some of the discarded writes, and not others."""
    cursors = []
    with suppress(apsw.Error):
        cursors = live.execute("SELECT * FROM spool_cursors").fetchall() if live else []
    restored.executemany("REPLACE INTO spool_cursors VALUES (?, ?, ?, ?)", cursors)


def _continue_after(tx: Transaction, live_head: int) -> None:
    """Revisions are never given out twice, and a cursor among the discarded ones is refused."""
    last_kept = event_log.head(tx)
    tx.connection.execute(
        "INSERT INTO events VALUES (?, '', ?, '', ?, ?, '', '')",
        (resumed := max(last_kept, live_head) + 1, event_log.RESTORED, DAEMON, tx.now),
    )
    tx.set_meta("discarded", json.dumps([*event_log.discarded(tx), (last_kept, resumed)]))


def _erase_again(
    tx: Transaction, live: apsw.Connection | None, home: Path, erasers: Erasers | None
) -> int:
    waiting = []
    with suppress(apsw.Error):
        waiting = erasures.waiting(View(live, "", tx.now)) if live else []
    erased_at = namespaces.erased_at(home)
    gone = [
        Erasure(FOREVER, name, erasures.NAMESPACE, "")
        for name, created in tx.rows("SELECT namespace, created_at FROM namespaces")
        if created <= erased_at.get(namespaces.tombstone(name), -1)
    ]
    if erasers:
        found = [*gone, *waiting, *erasures.in_ledger(tx, home, erasers)]
        erased = erasures.repeat(tx, found, erasers)
    else:
        erased = 0
        for each in gone:  # Or the next restore would take it for the one that was erased.
            sql = "UPDATE namespaces SET created_at = :now WHERE namespace = :name"
            tx.execute(sql, name=each.namespace)
    # The other backups have yet to be cleaned of these.
    tx.connection.executemany("REPLACE INTO erasures VALUES (?, ?, ?, ?)", waiting)
    erasures.catch_up(tx, home, waiting[-1].number if waiting else 0)
    return erased


def _keep(paths: Paths, now: int, *, is_sound: bool) -> Path | None:
    """Leave nothing of the live file that could be taken for part of the restored one."""
    live, kept = paths.database, backup.path_for(paths.backups, "before-restore", now)
    if not live.exists() and not any(each.exists() for each in _companions(live)):
        return None
    if is_sound:
        with suppress(Error, apsw.CorruptError), closing(open_writer(live)) as connection:
            backup.copy(connection, kept)
            connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    paths.backups.mkdir(exist_ok=True)
    # A damaged file cannot be copied page by page, and is kept just as it is.
    is_copied = kept.exists()
    for old, new in zip([live, *_companions(live)], [kept, *_companions(kept)], strict=True):
        if old.exists() and not is_copied:
            old.replace(new)
        elif old != live:
            old.unlink(missing_ok=True)
    sync(paths.backups)
    return kept


def _companions(database: Path) -> list[Path]:
    return [database.with_name(database.name + ending) for ending in ("-wal", "-shm")]

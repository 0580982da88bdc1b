"""Keeps a copy of each large index on disk, so that a start need not read every row.

The database says which snapshots are valid, and lists the documents that have changed since each
was made, in the transactions that change them. So a crash or a restore cannot leave one stale.
Deleting a document that a snapshot holds ends it, and its file goes before the caller is answered.
"""

from __future__ import annotations

import asyncio
import hashlib
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import structlog

from hypnod._contract import limits
from hypnod._contract.version import __version__
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.search import array_file
from hypnod_daemon.engine.search.array_file import Arrays, Mapped
from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Changes, Transaction, View

log = structlog.get_logger()

# A snapshot is made again once it lacks this share of the documents.
_OUTDATED_SHARE = 0.05
# It only saves time, so it leaves this much of the disk to writes.
_FREE_BYTES = 512 * limits.MIB

_BEHIND = """
    SELECT document FROM snapshot_changes WHERE namespace = :namespace UNION ALL
    SELECT d.id FROM snapshots s JOIN documents d USING (namespace, corpus)
    WHERE namespace = :namespace AND d.id > s.newest
"""


class Frozen(NamedTuple):
    """An index at one moment. Later changes to the index leave it as it is."""

    arrays: Arrays
    # Its last document.
    newest: int
    space: Space | None


class Snapshots:
    """The files in a folder, one for a namespace, and their rows in the database."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self._folder = folder
        # Those that may have a snapshot. The others' writes need not look for one.
        self._namespaces: set[str] = set()
        store.conclude_with(self._record)
        store.listen(self._notice)

    def tidy(self) -> None:
        """Remove the files that the database does not vouch for."""
        valid = self._store.peek(EVERYWHERE, lambda v: v.column("SELECT namespace FROM snapshots"))
        self._namespaces.update(valid)
        for file in set(self._folder.glob("*.index")) - set(map(self._file, valid)):
            file.unlink()

    async def remove_traces(self, namespace: str) -> None:
        """Finish an erasure. Unlike the listener that came first, this can tell of a failure."""
        if namespace in self._namespaces:
            self.tidy()

    def read(self, view: View, space: Space | None) -> tuple[Mapped, list[int]] | None:
        """A namespace's snapshot and the documents that it is behind on, if it has a sound one."""
        if not (layout := _layout(view, space)):
            return None
        file = self._file(view.namespace)
        try:
            return array_file.read(file, layout), view.column(_BEHIND)
        except (OSError, ValueError) as error:
            log.warning("an index's snapshot is rebuilt", file=file.name, cause=str(error))
            with suppress(OSError):  # Saving it again reports that.
                file.unlink()
            return None

    def is_due(self, view: View, space: Space | None, size: int) -> bool:
        """Whether an index of this size has no snapshot, or one that is far behind."""
        if not (_layout(view, space) and self._file(view.namespace).exists()):
            return True
        return bool(view.value(f"SELECT count(*) FROM ({_BEHIND})") > size * _OUTDATED_SHARE)

    async def save(
        self, namespace: str, corpus: str, freeze: Callable[[], Awaitable[Frozen]]
    ) -> bool:
        """Replace a namespace's snapshot, and return whether the new one is valid."""

        def begin(tx: Transaction) -> None:
            # From here on, every change is recorded and every deletion ends it.
            _forget(tx)
            tx.insert("snapshots", corpus=corpus, newest=FOREVER, made_with="")

        def finish(tx: Transaction) -> int:
            return tx.execute(
                "UPDATE snapshots SET newest = :newest, made_with = :made_with, layout = :layout "
                "WHERE namespace = :namespace",
                newest=frozen.newest,
                made_with=_made_with(frozen.space),
                layout=layout,
            )

        self._namespaces.add(namespace)
        await self._store.write(namespace, begin)
        path, is_valid = self._file(namespace), False
        path.unlink(missing_ok=True)  # An index may have it mapped, so it is never overwritten.
        self._folder.mkdir(exist_ok=True)
        try:
            # Made before the index is frozen, so that any later erasure finds it to remove.
            with path.open("wb") as file:
                frozen = await freeze()
                needed = array_file.size_of(frozen.arrays) + _FREE_BYTES
                if shutil.disk_usage(self._folder).free < needed:
                    log.warning("there is no room for an index's snapshot", bytes=needed)
                    return False
                layout = await asyncio.to_thread(array_file.write, file, frozen.arrays)
            is_valid = bool(await self._store.write(namespace, finish))
        finally:
            if not is_valid:
                path.unlink(missing_ok=True)
        return is_valid

    def _record(self, tx: Transaction) -> None:
        if tx.namespace not in self._namespaces:
            return
        if tx.changes.rebuilt_documents:
            _forget(tx)
        elif tx.changes.documents:
            tx.execute(
                "INSERT OR IGNORE INTO snapshot_changes SELECT namespace, value "
                "FROM snapshots, json_each(:ids) WHERE namespace = :namespace AND value <= newest",
                ids=str(list(tx.changes.documents)),
            )

    def _notice(self, changes: Changes) -> None:
        namespace = changes.namespace
        may_have_ended = changes.documents or changes.erased_namespace or changes.rebuilt_documents
        if namespace in self._namespaces and may_have_ended:
            sql = "SELECT 1 FROM snapshots WHERE namespace = :namespace"
            if not self._store.peek(namespace, lambda view: view.value(sql)):
                with suppress(OSError):  # `remove_traces` raises it.
                    self._file(namespace).unlink()

    def _file(self, namespace: str) -> Path:
        return self._folder / f"{hashlib.sha256(namespace.encode()).hexdigest()[:32]}.index"


def _forget(tx: Transaction) -> None:
    tx.execute("DELETE FROM snapshots WHERE namespace = :namespace")


def _layout(view: View, space: Space | None) -> str | None:
    sql = "SELECT layout FROM snapshots WHERE namespace = :namespace AND made_with = :made_with"
    layout: str | None = view.value(sql, made_with=_made_with(space))
    return layout


def _made_with(space: Space | None) -> str:
    return f"{__version__} {space and space.id}"

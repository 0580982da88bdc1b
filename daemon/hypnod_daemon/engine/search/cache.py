"""Keeps the indexes of the namespaces in use in RAM, current and under a cap.

An index is derived from the database alone. Each commit names the documents that it touched, and
the next search reads just those again. So no writer knows about indexes, and none can go stale.
"""

from __future__ import annotations

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Protocol, Self, TypeVar

from hypnod._contract import limits
from hypnod_daemon.engine.search.array_file import Mapped
from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.engine.search.snapshots import Frozen, Snapshots
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import Changes, View

T = TypeVar("T")

# For the Python objects and array headers of even the smallest index.
_OVERHEAD_BYTES = 18 * limits.KIB
# Each deletion ends a snapshot, and the next is as large again.
_SECONDS_BETWEEN_SNAPSHOTS, _SECONDS_BETWEEN_CHECKS = 600, 10


@dataclass(frozen=True)
class IndexSettings:
    """The settings under [index]."""

    max_mib: int = 1024
    # An index of this many documents is kept on disk too. A smaller one loads quickly enough.
    snapshot_from: int = 20_000


class Index(Protocol):
    """What the cache needs of an index: to load it, refresh it and know its size."""

    space: Space | None

    @classmethod
    def load(cls, view: View, space: Space | None) -> Self: ...

    def refresh(self, view: View, documents: Collection[int]) -> None: ...

    @property
    def nbytes(self) -> int: ...

    @property
    def needs_rebuilding(self) -> bool:
        """Whether so much of it is deleted that loading it anew pays."""


class LargeIndex(Index, Protocol):
    """An index that is worth a snapshot. A namespace has one such."""

    corpus: ClassVar[str]
    size: int

    def freeze(self) -> Frozen: ...

    @classmethod
    def thaw(cls, saved: Mapped, space: Space | None, earlier: Self | None) -> Self:
        """The index that was frozen. `earlier` is that same index, if it is still in RAM."""


AnIndex = TypeVar("AnIndex", bound=Index)


@dataclass
class _Entry:
    """A cached index, with the documents that have changed since it was refreshed."""

    index: Any = None
    stale: set[int] = field(default_factory=set)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    # How many documents it has, if it is of a type that has snapshots.
    size: int = 0
    # A snapshot has just been made of it, whose pages can take the place of its own.
    is_saved: bool = False


class IndexCache:
    """Loads each namespace's indexes on demand, and evicts some when RAM is short."""

    def __init__(
        self, store: Store, model: Model, snapshots: Snapshots, settings: IndexSettings
    ) -> None:
        self._snapshots = snapshots
        self._snapshot_from = settings.snapshot_from
        self._used_a_large_one = asyncio.Event()
        self._saving = asyncio.Lock()
        self._store = store
        self._model = model
        self._cap = settings.max_mib * limits.MIB
        # The least recently used namespace comes first.
        self._namespaces: OrderedDict[str, dict[type, _Entry]] = OrderedDict()
        self._sizes: dict[str, int] = {}
        self.nbytes = 0
        self.loads = 0
        store.listen(self._notice)

    async def search(
        self, namespace: str, index_type: type[AnIndex], work: Callable[[View, AnIndex], T]
    ) -> T:
        """Run `work` in a reader thread, alone with an index that has every acknowledged write."""
        # Shielded, since the thread would go on using the index after a cancelled call let go.
        return await asyncio.shield(self._search(namespace, index_type, work))

    async def _search(
        self, namespace: str, index_type: type[AnIndex], work: Callable[[View, AnIndex], T]
    ) -> T:
        entries = self._namespaces.setdefault(namespace, {})
        self._namespaces.move_to_end(namespace)
        entry = entries.get(index_type) or entries.setdefault(index_type, _Entry())

        def refresh_and_work(view: View) -> T:
            # Taken out meanwhile, so that one which fails half way is never used again.
            index, entry.index = entry.index, None
            if index is not None and (index.space != space or index.needs_rebuilding):
                index = None
            is_saved, entry.is_saved = entry.is_saved, False
            if index is None or is_saved:
                index = self._load(view, index_type, space, index)
            else:
                # The view may have later commits too. Taking in only part of one could show a
                # memory's old version ended and its new one not begun. They stay marked, as the
                # view may just as well lack them.
                view.pin()
                if changed := stale | self._store.unannounced(namespace) | entry.stale:
                    index.refresh(view, changed)
            entry.index, entry.size = index, index.size if hasattr(index, "thaw") else 0
            return work(view, index)

        entry.users += 1
        try:
            async with entry.lock:
                stale, entry.stale, space = entry.stale, set(), self._model.space
                return await self._store.read(namespace, refresh_and_work)
        finally:
            entry.users -= 1
            self._account(namespace)
            if entry.size >= self._snapshot_from:
                self._used_a_large_one.set()

    def _load(self, view: View, index_type: Any, space: Space | None, earlier: Any) -> Any:
        self.loads += earlier is None
        if hasattr(index_type, "thaw") and (snapshot := self._snapshots.read(view, space)):
            saved, behind = snapshot
            index = index_type.thaw(saved, space, earlier)
            index.refresh(view, set(behind))
            if not index.needs_rebuilding:
                return index
        return index_type.load(view, space)

    async def keep_saving(self) -> None:
        """Wait until a large index is used, and make the snapshots that are due."""
        await self._used_a_large_one.wait()
        self._used_a_large_one.clear()
        # Shielded, so that a stop finishes the snapshot that is under way.
        made = await asyncio.shield(self.save())
        await asyncio.sleep(_SECONDS_BETWEEN_SNAPSHOTS if made else _SECONDS_BETWEEN_CHECKS)

    async def save(self) -> int:
        """Make the snapshots that are due, and return how many."""
        async with self._saving:
            # One without vectors must not replace a whole one while the model is away.
            if self._model.state not in ("ready", "off"):
                return 0
            due = [
                (namespace, entry, index_type)
                for namespace, entries in self._namespaces.items()
                for index_type, entry in entries.items()
                if entry.size >= self._snapshot_from
                and self._store.peek(namespace, partial(self._is_due, entry.size))
            ]
            for namespace, entry, index_type in due:
                await self._save(namespace, entry, index_type)
            return len(due)

    def _is_due(self, size: int, view: View) -> bool:
        return self._snapshots.is_due(view, self._model.space, size)

    async def _save(self, namespace: str, entry: _Entry, index_type: type[LargeIndex]) -> None:
        freeze = partial(self.search, namespace, index_type, lambda view, index: index.freeze())
        if await self._snapshots.save(namespace, index_type.corpus, freeze):
            entry.is_saved = True
            await self.search(namespace, index_type, lambda view, index: None)

    def clear(self) -> None:
        """Drop every index. Each is loaded anew when it is next used."""
        for namespace in list(self._namespaces):
            self._drop(namespace)

    def _notice(self, changes: Changes) -> None:
        if changes.erased_namespace or changes.rebuilt_documents:
            self._drop(changes.namespace)
        for entry in self._namespaces.get(changes.namespace, {}).values():
            entry.stale |= changes.documents

    def _account(self, namespace: str) -> None:
        if entries := self._namespaces.get(namespace):
            indexes = [each.index for each in entries.values()]
            size = _OVERHEAD_BYTES + sum(index.nbytes for index in indexes if index)
            self.nbytes += size - self._sizes.get(namespace, 0)
            self._sizes[namespace] = size
        # The one just used stays even if it is over the cap by itself; else it would never settle.
        while self.nbytes > self._cap:
            idle = (
                name
                for name, entries in self._namespaces.items()
                if name != namespace and not any(each.users for each in entries.values())
            )
            if (victim := next(idle, None)) is None:
                return
            self._drop(victim)

    def _drop(self, namespace: str) -> None:
        self._namespaces.pop(namespace, None)
        self.nbytes -= self._sizes.pop(namespace, 0)

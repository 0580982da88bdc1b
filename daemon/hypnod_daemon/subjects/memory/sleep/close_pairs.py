"""The step that finds, for each new memory, an earlier one that is close enough to ask about."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.search.arrays import Floats, Ints, Mask
from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.search.sieve import Sieve
from hypnod_daemon.engine.search.vectors import normalized
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, SleepStep
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.recall.index import KIND_CODES, MemoryIndex
from hypnod_daemon.subjects.memory.sleep.pair_proposals import finding_for
from hypnod_daemon.subjects.memory.sleep.upkeep import ConsolidationSettings, newest_document
from hypnod_daemon.subjects.proposals import Bookmark, Queue

_STEP = "compare"
# Compared this many at a time, so that it holds little RAM and can be woken.
_PAGE = 2048
# Among more memories than this, a sieve finds the few that are worth comparing.
_SIEVE_FROM = 10_000
# With this many close neighbours, a memory is one of a series, such as a line for each ticket.
_SERIES = 3

# Texts of one passage only: the opening of a longer one says too little about the rest.
_COMPARABLE = f"""
    FROM documents d
    CROSS JOIN memory_versions v ON v.document = d.id
    CROSS JOIN memories m ON m.seq = v.memory
    WHERE d.namespace = :namespace AND d.corpus = '{rows.CORPUS}'
        AND d.model = :model AND length(d.vectors) = :dimension
        AND v.until IS NULL AND m.kind != 'message' AND {rows.VISIBLE}
"""


class Nearest:
    """For each new document, the closest earlier one so far, and how many were close."""

    def __init__(self, documents: Ints, vectors: Floats, least: float) -> None:
        self.documents = documents
        self.vectors = vectors
        self.least = least
        self.cosines = np.full(len(documents), -1, np.float32)
        self.partners = np.zeros(len(documents), np.int64)
        self.close = np.zeros(len(documents), np.int64)

    def compare(self, documents: Ints, vectors: Floats) -> None:
        cosines = self.vectors @ vectors.T
        if documents.max() >= self.documents.min():
            cosines[self.documents[:, None] <= documents] = -1
        for new in np.flatnonzero(cosines.max(axis=1) >= self.least).tolist():
            self.close[new] += np.count_nonzero(cosines[new] >= self.least)
            closest = cosines[new].argmax()
            if cosines[new, closest] > self.cosines[new]:
                self.cosines[new], self.partners[new] = cosines[new, closest], documents[closest]


class ClosePairs:
    """Finds, during sleep, the pairs of memories that may repeat or contradict each other."""

    def __init__(
        self, engine: Engine, decay: Decay, queue: Queue, settings: ConsolidationSettings
    ) -> None:
        self._decay = decay
        self._model = engine.model
        self._indexes = engine.indexes
        self._queue = queue
        self._bookmark = Bookmark(queue, _STEP)
        self._settings = settings

    def step(self) -> SleepStep:
        return SleepStep(_STEP, self._run, self._undo)

    async def _run(self, cycle: Cycle) -> None:
        space = self._model.space
        if space is None:
            return
        mark, last = await self._bookmark.resume(cycle), await cycle.read(self._last_with_a_vector)
        most = self._settings.max_compared
        documents, vectors = await cycle.read(partial(_new, space, mark, last, most + 1))
        if len(documents) > most:
            # All pairs of a large import would take hours.
            last = int(documents[most]) - 1
            await cycle.leave_unfinished(f"one cycle compares {most:,} new memories, oldest first")
        if len(documents):
            least = space.baseline + self._settings.propose_above * (1 - space.baseline)
            nearest = Nearest(documents[:most], vectors[:most], least)
            suspects = await self._suspects(cycle, space, nearest)
            for end in range(len(suspects), 0, -_PAGE):
                page = suspects[max(end - _PAGE, 0) : end]
                await cycle.read(partial(_compare_page, space, nearest, page))
            order = np.lexsort((nearest.documents, -nearest.cosines))
            await cycle.apply(
                order[nearest.close[order] > 0].tolist(), partial(self._file, space, nearest)
            )
        await cycle.set_mark(max(last, mark))

    async def _suspects(self, cycle: Cycle, space: Space, nearest: Nearest) -> Ints:
        """The documents that may be close to a new one, ascending. The file has the last word."""

        def notes(view: View, index: MemoryIndex) -> tuple[Ints, Callable[[slice], Floats]]:
            assert index.vectors and index.space == space
            is_a_note = index.visible(view.now).mask & (index["kind"] != KIND_CODES[Kind.MESSAGE])
            is_earlier = index["document"] < nearest.documents.max()
            slots, vectors_of = index.vectors.single_rows(np.flatnonzero(is_a_note & is_earlier))
            return index["document"][slots], vectors_of

        documents, vectors_of = await self._indexes.search(cycle.namespace, MemoryIndex, notes)
        if len(documents) <= _SIEVE_FROM:
            return documents
        sample = vectors_of(slice(None, None, len(documents) // _PAGE))
        # A little under the bar, since the file's vectors are rounded otherwise.
        sieve = await cycle.read(lambda _: Sieve(nearest.vectors, sample, nearest.least - 1e-4))

        def close(view: View, start: int) -> Mask:
            return sieve.close(vectors_of(slice(start, start + _PAGE)))

        found = await cycle.each(range(0, len(documents), _PAGE), close)
        return documents[np.concatenate(found)]

    def _last_with_a_vector(self, view: View) -> int:
        """Documents past this wait for the model, and so for a later cycle."""
        waiting = view.value(
            "SELECT min(document) FROM backlog WHERE namespace = :namespace AND failed = 0"
        )
        has_embedder = self._model.embedder is not None
        return min(newest_document(view), waiting - 1 if waiting and has_embedder else FOREVER)

    def _file(self, space: Space, nearest: Nearest, tx: Transaction, new: int) -> Iterator[Change]:
        pair = rows.by_documents(tx, [int(nearest.documents[new]), int(nearest.partners[new])])
        if len(pair) == 2 and all(row.until is None for row in pair.values()):
            one, other = pair.values()
            closeness = round(float(space.closeness(nearest.cosines[new])), 3)
            finding = finding_for(tx, self._decay, one, other, closeness)
            if finding and not (finding.kind == "conflict" and nearest.close[new] >= _SERIES):
                for change in self._bookmark.file(tx, finding, max(pair)):
                    yield change._replace(undo=change.undo and [max(pair) - 1, change.undo])

    def _undo(self, tx: Transaction, record: list[Any]) -> bool:
        """Undo a proposal's filing, and rewind so that a later cycle finds the pair again."""
        before, filing = record
        journal.set_mark(tx, _STEP, min(before, journal.mark(tx, _STEP)))
        return self._queue.undo(tx, filing)


def _compare_page(space: Space, nearest: Nearest, page: Ints, view: View) -> None:
    among = "d.id IN (SELECT value FROM json_each(:ids)) ORDER BY d.id DESC"
    documents, vectors = _read(view, space, among, ids=str(page.tolist()))
    if len(documents):
        nearest.compare(documents, vectors)


def _new(space: Space, after: int, last: int, limit: int, view: View) -> tuple[Ints, Floats]:
    within = "d.id > :after AND d.id <= :last ORDER BY d.id LIMIT :limit"
    return _read(view, space, within, after=after, last=last, limit=limit)


def _read(view: View, space: Space, condition: str, **values: Any) -> tuple[Ints, Floats]:
    """Comparable documents and their unit vectors."""
    sql = f"SELECT d.id, d.vectors {_COMPARABLE} AND {condition}"
    found = view.rows(sql, model=space.id, dimension=space.dimension, **values)
    vectors = np.frombuffer(b"".join(blob for _, blob in found), np.int8)
    unit = normalized(vectors.reshape(-1, space.dimension).astype(np.float32))
    return np.array([document for document, _ in found], np.int64), unit

"""The step that finds, for each new memory, an earlier one that is close enough to ask about."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np

from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.search.arrays import Floats, Ints
from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.engine.search.vectors import normalized
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, SleepStep
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.sleep.pair_proposals import finding_for
from hypnod_daemon.subjects.memory.sleep.upkeep import ConsolidationSettings, newest_document
from hypnod_daemon.subjects.proposals import Bookmark, Queue

_STEP = "compare"
# Read from the file a page at a time, so that this holds no lock on an index and little RAM.
_PAGE = 2048
# With this many close neighbours, a memory is one of a series, such as a line for each ticket.
_SERIES = 3

# Texts of one passage only: the opening of a longer one says too little about the rest.
_COMPARABLE = f"""
    FROM documents d
    CROSS JOIN memory_versions v ON v.document = d.id
    CROSS JOIN memories m ON m.seq = v.memory
    WHERE d.namespace = :namespace AND d.corpus = '{rows.CORPUS}' AND d.id > :after
        AND d.id <= :last AND d.model = :model AND length(d.vectors) = :dimension
        AND v.until IS NULL AND m.kind != 'message' AND {rows.VISIBLE}
"""


class Nearest:
    """For each new document, the closest earlier one so far, and how many were close."""

    def __init__(self, documents: Ints, vectors: Floats, least: float) -> None:
        self.documents = documents
        self._vectors = vectors
        self._least = least
        # The documents up to this one have yet to be compared.
        self.unread = int(documents.max())
        self.cosines = np.full(len(documents), -1, np.float32)
        self.partners = np.zeros(len(documents), np.int64)
        self.close = np.zeros(len(documents), np.int64)

    def compare(self, documents: Ints, vectors: Floats) -> None:
        cosines = self._vectors @ vectors.T
        if documents.max() >= self.documents.min():
            cosines[self.documents[:, None] <= documents] = -1
        for new in np.flatnonzero(cosines.max(axis=1) >= self._least).tolist():
            self.close[new] += np.count_nonzero(cosines[new] >= self._least)
            closest = cosines[new].argmax()
            if cosines[new, closest] > self.cosines[new]:
                self.cosines[new], self.partners[new] = cosines[new, closest], documents[closest]


class ClosePairs:
    """Finds, during sleep, the pairs of memories that may repeat or contradict each other."""

    def __init__(
        self, model: Model, decay: Decay, queue: Queue, settings: ConsolidationSettings
    ) -> None:
        self._decay = decay
        self._model = model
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
        documents, vectors = await cycle.read(partial(_page, space, mark, last, most + 1, "ASC"))
        if len(documents) > most:
            # All pairs of a large import would take hours.
            last = int(documents[most]) - 1
            await cycle.leave_unfinished(f"one cycle compares {most:,} new memories, oldest first")
        if len(documents):
            least = space.baseline + self._settings.propose_above * (1 - space.baseline)
            nearest = Nearest(documents[:most], vectors[:most], least)
            while nearest.unread:
                await cycle.read(partial(_compare_page, space, nearest))
            order = np.lexsort((nearest.documents, -nearest.cosines))
            await cycle.apply(
                order[nearest.close[order] > 0].tolist(), partial(self._file, space, nearest)
            )
        await cycle.set_mark(max(last, mark))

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


def _compare_page(space: Space, nearest: Nearest, view: View) -> None:
    documents, vectors = _page(space, 0, nearest.unread, _PAGE, "DESC", view)
    if len(documents):
        nearest.compare(documents, vectors)
    nearest.unread = int(documents.min()) - 1 if len(documents) == _PAGE else 0


def _page(
    space: Space, after: int, last: int, limit: int, order: Literal["ASC", "DESC"], view: View
) -> tuple[Ints, Floats]:
    """Documents in a range and their unit vectors."""
    found = view.rows(
        f"SELECT d.id, d.vectors {_COMPARABLE} ORDER BY d.id {order} LIMIT :limit",
        after=after,
        last=last,
        limit=limit,
        model=space.id,
        dimension=space.dimension,
    )
    vectors = np.frombuffer(b"".join(blob for _, blob in found), np.int8)
    unit = normalized(vectors.reshape(-1, space.dimension).astype(np.float32))
    return np.array([document for document, _ in found], np.int64), unit

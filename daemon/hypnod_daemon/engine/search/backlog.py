"""Works off the documents that wait for a vector, so that no write waits for the model."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import structlog

from hypnod._contract.errors import FailedPrecondition
from hypnod_daemon.engine.search.corpora import Corpus
from hypnod_daemon.engine.search.documents import SuppliedVector, supplied_for
from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.engine.search.passages import passages_of
from hypnod_daemon.engine.search.vectors import quantize
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Changes, Transaction, View

log = structlog.get_logger()

# Documents that a worker embeds between two commits.
_BATCH = 16
# A worker waits for a lull this long in the writes, but not for ever.
_LULL_SECONDS, _LONGEST_YIELD_SECONDS = 0.05, 2
# A recall waits for its namespace's backlog if that is no longer than this, and for so long.
_SMALL_BACKLOG = 200
_CATCH_UP_SECONDS = 3
_DRAIN_SECONDS = 60
# A text with more characters than this takes seconds. It goes alone, and no recall waits for it.
_LONG_TEXT = 16_000


class Waiting(NamedTuple):
    """A document that has no vector yet."""

    document: int
    namespace: str
    corpus: str
    characters: int

    @property
    def is_long(self) -> bool:
        return self.characters > _LONG_TEXT


class Embedded(NamedTuple):
    """A document's int8 vectors, as they are stored."""

    vectors: bytes
    sentences: bytes | None = None


class Backlog:
    """Embeds waiting documents in the background, and stores their vectors."""

    def __init__(self, store: Store, model: Model, corpora: Mapping[str, Corpus]) -> None:
        self._store = store
        self._model = model
        self._corpora = corpora
        self._claims: dict[int, asyncio.Task[None]] = {}
        self._arrived = asyncio.Event()
        self._last_arrival = 0.0
        self._stopping = False
        self._workers = ThreadPoolExecutor(model.threads, "embedder")
        # Apart from the workers, so that a recall never queues behind another namespace's flood.
        self._helpers = ThreadPoolExecutor(model.threads, "catch-up")
        store.listen(self._notice)

    @property
    def background(self) -> list[tuple[str, Callable[[], Awaitable[None]]]]:
        return [("embedding", self._work)] * self._model.threads

    async def stop(self) -> None:
        self._stopping = True
        for task in self._claims.values():
            task.cancel()
        for pool in (self._workers, self._helpers):
            await asyncio.to_thread(pool.shutdown, cancel_futures=True)

    def _notice(self, changes: Changes) -> None:
        if changes.documents and changes.revision:
            self._arrived.set()
            self._last_arrival = time.monotonic()

    async def _yield_to_writers(self) -> None:
        """Clients wait for their writes, and nobody for these, so a burst goes first."""
        gives_up = time.monotonic() + _LONGEST_YIELD_SECONDS
        while time.monotonic() < min(self._last_arrival + _LULL_SECONDS, gives_up):
            await asyncio.sleep(_LULL_SECONDS)

    async def _work(self) -> None:
        await self._model.ready.wait()
        await self._yield_to_writers()
        oldest = self._peek(EVERYWHERE, "NOT failed", _BATCH + len(self._claims))
        if free := [each for each in oldest if each.document not in self._claims][:_BATCH]:
            await self._claim(
                [each for each in free if not each.is_long] or free[:1], self._workers
            )
        elif oldest:
            # Whoever has these may fail and leave them, so look again when they are through.
            await self._wait_for_claims_or_arrival()
        else:
            self._arrived.clear()
            await self._arrived.wait()

    async def _wait_for_claims_or_arrival(self) -> None:
        self._arrived.clear()
        arrival = asyncio.ensure_future(self._arrived.wait())
        try:
            await asyncio.wait({arrival, *self._claims.values()}, return_when="FIRST_COMPLETED")
        finally:
            arrival.cancel()

    async def catch_up(self, namespace: str) -> None:
        """Give a namespace's latest writes their vectors now, unless there are many."""
        if self._model.embedder is None:
            return
        here = self._peek(namespace, "b.namespace = :namespace AND failed = 0", _SMALL_BACKLOG + 1)
        waiting = [each for each in here if not each.is_long]
        if not waiting or len(here) > _SMALL_BACKLOG:
            return
        unclaimed = [each for each in waiting if each.document not in self._claims]
        for start in range(0, len(unclaimed), _BATCH):
            self._claim(unclaimed[start : start + _BATCH], self._helpers)
        # A failure leaves its documents pending, which the reply says and a worker reports.
        tasks = {self._claims[each.document] for each in waiting}
        await asyncio.wait(tasks, timeout=_CATCH_UP_SECONDS)

    async def drain(self, namespace: str) -> None:
        """Wait, within reason, until what a namespace has now is embedded."""
        await self._model.settle()
        await self.catch_up(namespace)
        mark = self._store.peek(EVERYWHERE, _newest_document)
        here = f"b.namespace = :namespace AND failed = 0 AND document <= {mark}"
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                while self._model.embedder and self._peek(namespace, here, 1):
                    await asyncio.sleep(0.05)

    async def wait(self, mark: int, seconds: float) -> tuple[bool, int]:
        """Wait for the documents up to `mark`, or all so far. Return if they are done, and it."""
        model = self._model
        mark = mark or self._store.peek(EVERYWHERE, _newest_document)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while model.state != "off":
                    if model.state == "failed":
                        raise FailedPrecondition(model.absence, "NO_MODEL")
                    oldest = self._peek(EVERYWHERE, "NOT failed", 1)
                    if model.state == "ready" and (not oldest or oldest[0].document > mark):
                        break
                    await asyncio.sleep(0.01)
                return True, mark
        return False, mark

    async def add_sentences(self, batch: Sequence[Waiting]) -> None:
        """Give vectors for their sentences to documents that have only those of their passages."""
        await self._yield_to_writers()
        found = await asyncio.get_running_loop().run_in_executor(
            self._workers, lambda: [self._missing_sentences(each) for each in batch]
        )

        def save(document: int, sentences: bytes, transaction: Transaction) -> None:
            transaction.update("documents", document, sentences=sentences)
            transaction.changes.documents.add(document)

        await asyncio.gather(
            *(
                self._store.write(each.namespace, partial(save, each.document, sentences))
                for each, sentences in zip(batch, found, strict=True)
                if sentences
            )
        )

    def pending(self, view: View) -> int:
        """How many of a namespace's documents will get a vector and have none yet."""
        if self._model.state == "off":
            return 0
        return int(
            view.value("SELECT count(*) FROM backlog WHERE namespace = :namespace AND failed = 0")
        )

    def totals(self, view: View) -> tuple[int, int]:
        """In all namespaces, how many documents wait and how many the model failed on."""
        if self._model.state == "off":
            return 0, 0
        waiting, failed = view.row("SELECT total(NOT failed), total(failed) FROM backlog")
        return int(waiting), int(failed)

    def _peek(self, namespace: str, condition: str, limit: int) -> list[Waiting]:
        sql = (
            "SELECT document, b.namespace, b.corpus, characters "
            "FROM backlog b CROSS JOIN documents ON id = document "
            f"WHERE {condition} ORDER BY document LIMIT :limit"
        )
        rows = self._store.peek(namespace, lambda view: view.rows(sql, limit=limit))
        return [Waiting(*row) for row in rows]

    def _claim(self, batch: Sequence[Waiting], pool: ThreadPoolExecutor) -> asyncio.Task[None]:
        def release(task: asyncio.Task[None]) -> None:
            for each in batch:
                del self._claims[each.document]
            if not task.cancelled() and task.exception():
                self._arrived.set()

        task = asyncio.create_task(self._embed_and_save(batch, pool))
        self._claims |= {each.document: task for each in batch}
        task.add_done_callback(release)
        return task

    async def _embed_and_save(self, batch: Sequence[Waiting], pool: ThreadPoolExecutor) -> None:
        vectors = await asyncio.get_running_loop().run_in_executor(
            pool, lambda: [self._embed(each) for each in batch]
        )
        by_namespace: dict[str, dict[int, Embedded | None]] = {}
        for each, blob in zip(batch, vectors, strict=True):
            by_namespace.setdefault(each.namespace, {})[each.document] = blob
        await asyncio.gather(
            *(
                self._store.write(name, partial(self._save, blobs))
                for name, blobs in by_namespace.items()
            )
        )

    def _embed(self, waiting: Waiting) -> Embedded | None:
        """Compute a waiting document's vectors, or None if the model fails on it."""
        corpus, document, space = self._corpora[waiting.corpus], waiting.document, self._model.space

        def look_up(view: View) -> tuple[SuppliedVector | None, str | None, list[str]]:
            text = corpus.text(view, document) if corpus.text else None
            return supplied_for(view, document), text, corpus.sentences(view, document)

        supplied, text, sentences = self._store.peek(waiting.namespace, look_up)
        if supplied and space and supplied.model == space.id:
            return Embedded(supplied.quantized)
        vectors = self._vectors(document, passages_of(text or ""))
        return Embedded(vectors, self._vectors(document, sentences)) if vectors else None

    def _missing_sentences(self, waiting: Waiting) -> bytes | None:
        document, space = waiting.document, self._model.space

        def look_up(view: View) -> list[str]:
            sql = "SELECT model FROM documents WHERE id = :id AND sentences IS NULL"
            lacks = space and view.value(sql, id=document) == space.id
            if not lacks or supplied_for(view, document):
                return []
            return self._corpora[waiting.corpus].sentences(view, document)

        return self._vectors(document, self._store.peek(waiting.namespace, look_up))

    def _vectors(self, document: int, texts: Iterable[str]) -> bytes | None:
        """Packed vectors, one for each text. None without texts, or if the model fails."""
        embedder = self._model.embedder
        assert embedder
        try:
            found = [quantize(embedder.passage(each)) for each in texts if not self._stopping]
        except Exception as error:
            log.warning("cannot embed", document=document, error=type(error).__name__)
            return None
        return b"".join(found) or None

    def _save(self, found: dict[int, Embedded | None], transaction: Transaction) -> None:
        assert self._model.space
        for document, embedded in found.items():
            if embedded is None:
                transaction.update("backlog", document, failed=True)
            else:
                model = self._model.space.id
                transaction.update("documents", document, model=model, **embedded._asdict())
                transaction.execute("DELETE FROM backlog WHERE document = :id", id=document)
                transaction.changes.documents.add(document)


def _newest_document(view: View) -> int:
    return view.value("SELECT max(id) FROM documents") or 0

"""Brings documents that an earlier release stored up to today's rules, in the background.

A migration sets two marks in `meta`, and each pass moves its mark down to zero, newest documents
first. Until its turn a document keeps the keywords and vectors that it has, so it is still found.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from hypnod_daemon.engine.search.backlog import Backlog, Waiting
from hypnod_daemon.engine.search.cache import IndexCache
from hypnod_daemon.engine.search.corpora import OLD_KEYWORDS, OLD_SENTENCES, Corpus
from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.engine.store.slices import in_slices
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction, View

_KEYWORDS_AT_ONCE, _SENTENCES_AT_ONCE = 500, 16

# A document's id, namespace and corpus.
_Old = tuple[int, str, str]


class Upgrade:
    """The two passes: keywords, which are quick, and then the vectors of sentences."""

    def __init__(
        self,
        store: Store,
        model: Model,
        backlog: Backlog,
        indexes: IndexCache,
        corpora: Mapping[str, Corpus],
    ) -> None:
        self._store = store
        self._model = model
        self._backlog = backlog
        self._indexes = indexes
        self._corpora = corpora
        self._keywords_done = asyncio.Event()
        self._sentences_done = asyncio.Event()

    @property
    def background(self) -> list[tuple[str, Callable[[], Awaitable[None]]]]:
        return [("the upgrade of the search index", self._step)]

    async def wait(self, seconds: float) -> bool:
        """Wait until nothing is left that the model, as it is, can do. Return whether so."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._keywords_done.wait()
                if self._model.embedder:
                    await self._sentences_done.wait()
                return True
        return False

    async def _step(self) -> None:
        if not self._keywords_done.is_set():
            await self._renew_keywords()
        elif not self._sentences_done.is_set():
            await self._add_sentences()
        else:
            await asyncio.Event().wait()

    async def _renew_keywords(self) -> None:
        batch = self._store.peek(EVERYWHERE, partial(_next, OLD_KEYWORDS, _KEYWORDS_AT_ONCE))
        if batch is None:
            self._keywords_done.set()
            return
        await in_slices(self._store, EVERYWHERE, batch, self._renew)
        await self._pass(OLD_KEYWORDS, batch)
        if not batch:
            self._indexes.clear()  # Only now, as an index cannot follow keywords that change.

    def _renew(self, tx: Transaction, old: _Old) -> None:
        document, namespace, name = old
        corpus = self._corpora[name]
        if tx.value(f"SELECT 1 FROM {corpus.table} WHERE document = :id", id=document):
            terms = corpus.keywords(View(tx.connection, namespace, tx.now), document)
            tx.update("documents", document, terms=terms)
            corpus.analyse_again(tx, document)

    async def _add_sentences(self) -> None:
        batch = self._store.peek(EVERYWHERE, partial(_next, OLD_SENTENCES, _SENTENCES_AT_ONCE))
        if batch is None:
            self._sentences_done.set()
            return
        await self._model.ready.wait()
        await self._backlog.add_sentences([Waiting(*old, characters=0) for old in batch])
        await self._pass(OLD_SENTENCES, batch)

    async def _pass(self, mark: str, batch: list[_Old]) -> None:
        below = batch[-1][0] - 1 if batch else None

        def move(tx: Transaction) -> None:
            if below is None:
                tx.execute("DELETE FROM meta WHERE key = :mark", mark=mark)
                tx.execute("DELETE FROM snapshots")  # They may have the earlier keywords.
            else:
                tx.set_meta(mark, below)

        await self._store.write(EVERYWHERE, move)


def _next(mark: str, count: int, view: View) -> list[_Old] | None:
    """The newest documents at or under a mark. None once the mark itself is gone."""
    if (newest := view.meta(mark)) is None:
        return None
    return view.rows(
        "SELECT id, namespace, corpus FROM documents WHERE id <= :newest "
        "ORDER BY id DESC LIMIT :count",
        newest=newest,
        count=count,
    )

"""The model's life: chosen, downloaded and loaded in the background while the daemon serves."""

from __future__ import annotations

import asyncio
import contextlib
import os
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar
from urllib.request import getproxies

import structlog

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.text import one_line
from hypnod_daemon.engine.health import Health, describe
from hypnod_daemon.engine.search import documents
from hypnod_daemon.engine.search.arrays import Floats
from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.search.embedder import Embedder
from hypnod_daemon.engine.search.model_files import (
    DEFAULT,
    NONE,
    ModelFiles,
    ModelSettings,
    causes_of,
    download,
    find_local,
    mend_small_files,
)
from hypnod_daemon.engine.store.store import EVERYWHERE, Store
from hypnod_daemon.engine.store.transaction import Transaction

log = structlog.get_logger()

T = TypeVar("T")

# A call waits this long for a model that is on disk, so that a restart does not degrade it.
_LOADING_SECONDS = 10
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 5, 900


class Model:
    """The embedding model and its state, which may be off, loading, ready or failed."""

    def __init__(self, store: Store, health: Health, settings: ModelSettings, home: Path) -> None:
        self._store = store
        self._health = health
        self._settings = settings
        self._home = home
        self._failure = ""
        self._revision: str | None = None
        self._fetched_again = False
        self._settled = asyncio.Event()
        self._queries = ThreadPoolExecutor(min(os.cpu_count() or 1, 8), "query")
        self._last_query: Future[Floats] | None = None
        self.threads = settings.threads or min(os.cpu_count() or 1, 4)
        self.name = settings.name or DEFAULT
        self.state: Literal["loading", "downloading", "ready", "failed", "off"] = "loading"
        self.ready = asyncio.Event()
        self.embedder: Embedder | None = None
        self.space: Space | None = None

    def choose(self) -> None:
        """Decide which model to use.

        Without a setting a home keeps its model, so that a new default re-embeds nothing.
        """
        used, revision = self._store.peek(
            EVERYWHERE, lambda view: (view.meta("model_name"), view.meta("model_revision"))
        )
        self.name = self._settings.name or used or DEFAULT
        self._revision = self._settings.revision or (revision if self.name == used else None)
        if self.name == NONE:
            self.state = "off"

    @property
    def absence(self) -> str:
        """Why there are no vectors to recall by, or '' if there are."""
        return {
            "ready": "",
            "off": "No model is set, so recall goes by keyword only.",
            "failed": self._failure,
        }.get(self.state, f"The model {self.name} is {self.state}; recall goes by keyword for now.")

    async def load(self) -> None:
        """Try until it works: the cause, such as no network, may go away."""
        pause = _FIRST_RETRY_SECONDS
        while True:
            try:
                await (self._go_without() if self.name == NONE else self._load())
            except Exception as error:
                self._failure = (
                    f"The model {self.name} failed to load, so recall goes by keyword only: "
                    f"{_cause_of(error)}. It is tried again; check [model] in config.toml."
                )
                self.state = "failed"
                self._health.report("model", self._failure)
            else:
                self._health.clear("model")
                return
            finally:
                self._settled.set()
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_RETRY_SECONDS)

    async def _go_without(self) -> None:
        if size := self._settings.dimension:
            model = await self._store.write(
                EVERYWHERE, lambda tx: documents.adopt_space(tx, f"supplied:{size}", NONE, size)
            )
            self.space = Space(model, size)
        self.state = "off"

    async def _load(self) -> None:
        name, file = self.name, self._settings.file
        files = await _detached(lambda: find_local(name, self._revision, file, self._home))
        if files and files.revision:
            await _detached(partial(mend_small_files, name, files))
        try:
            embedder = files and await self._open(files)
        except Exception:
            if not files or not files.revision or self._fetched_again:
                raise
            embedder = None  # The cache may be damaged, or a download cut short.
        if not embedder or not files:
            files = await self._download(damaged=files)
            embedder = await self._open(files)

        def adopt(transaction: Transaction) -> int:
            transaction.set_meta("model_name", self.name)
            transaction.set_meta("model_revision", files.revision or "")
            return documents.adopt_space(
                transaction, embedder.fingerprint, self.name, embedder.dimension
            )

        model = await self._store.write(EVERYWHERE, adopt)
        self.space = Space(
            model, embedder.dimension, embedder.baseline, embedder.noise, embedder.languages
        )
        self.embedder, self.state = embedder, "ready"
        self.ready.set()
        log.info("model ready", name=self.name, dimension=embedder.dimension)

    async def _open(self, files: ModelFiles) -> Embedder:
        return await _detached(lambda: Embedder(files, self._settings, self._home / "models"))

    async def _download(self, damaged: ModelFiles | None) -> ModelFiles:
        if self.state != "failed":
            self.state = "downloading"
            self._health.report("model", self.absence)
        self._settled.set()
        revision, again = damaged.revision if damaged else self._revision, damaged is not None
        files = await _detached(
            lambda: download(self.name, revision, self._settings.file, again=again)
        )
        self._fetched_again = again  # Once is enough: the fault may be the model's own.
        return files

    async def settle(self) -> None:
        """Wait for a model that is being read from disk, but not for one that is downloading."""
        if not self._settled.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), _LOADING_SECONDS)

    async def embed_query(self, text: str) -> Future[Floats]:
        """Returns at once if the model is free, so that a search can do its other work meanwhile.

        Behind other queries it waits here instead, where that ties up no reader thread.
        """
        assert self.embedder
        is_free = self._last_query is None or self._last_query.done()
        embedding = self._last_query = self._queries.submit(self.embedder.query, text)
        if not is_free:
            with contextlib.suppress(Exception):  # The caller meets it in the future.
                await asyncio.wrap_future(embedding)
        return embedding

    async def query_vector(self, text: str) -> tuple[Floats | None, str]:
        """A query's vector, or else why there is none."""
        await self.settle()
        if self.embedder is None:
            return None, self.absence
        try:
            return await asyncio.wrap_future(await self.embed_query(text)), ""
        except Exception as error:
            return None, f"The search went by keyword only, as the model failed: {describe(error)}"

    def admit(self, numbers: Sequence[float]) -> tuple[Space, Floats]:
        """A caller's own vector, checked against the model. Call `settle` first."""
        if self.space is None:
            advice = (
                "Set model.dimension to use vectors without a model."
                if self.state == "off"
                else "Try again after `wait_indexed`."
            )
            raise FailedPrecondition(
                f"A vector cannot be used. {self.absence} {advice}", "NO_MODEL"
            )
        return self.space, self.space.admit(numbers)


def _cause_of(error: Exception) -> str:
    """The hub's library wraps a refused connection in general advice, so this gives the root."""
    root = causes_of(error)[-1]
    said = re.sub(r"(?<=://)\S*@", "", str(root))  # A proxy's address may have a password.
    cause = one_line(said, 300, mark="").rstrip(".") or type(root).__name__
    proxies = sorted(f"{scheme}_proxy" for scheme in getproxies().keys() - {"no"})
    if proxies and (root is not error or "proxy" in cause.lower()):
        cause += f" (downloads go through {', '.join(proxies)})"
    return cause


async def _detached(work: Callable[[], T]) -> T:
    """Run in a thread that does not hold up the process's exit, as a stalled download would."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="download", daemon=True).start()
    return await asyncio.wrap_future(future)

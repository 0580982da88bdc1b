from __future__ import annotations

from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.memory import kinds, listing, rows
from hypnod_daemon.subjects.memory.decay import Decay, MemorySettings
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.recall.recaller import Recaller
from hypnod_daemon.subjects.memory.replies import Presenter
from hypnod_daemon.subjects.memory.service import MemoryService
from hypnod_daemon.subjects.memory.writing import Writing


class Memory(Subject):
    """The subjects above build on `writing`, `lifecycle`, `recaller` and `presenter`."""

    schema = Schema.beside(__file__)

    def __init__(self, engine: Engine) -> None:
        config = engine.config
        self._decay = decay = Decay(
            config.section("memory", MemorySettings()), kinds.configured(config)
        )
        self.lifecycle = Lifecycle(decay)
        self.writing = Writing(decay, self.lifecycle)
        self.presenter = Presenter(decay, ())
        self.recaller = Recaller(engine, decay, self.lifecycle, self.presenter)
        self.services = [
            MemoryService(engine, self.writing, self.lifecycle, self.recaller, self.presenter)
        ]
        engine.backlog.add_corpus(rows.CORPUS, rows.searchable_text)

    async def flush(self) -> None:
        await self.recaller.touches.settle()

    def report(self, view: View, status: GetStatusResponse) -> None:
        listing.count(view, status, self._decay.dormant_before(view.now), asleep=False)

from __future__ import annotations

from functools import partial

from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.memory import activity, attachments, export, indexing, kinds, listing
from hypnod_daemon.subjects.memory.decay import Decay, MemorySettings
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.notes.service import NoteService
from hypnod_daemon.subjects.memory.recall.recaller import Recaller
from hypnod_daemon.subjects.memory.replies import Presenter
from hypnod_daemon.subjects.memory.service import MemoryService
from hypnod_daemon.subjects.memory.shared import SharedMemories
from hypnod_daemon.subjects.memory.sleep.close_pairs import ClosePairs
from hypnod_daemon.subjects.memory.sleep.pair_proposals import Conflict, Duplicate
from hypnod_daemon.subjects.memory.sleep.pruning import Pruning
from hypnod_daemon.subjects.memory.sleep.upkeep import ConsolidationSettings, Upkeep
from hypnod_daemon.subjects.memory.statements import statements
from hypnod_daemon.subjects.memory.writing import Writing
from hypnod_daemon.subjects.proposals.rows import erase_citing
from hypnod_daemon.subjects.proposals.subject import Proposals


class Memory(Subject):
    """The subjects above build on `writing`, `lifecycle`, `recaller` and `presenter`."""

    schema = Schema.beside(__file__)

    def __init__(self, engine: Engine, proposals: Proposals) -> None:
        self._engine = engine
        config = engine.config
        self._asleep = engine.sleeper.asleep
        self._decay = decay = Decay(
            config.section("memory", MemorySettings()), kinds.configured(config)
        )
        self.lifecycle = Lifecycle(decay)
        self.writing = Writing(decay, self.lifecycle)
        self.presenter = Presenter(decay, self._asleep)
        self.recaller = Recaller(engine, decay, self.lifecycle, self.presenter)
        self.services = [
            MemoryService(
                engine, decay, self.writing, self.lifecycle, self.recaller, self.presenter
            ),
            NoteService(engine, self.writing, self.lifecycle, self.presenter),
        ]
        engine.add_corpus(indexing.CORPUS)
        engine.records.add(export.ACTIVITY, export.MEMORY, export.PAST_VERSION)
        engine.records.add(statements(self.writing))
        engine.sharing.add(SharedMemories(decay, self.lifecycle))
        engine.records.today = activity.today
        engine.records.start_counting = activity.ensure_started
        self.lifecycle.on_erase += [journal.erase, erase_citing]
        engine.erasing.add(self.lifecycle.eraser)
        self._join_sleep(engine, proposals)

    def _join_sleep(self, engine: Engine, proposals: Proposals) -> None:
        settings = engine.config.section("consolidation", ConsolidationSettings())
        upkeep = Upkeep(self._decay, self.lifecycle, settings)
        proposals.queue.kinds |= {"duplicate": Duplicate(upkeep), "conflict": Conflict()}
        engine.sleeper.add(
            *upkeep.steps(),
            ClosePairs(engine.model, self._decay, proposals.queue, settings).step(),
            Pruning(self._decay, settings).step(),
        )
        engine.sleeper.preparations += [engine.backlog.drain, self.recaller.touches.settle]
        engine.sleep_schedule.activity = activity.latest

    def attach(self, table: str) -> None:
        """Tie a table's rows to the memories whose ids they have."""
        self.lifecycle.on_erase.append(partial(attachments.erase, table))
        self._engine.housekeeping.add(partial(attachments.prune, self._engine.store, table))

    async def flush(self) -> None:
        await self.recaller.touches.settle()

    def report(self, view: View, status: GetStatusResponse) -> None:
        asleep = view.namespace in self._asleep
        listing.count(view, status, self._decay.dormant_before(view.now), asleep=asleep)
        if space := self._engine.model.space:
            status.suggestions.extend(listing.suggest_a_model(view, space.languages))

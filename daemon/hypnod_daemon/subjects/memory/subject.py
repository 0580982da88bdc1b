"""Puts the memory subject together."""

from __future__ import annotations

from functools import partial

from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.memory import attachments, export, indexing, kinds, listing, rows
from hypnod_daemon.subjects.memory.decay import Decay, MemorySettings
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.notes import file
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
from hypnod_daemon.subjects.proposals import Proposals


class Memory:
    """Memories. The subjects above build on `writing`, `lifecycle`, `recaller` and `presenter`."""

    def __init__(self, engine: Engine, proposals: Proposals) -> None:
        config, added = engine.config, engine.contributed
        self._store, self._model, self._asleep = engine.store, engine.model, engine.sleeper.asleep
        self._decay = decay = Decay(
            config.section("memory", MemorySettings()), kinds.configured(config)
        )
        self.lifecycle = lifecycle = Lifecycle(decay, added.memory_traces)
        self.writing = writing = Writing(decay, lifecycle)
        self.presenter = presenter = Presenter(decay, self._asleep)
        self.recaller = recaller = Recaller(engine, decay, lifecycle, presenter)
        settings = config.section("consolidation", ConsolidationSettings())
        upkeep = Upkeep(decay, lifecycle, settings)
        notes = file.notes_file(engine.store, engine.reports)
        self.contribution = Contribution(
            schemas=[Schema.beside("memory", __file__)],
            identified={"memory": rows.identified()},
            corpora=[indexing.CORPUS],
            records=[export.ACTIVITY, export.MEMORY, export.PAST_VERSION, statements(writing)],
            shared=[SharedMemories(decay, lifecycle)],
            services=[
                MemoryService(engine, decay, writing, lifecycle, recaller, presenter),
                NoteService(notes, engine.reports, writing, lifecycle, presenter),
            ],
            status=[self._report],
            sleep_steps=[
                *upkeep.steps(),
                ClosePairs(engine, decay, proposals.queue, settings).step(),
                Pruning(decay, settings).step(),
            ],
            flushes=[recaller.touches.settle],
            before_sleep=[recaller.touches.settle],
            erasers=[lifecycle.eraser],
            memory_traces=[journal.erase],
            proposal_kinds={"duplicate": Duplicate(upkeep), "conflict": Conflict()},
        )
        self.contribution.add(notes.contribution("notes", "memory"))

    def attachment(self, table: str) -> Contribution:
        """What makes the rows of a table go with the memories whose `id` they have."""
        return Contribution(
            memory_traces=[partial(attachments.erase, table)],
            sweeps=[partial(attachments.prune, self._store, table)],
        )

    def _report(self, view: View, status: GetStatusResponse) -> None:
        asleep = view.namespace in self._asleep
        listing.count(view, status, self._decay.dormant_before(view.now), asleep=asleep)
        if space := self._model.space:
            status.suggestions.extend(listing.suggest_a_model(view, space.languages))

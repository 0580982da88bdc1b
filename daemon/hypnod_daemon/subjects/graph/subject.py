from __future__ import annotations

from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.graph import export, mentions
from hypnod_daemon.subjects.graph.concepts import Concepts
from hypnod_daemon.subjects.graph.service import GraphService
from hypnod_daemon.subjects.graph.settings import DreamSettings, GraphSettings
from hypnod_daemon.subjects.graph.sleep import insights, same_entity
from hypnod_daemon.subjects.graph.sleep.dreaming import Dreaming
from hypnod_daemon.subjects.graph.sleep.pruning import Pruning
from hypnod_daemon.subjects.graph.writing import ERASERS, Writing
from hypnod_daemon.subjects.memory.subject import Memory
from hypnod_daemon.subjects.proposals.subject import Proposals


class Graph(Subject):
    """The subjects above add what they learn through `concepts`."""

    schema = Schema.beside(__file__)

    def __init__(self, engine: Engine, proposals: Proposals, memory: Memory) -> None:
        settings, queue = engine.config.section("graph", GraphSettings()), proposals.queue
        writer = Writing(settings)
        self.concepts = Concepts(writer, settings)
        self.services = [GraphService(engine, writer, memory.presenter)]
        engine.erasing.add(*ERASERS)
        engine.add_corpus(export.CORPUS)
        engine.records.add(*export.STORED, *export.statements(writer, self.concepts))
        memory.recaller.guides.append(mentions.leads)

        queue.kinds[same_entity.KIND] = matching = same_entity.SameEntity(queue)
        queue.kinds |= {kind: insights.Insight(kind, memory) for kind in insights.KINDS}
        queue.kinds["imported_insight"] = insights.ImportedInsight("connection", memory)
        engine.sleeper.add(
            matching.step(),
            Dreaming(queue, engine.config.section("dream", DreamSettings())).step(),
            Pruning(settings.prune_after_days).step(),
        )

"""Puts the graph subject together."""

from __future__ import annotations

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.graph import export, mentions
from hypnod_daemon.subjects.graph.claims import Claims
from hypnod_daemon.subjects.graph.concepts import Concepts
from hypnod_daemon.subjects.graph.service import GraphService
from hypnod_daemon.subjects.graph.settings import DreamSettings, GraphSettings
from hypnod_daemon.subjects.graph.sleep import insights, same_entity
from hypnod_daemon.subjects.graph.sleep.dreaming import Dreaming
from hypnod_daemon.subjects.graph.sleep.pruning import Pruning
from hypnod_daemon.subjects.graph.writing import ERASERS, Writing
from hypnod_daemon.subjects.memory import Memory
from hypnod_daemon.subjects.proposals import Proposals


class Graph:
    """Entities and relations. The subjects above add to them through `concepts` and `claims`."""

    def __init__(self, engine: Engine, proposals: Proposals, memory: Memory) -> None:
        settings, queue = engine.config.section("graph", GraphSettings()), proposals.queue
        writer, matching = Writing(settings), same_entity.SameEntity(queue)
        self.concepts = Concepts(writer, settings)
        self.claims = Claims(settings)
        self.contribution = Contribution(
            schemas=[Schema.beside("graph", __file__)],
            identified={"entity": "SELECT namespace, id, name FROM entities"},
            corpora=[export.CORPUS],
            records=[
                *export.STORED,
                *export.claims(settings, self.claims.on_import),
                *export.statements(writer, self.concepts),
            ],
            services=[GraphService(engine, writer, memory.presenter)],
            sleep_steps=[
                matching.step(),
                Dreaming(queue, engine.config.section("dream", DreamSettings())).step(),
                Pruning(settings.prune_after_days).step(),
            ],
            erasers=[*ERASERS],
            recall_guides=[mentions.leads],
            proposal_kinds={
                same_entity.KIND: matching,
                **{kind: insights.Insight(kind, memory) for kind in insights.KINDS},
                "imported_insight": insights.ImportedInsight("connection", memory),
            },
        )

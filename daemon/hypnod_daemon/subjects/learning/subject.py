from __future__ import annotations

from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.graph.subject import Graph
from hypnod_daemon.subjects.learning import decisions, export
from hypnod_daemon.subjects.learning.pattern_service import PatternService
from hypnod_daemon.subjects.learning.q_values import ERASER, QLearning
from hypnod_daemon.subjects.learning.recording import Recording
from hypnod_daemon.subjects.learning.service import LearningService
from hypnod_daemon.subjects.learning.settings import LearningSettings, PatternSettings
from hypnod_daemon.subjects.learning.synthesis import Synthesis
from hypnod_daemon.subjects.memory.subject import Memory


class Learning(Subject):
    schema = Schema.beside(__file__)

    def __init__(self, engine: Engine, memory: Memory, graph: Graph) -> None:
        settings = engine.config.section("learning", LearningSettings())
        pattern_settings = engine.config.section("patterns", PatternSettings())
        q_learning = QLearning(settings, engine.random)
        recording = Recording(
            q_learning, graph.concepts, memory.lifecycle, settings, pattern_settings
        )
        self.services = [
            LearningService(engine, q_learning, recording, settings),
            PatternService(engine, memory, pattern_settings),
        ]
        memory.attach("pattern_records")
        memory.lifecycle.on_erase += [decisions.erase_for, recording.erase_concepts]
        engine.erasing.add(ERASER)
        engine.records.add(*export.STORED)
        engine.sleeper.add(Synthesis(memory.writing, pattern_settings).step())

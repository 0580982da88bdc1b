"""Puts the learning subject together."""

from __future__ import annotations

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.graph import Graph
from hypnod_daemon.subjects.learning import decisions, export
from hypnod_daemon.subjects.learning.pattern_service import PatternService
from hypnod_daemon.subjects.learning.q_values import ERASER, QLearning
from hypnod_daemon.subjects.learning.recording import Recording
from hypnod_daemon.subjects.learning.service import LearningService
from hypnod_daemon.subjects.learning.settings import LearningSettings, PatternSettings
from hypnod_daemon.subjects.learning.synthesis import Synthesis
from hypnod_daemon.subjects.memory import Memory, memories


class Learning:
    """Experiences, Q-values and patterns."""

    def __init__(self, engine: Engine, memory: Memory, graph: Graph) -> None:
        settings = engine.config.section("learning", LearningSettings())
        pattern_settings = engine.config.section("patterns", PatternSettings())
        q_learning = QLearning(settings, engine.random)
        recording = Recording(
            q_learning, graph.concepts, memory.lifecycle, settings, pattern_settings
        )
        self.contribution = memory.attachment("pattern_records")
        self.contribution.add(
            Contribution(
                schemas=[Schema.beside("learning", __file__)],
                identified={"pattern": memories.identified("kind = 'pattern'")},
                records=[*export.STORED],
                services=[
                    LearningService(q_learning, recording, settings),
                    PatternService(memory, pattern_settings),
                ],
                sleep_steps=[Synthesis(memory.writing, pattern_settings).step()],
                erasers=[ERASER],
                memory_traces=[decisions.erase_for, recording.erase_concepts],
            )
        )

"""Puts the lessons subject together."""

from __future__ import annotations

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.graph import Graph
from hypnod_daemon.subjects.lessons import export
from hypnod_daemon.subjects.lessons.recording import Recording
from hypnod_daemon.subjects.lessons.service import LessonService
from hypnod_daemon.subjects.lessons.settings import LessonSettings
from hypnod_daemon.subjects.lessons.shared import SharedLessons
from hypnod_daemon.subjects.lessons.sleep import LessonSteps


class Lessons:
    """Errors and fixes. The subjects above report through `recording`, and ask with `suggest`."""

    def __init__(self, engine: Engine, graph: Graph) -> None:
        self.settings = settings = engine.config.section("lessons", LessonSettings())
        self.recording = recording = Recording(graph.concepts, settings)
        service = LessonService(engine.indexes, recording, settings)
        self.suggest = service.suggestions
        self.contribution = Contribution(
            schemas=[Schema.beside("lessons", __file__)],
            identified={"lesson": "SELECT namespace, id, error FROM lessons"},
            corpora=[export.CORPUS],
            records=[export.LESSON, export.reports(recording)],
            shared=[SharedLessons(recording)],
            services=[service],
            sleep_steps=LessonSteps(graph.concepts, settings).steps(),
            erasers=recording.erasers(),
        )

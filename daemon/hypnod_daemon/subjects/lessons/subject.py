from __future__ import annotations

from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.graph.subject import Graph
from hypnod_daemon.subjects.lessons import export
from hypnod_daemon.subjects.lessons.recording import Recording
from hypnod_daemon.subjects.lessons.service import LessonService
from hypnod_daemon.subjects.lessons.settings import LessonSettings
from hypnod_daemon.subjects.lessons.shared import SharedLessons
from hypnod_daemon.subjects.lessons.sleep import LessonSteps


class Lessons(Subject):
    """The subjects above report errors through `recording`, and look them up with `suggest`."""

    schema = Schema.beside(__file__)

    def __init__(self, engine: Engine, graph: Graph) -> None:
        self.settings = settings = engine.config.section("lessons", LessonSettings())
        self.recording = Recording(graph.concepts, settings)
        engine.sharing.add(SharedLessons(self.recording))
        engine.erasing.add(*self.recording.erasers())
        engine.add_corpus(export.CORPUS)
        engine.records.add(export.LESSON, export.reports(self.recording))
        service = LessonService(engine, self.recording, settings)
        self.services, self.suggest = [service], service.suggest
        engine.sleeper.add(*LessonSteps(graph.concepts, settings).steps())

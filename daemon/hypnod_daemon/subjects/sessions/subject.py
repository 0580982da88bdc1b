from __future__ import annotations

from functools import partial

from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.graph.subject import Graph
from hypnod_daemon.subjects.lessons.subject import Lessons
from hypnod_daemon.subjects.memory.subject import Memory
from hypnod_daemon.subjects.sessions import branches, erasing, export, permanent
from hypnod_daemon.subjects.sessions.branch_service import BranchService
from hypnod_daemon.subjects.sessions.lifecycle import Lifecycle
from hypnod_daemon.subjects.sessions.memory_service import SessionMemoryService
from hypnod_daemon.subjects.sessions.service import SessionService
from hypnod_daemon.subjects.sessions.settings import SessionSettings
from hypnod_daemon.subjects.sessions.upkeep import Upkeep
from hypnod_daemon.subjects.sessions.workflow_service import WorkflowService
from hypnod_daemon.subjects.style.subject import Style


class Sessions(Subject):
    """The subjects above add to a session's first context through `lifecycle.briefings`."""

    schema = Schema.beside(__file__)

    def __init__(
        self, engine: Engine, memory: Memory, graph: Graph, lessons: Lessons, style: Style
    ) -> None:
        self.settings = settings = engine.config.section("sessions", SessionSettings())
        self.lifecycle = Lifecycle(lessons.recording, graph.concepts, settings)
        self.lifecycle.briefings.append(branches.briefing)
        engine.erasing.add(eraser := erasing.eraser(memory.lifecycle))
        self.services = [
            SessionService(engine, self.lifecycle, settings, eraser),
            SessionMemoryService(engine, memory, lessons.recording, style),
            BranchService(engine, settings.max_branches),
            WorkflowService(engine, settings.max_workflows),
        ]
        engine.records.add(*export.STORED, export.permanent_statements(memory.writing))
        engine.hooks.add(Upkeep(engine.store, style.records, settings).hook())
        memory.attach("message_payloads")
        memory.attach("observations")
        memory.lifecycle.on_erase.append(partial(permanent.erase_lesson, lessons.recording))

"""Puts the sessions subject together."""

from __future__ import annotations

from functools import partial

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.graph import Graph
from hypnod_daemon.subjects.lessons import Lessons
from hypnod_daemon.subjects.memory import Memory, memories
from hypnod_daemon.subjects.sessions import branches, erasing, export, permanent
from hypnod_daemon.subjects.sessions.branch_service import BranchService
from hypnod_daemon.subjects.sessions.lifecycle import Lifecycle
from hypnod_daemon.subjects.sessions.memory_service import SessionMemoryService
from hypnod_daemon.subjects.sessions.service import SessionService
from hypnod_daemon.subjects.sessions.settings import SessionSettings
from hypnod_daemon.subjects.sessions.upkeep import Upkeep
from hypnod_daemon.subjects.sessions.workflow_service import WorkflowService
from hypnod_daemon.subjects.style import Style


class Sessions:
    """Sessions, with their messages, observations, branches and workflows."""

    def __init__(
        self, engine: Engine, memory: Memory, graph: Graph, lessons: Lessons, style: Style
    ) -> None:
        self.settings = settings = engine.config.section("sessions", SessionSettings())
        briefings, eraser = engine.contributed.briefings, erasing.eraser(memory.lifecycle)
        self.lifecycle = Lifecycle(lessons.recording, graph.concepts, settings, briefings)
        self.contribution = Contribution(
            schemas=[Schema.beside("sessions", __file__)],
            identified={
                "session": "SELECT namespace, id, title FROM sessions",
                "conversation": "SELECT namespace, id, title FROM sessions "
                f"UNION ALL {memories.NAMED_SESSIONS}",
                "observation": memories.identified(
                    "(m.namespace, id) IN (SELECT namespace, id FROM observations)"
                ),
                "workflow": "SELECT namespace, id, feature FROM workflows",
            },
            records=[*export.STORED, export.permanent_statements(memory.writing)],
            services=[
                SessionService(engine.hooks, self.lifecycle, settings, eraser),
                SessionMemoryService(memory, lessons.recording, style),
                BranchService(settings.max_branches),
                WorkflowService(settings.max_workflows),
            ],
            hooks=[Upkeep(engine.store, style.records, settings).hook()],
            erasers=[eraser],
            memory_traces=[partial(permanent.erase_lesson, lessons.recording)],
            briefings=[branches.briefing],
        )
        for table in ("message_payloads", "observations"):
            self.contribution.add(memory.attachment(table))

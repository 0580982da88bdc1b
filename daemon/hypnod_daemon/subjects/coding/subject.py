"""Puts the coding subject together."""

from __future__ import annotations

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.coding.briefing import Briefing
from hypnod_daemon.subjects.coding.personal import PersonalRules
from hypnod_daemon.subjects.coding.service import CodingService
from hypnod_daemon.subjects.coding.transcripts import TranscriptService
from hypnod_daemon.subjects.evolution import Evolution
from hypnod_daemon.subjects.facts import Facts
from hypnod_daemon.subjects.lessons import Lessons
from hypnod_daemon.subjects.memory import Memory
from hypnod_daemon.subjects.sessions import Sessions


class Coding:
    """What a coding agent did, and what it is told."""

    def __init__(
        self,
        engine: Engine,
        memory: Memory,
        lessons: Lessons,
        sessions: Sessions,
        evolution: Evolution,
        facts: Facts,
    ) -> None:
        briefing = Briefing(sessions.lifecycle, evolution.insights)
        service = CodingService(engine, memory, lessons, facts, briefing)
        self.contribution = Contribution(
            schemas=[Schema.beside("coding", __file__)],
            unexported=dict.fromkeys(
                ("injections", "open_failures"), "about the contexts of this machine's agents"
            ),
            services=[service, TranscriptService(memory.writing, sessions.lifecycle)],
            hooks=[PersonalRules(engine, memory).hook()],
            pruners=[service.prune],
        )

from __future__ import annotations

from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.coding.service import CodingService
from hypnod_daemon.subjects.evolution.subject import Evolution
from hypnod_daemon.subjects.lessons.subject import Lessons
from hypnod_daemon.subjects.memory.subject import Memory
from hypnod_daemon.subjects.sessions.subject import Sessions


class Coding(Subject):
    schema = Schema.beside(__file__)

    def __init__(
        self,
        engine: Engine,
        memory: Memory,
        lessons: Lessons,
        sessions: Sessions,
        evolution: Evolution,
    ) -> None:
        service = CodingService(engine, memory, lessons, sessions.lifecycle, evolution.insights)
        self.services = [service]
        engine.housekeeping.add_repeated(service.prune)
        engine.records.left_out |= dict.fromkeys(
            ("injections", "open_failures"), "about the contexts of this machine's agents"
        )

from __future__ import annotations

from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.events.service import EventService


class Events(Subject):
    def __init__(self, engine: Engine) -> None:
        self.services = [EventService(engine)]

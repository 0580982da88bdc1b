from __future__ import annotations

from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.store import event_log
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.events import export
from hypnod_daemon.subjects.events.service import EventService


class Events(Subject):
    def __init__(self, engine: Engine) -> None:
        self.services = [EventService(engine)]
        engine.records.add(export.EVENT)
        kept = int(engine.retention.event_days * DAY)
        engine.housekeeping.add_repeated(lambda tx: event_log.prune(tx, trusted_now(tx) - kept))

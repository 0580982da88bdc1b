"""Puts the events subject together."""

from __future__ import annotations

from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.store import event_log
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.events import export
from hypnod_daemon.subjects.events.service import EventService


class Events:
    """The event log, as clients see it."""

    def __init__(self, engine: Engine) -> None:
        kept = int(engine.retention.event_days * DAY)
        self.contribution = Contribution(
            records=[export.EVENT],
            services=[EventService(engine.store)],
            pruners=[lambda tx: event_log.prune(tx, trusted_now(tx) - kept)],
        )

"""Puts the style subject together."""

from __future__ import annotations

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.style import export
from hypnod_daemon.subjects.style.auditor import Auditor
from hypnod_daemon.subjects.style.patterns import Patterns
from hypnod_daemon.subjects.style.records import Records
from hypnod_daemon.subjects.style.service import StyleService
from hypnod_daemon.subjects.style.settings import StyleSettings


class Style:
    """Banned patterns. The subjects above scan with `auditor`, and read the other parts."""

    def __init__(self, engine: Engine) -> None:
        self.settings = settings = engine.config.section("style", StyleSettings())
        self.patterns = Patterns(settings)
        self.records = Records(self.patterns, settings)
        self.auditor = Auditor(engine.store, self.patterns, settings)
        self.contribution = Contribution(
            schemas=[Schema.beside("style", __file__)],
            identified={"style pattern": "SELECT namespace, id, pattern FROM banned_patterns"},
            records=[*export.STORED, export.sightings(self.patterns)],
            services=[
                StyleService(engine.model, self.patterns, self.records, self.auditor, settings)
            ],
        )

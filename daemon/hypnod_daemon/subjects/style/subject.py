from __future__ import annotations

from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.style import export
from hypnod_daemon.subjects.style.auditor import Auditor
from hypnod_daemon.subjects.style.patterns import Patterns
from hypnod_daemon.subjects.style.records import Records
from hypnod_daemon.subjects.style.service import StyleService
from hypnod_daemon.subjects.style.settings import StyleSettings


class Style(Subject):
    """The subjects above scan with `auditor`, and read `patterns` and `records`."""

    schema = Schema.beside(__file__)

    def __init__(self, engine: Engine) -> None:
        self.settings = settings = engine.config.section("style", StyleSettings())
        self.patterns = Patterns(settings)
        self.records = Records(self.patterns, settings)
        self.auditor = Auditor(engine.store, self.patterns, settings)
        engine.records.add(*export.STORED, export.sightings(self.patterns))
        self.services = [StyleService(engine, self.patterns, self.records, self.auditor, settings)]

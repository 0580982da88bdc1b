from __future__ import annotations

from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.planning import catalogue, export
from hypnod_daemon.subjects.planning.searcher import PlannerSettings
from hypnod_daemon.subjects.planning.service import PlannerService


class Planning(Subject):
    schema = Schema.beside(__file__)

    def __init__(self, engine: Engine) -> None:
        engine.records.add(export.ACTION, export.PLAN)
        engine.erasing.add(catalogue.ERASER)
        self.services = [
            PlannerService(engine, engine.config.section("planner", PlannerSettings()))
        ]

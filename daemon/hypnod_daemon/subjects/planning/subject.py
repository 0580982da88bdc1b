"""Puts the planning subject together."""

from __future__ import annotations

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.planning import catalogue, export
from hypnod_daemon.subjects.planning.searcher import PlannerSettings
from hypnod_daemon.subjects.planning.service import PlannerService


class Planning:
    """A catalogue of actions, and the plans made of them."""

    def __init__(self, engine: Engine) -> None:
        self.contribution = Contribution(
            schemas=[Schema.beside("planning", __file__)],
            identified={"plan": "SELECT namespace, id, goal FROM plans"},
            records=[export.ACTION, export.PLAN],
            services=[PlannerService(engine.config.section("planner", PlannerSettings()))],
            erasers=[catalogue.ERASER],
        )

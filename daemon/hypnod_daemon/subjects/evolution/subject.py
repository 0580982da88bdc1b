from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from hypnod_daemon.engine.store.event_log import EventRow
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.evolution import export, insights, kinds, state_dump
from hypnod_daemon.subjects.evolution.analytics_service import AnalyticsService
from hypnod_daemon.subjects.evolution.evolver import Evolver
from hypnod_daemon.subjects.evolution.rules import Rules
from hypnod_daemon.subjects.evolution.service import EvolutionService
from hypnod_daemon.subjects.evolution.settings import EvolutionSettings
from hypnod_daemon.subjects.lessons.subject import Lessons
from hypnod_daemon.subjects.memory.rows import GONE_EVENTS
from hypnod_daemon.subjects.proposals.subject import Proposals
from hypnod_daemon.subjects.sessions import permanent
from hypnod_daemon.subjects.sessions.subject import Sessions
from hypnod_daemon.subjects.style.subject import Style

_REPORTED = (
    "lesson",
    "memory",
    "proposal",
    "session.ended",
    "session.deleted",
    "style.false_positive",
    "style.pattern_added",
    "style.pattern_deleted",
)


class Evolution(Subject):
    schema = Schema.beside(__file__)

    def __init__(
        self,
        engine: Engine,
        proposals: Proposals,
        lessons: Lessons,
        style: Style,
        sessions: Sessions,
    ) -> None:
        queue, rules = proposals.queue, Rules(style.patterns)
        evolver = Evolver(
            engine.store, queue, style, engine.config.section("evolution", EvolutionSettings())
        )
        engine.hooks.add(evolver.hook())
        engine.records.add(export.RULE)
        engine.records.left_out["feedback_cursors"] = "about this daemon's events"
        queue.kinds |= {
            kind: kinds.FromSessions(kind)
            for kind in (*kinds.DETECTED, kinds.DRAFT, kinds.IMPORTED)
        }
        sessions.lifecycle.briefings.insert(0, rules.briefing)
        self.insights = insights.Insights(rules, queue, lessons.settings.recurring_from).render
        renderers: dict[str, Callable[[View], str]] = {
            insights.NAME: self.insights,
            state_dump.NAME: partial(state_dump.render, rules),
        }
        files = engine.keep_reports("reports", _REPORTED, renderers, _concerns_reports)
        self.services = [
            EvolutionService(engine, evolver, rules, queue, files),
            AnalyticsService(engine.store, sessions.settings.health_sessions),
        ]


def _concerns_reports(events: Sequence[EventRow], view: View) -> bool:
    if any(event.type in GONE_EVENTS or not event.type.startswith("memory.") for event in events):
        return True
    return permanent.any_among(view, [event.subject for event in events])

"""Puts the evolution subject together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.jobs.report_files import ReportFiles
from hypnod_daemon.engine.store.event_log import EventRow
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.evolution import export, insights, kinds, state_dump
from hypnod_daemon.subjects.evolution.analytics_service import AnalyticsService
from hypnod_daemon.subjects.evolution.evolver import Evolver
from hypnod_daemon.subjects.evolution.rules import Rules
from hypnod_daemon.subjects.evolution.service import EvolutionService
from hypnod_daemon.subjects.evolution.settings import EvolutionSettings
from hypnod_daemon.subjects.lessons import Lessons
from hypnod_daemon.subjects.memory import GONE_EVENTS
from hypnod_daemon.subjects.proposals import Proposals
from hypnod_daemon.subjects.sessions import Sessions, permanent_memories
from hypnod_daemon.subjects.style import Style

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


class Evolution:
    """What sessions teach. `insights` renders it for the subjects above."""

    def __init__(
        self,
        engine: Engine,
        proposals: Proposals,
        lessons: Lessons,
        style: Style,
        sessions: Sessions,
    ) -> None:
        queue, rules = proposals.queue, Rules(style.patterns)
        settings = engine.config.section("evolution", EvolutionSettings())
        evolver = Evolver(engine.store, queue, style, settings)
        self.insights = insights.Insights(rules, queue, lessons.settings.recurring_from).render
        renderers: dict[str, Callable[[View], str]] = {
            insights.NAME: self.insights,
            state_dump.NAME: partial(state_dump.render, rules),
        }
        files = ReportFiles(engine.store, engine.reports, renderers, _concerns_reports)
        self.contribution = Contribution(
            schemas=[Schema.beside("evolution", __file__)],
            records=[export.RULE],
            unexported={"feedback_cursors": "about this daemon's events"},
            services=[
                EvolutionService(engine.reports, evolver, rules, queue, files),
                AnalyticsService(engine.store, sessions.settings.health_sessions),
            ],
            hooks=[evolver.hook()],
            proposal_kinds={
                kind: kinds.FromSessions(kind)
                for kind in (*kinds.DETECTED, kinds.DRAFT, kinds.IMPORTED)
            },
            briefings=[rules.briefing],
        )
        self.contribution.add(files.contribution("reports", *_REPORTED))


def _concerns_reports(events: Sequence[EventRow], view: View) -> bool:
    if any(event.type in GONE_EVENTS or not event.type.startswith("memory.") for event in events):
        return True
    return permanent_memories.any_among(view, [event.subject for event in events])

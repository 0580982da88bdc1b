"""Renders insights.md: short, most useful first, and the same for the same facts."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

from hypnod_daemon.engine.clock import SECOND
from hypnod_daemon.engine.markdown import inline
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.evolution import analytics, kinds
from hypnod_daemon.subjects.evolution.rules import BAN, Rules
from hypnod_daemon.subjects.lessons import lesson_rows
from hypnod_daemon.subjects.proposals import Queue, proposal_rows
from hypnod_daemon.subjects.sessions import session_rows

NAME = "insights.md"

_LINES = 5
_SESSIONS = 200


class Insights:
    """Renders a namespace's insights.md."""

    def __init__(self, rules: Rules, queue: Queue, recurring_from: int) -> None:
        self._rules = rules
        self._queue = queue
        self._recurring_from = recurring_from

    def render(self, view: View) -> str:
        sections = {
            "Recurring failures": self._failures(view),
            "Model recommendations": self._models(view),
            "Pattern alerts": self._alerts(view),
            "Pending proposals": self._pending(view),
            "Recent actions": _actions(view),
        }
        blocks = []
        for title, found in sections.items():
            if lines := list(islice(found, _LINES)):
                blocks.append(f"## {title}\n\n" + "\n".join(f"- {line}" for line in lines))
        return "\n\n".join(["# Insights", *blocks]) + "\n" if blocks else ""

    def _failures(self, view: View) -> Iterator[str]:
        for lesson in lesson_rows.most_frequent_first(view):
            if lesson.frequency < self._recurring_from:
                return
            fix = (
                f"Fix: {inline(lesson_rows.fixes_of(view, lesson)[0].text)}"
                if lesson.successes
                else "No fix is known."
            )
            yield f"{inline(lesson.error, 160)} ({lesson.frequency:,} times). {fix}"

    def _models(self, view: View) -> Iterator[str]:
        yield from (inline(rule.text) for rule in self._rules.in_force(view) if rule.kind != BAN)
        judged = [
            each
            for each in analytics.ranked(session_rows.completed(view, _SESSIONS))
            if each.outcomes
        ]
        for each in judged if len(judged) > 1 else ():
            figures = [
                f"compliance {each.compliance:.0f}" * each.HasField("compliance"),
                f"tests pass in {each.pass_rate:.0%}" * each.HasField("pass_rate"),
                f"{each.outcomes} judged sessions",
            ]
            known = ", ".join(filter(None, figures))
            yield f"{inline(each.model)} scores {each.score:.0f}: {known}."

    def _alerts(self, view: View) -> Iterator[str]:
        for rule in self._rules.in_force(view):
            if rule.kind == BAN:
                yield f"{inline(rule.model)}: {inline(rule.text)}"

    def _pending(self, view: View) -> Iterator[str]:
        """The best of each kind, so that one kind cannot fill the section."""
        waiting = [
            row
            for row in proposal_rows.ranked(view, proposal_rows.PENDING)
            if self._queue.is_open(view, row)
        ]
        best = {row.kind: row for row in reversed(waiting)}
        shown = sorted(
            best.values(),
            key=lambda row: (row.kind not in kinds.DETECTED, -row.confidence, row.seq),
        )
        for row in shown[: _LINES - 1]:
            yield f"{inline(row.summary)} ({row.confidence / proposal_rows.CERTAIN:.0%} sure)"
        if waiting:
            yield f"{len(waiting)} in all. Decide with `hypnoctl review`."


def _actions(view: View) -> Iterator[str]:
    for _, _, summary, status, agent, at in proposal_rows.latest_decisions(view, _LINES):
        day = datetime.fromtimestamp(at // SECOND, UTC).date()
        yield f"{day}, {status} by {inline(agent, 40)}: {inline(summary)}"

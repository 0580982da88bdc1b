"""Reads what the dashboard shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import Any

import hypnod
from hypnoctl.terminal import one_line

# Each keeps the file quick to open. The page says what it leaves out.
_MEMORIES, _RELATIONS, _NODES, _ROWS, _CYCLES = 200_000, 50_000, 40, 20, 400


def collect(h: hypnod.Client, on_progress: Callable[[float], None]) -> dict[str, Any]:
    status, reflection = h.status(), h.lessons.reflect(_ROWS)
    memories = []
    for each in islice(h.memories.list(), _MEMORIES):
        day, text = each.at.date().isoformat(), one_line(each.text)
        memories.append([each.id, each.kind, each.state, day, text, each.tags, int(each.cherished)])
        if len(memories) % 1000 == 0:
            on_progress(len(memories) / min(status.total, _MEMORIES))
    return {
        "namespace": status.namespace,
        "made": f"{status.now.astimezone():%Y-%m-%d %H:%M}",
        "degraded": status.degraded,
        "totals": {
            "memories": status.total,
            "cherished": status.cherished,
            "lessons": status.records.get("lessons", 0),
            "entities": status.records.get("entities", 0),
            "sessions": status.records.get("sessions", 0),
            "to review": status.proposals,
        },
        "kinds": status.kinds,
        "states": status.states,
        "memories": memories,
        "cycles": [
            [each.started_at.date().isoformat(), each.outcome, each.counts]
            for each in islice(h.admin.sleep_reports(), _CYCLES)
        ],
        "graph": _graph(h),
        "failures": [
            [one_line(each.lesson.error), each.frequency, _best_fix(each.lesson)]
            for each in reflection.recurring
        ],
        "models": [
            [each.model, each.sessions, each.score, each.compliance, each.pass_rate]
            for each in h.analytics.models()[:_ROWS]
        ],
        "proposals": [
            [
                each.id,
                each.kind,
                each.confidence,
                one_line(each.summary),
                [one_line(its.text) for its in each.evidence[:2]],
            ]
            for each in islice(h.proposals.list(), _ROWS)
        ],
    }


def _best_fix(lesson: hypnod.Lesson) -> str:
    return next((one_line(fix.text) for fix in lesson.fixes if fix.successes), "")


def _graph(h: hypnod.Client) -> dict[str, Any]:
    """The best connected entities. Derived concepts are shown only if nothing was stated."""
    relations = list(islice(h.graph.relations(), _RELATIONS))
    relations = [each for each in relations if not each.derived] or relations
    degrees = Counter(
        end
        for each in relations
        for end in ((each.source_id, each.source), (each.target_id, each.target))
    )
    nodes = degrees.most_common(_NODES)
    place = {id: number for number, ((id, _), _) in enumerate(nodes)}
    return {
        "nodes": [[name, degree] for (_, name), degree in nodes],
        "edges": [
            [place[each.source_id], place[each.target_id], each.type]
            for each in relations
            if each.source_id in place and each.target_id in place
        ][: 10 * _NODES],
        "isPart": len(degrees) > _NODES,
    }

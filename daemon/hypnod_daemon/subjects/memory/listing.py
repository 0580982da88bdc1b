"""Lists and counts memories."""

from __future__ import annotations

from collections.abc import Container, Iterator
from pathlib import Path

from hypnod._contract.json_text import to_json
from hypnod._contract.kinds import State
from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.search.languages import LANGUAGES
from hypnod_daemon.engine.store import active_days, backup
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.decay import Decay
from hypnod_daemon.subjects.memory.filters import Filter
from hypnod_daemon.subjects.memory.rows import MemoryRow

START = (FOREVER, FOREVER)
_LANGUAGE_SAMPLE, _UNREAD_SHARE = 500, 0.1


def latest_first(
    view: View, wanted: Filter, before: tuple[int, int] = START, *, hidden: bool = False
) -> Iterator[MemoryRow]:
    """`before` is the `at` and document of the last row seen."""
    at, document = min(before, (wanted.until, 0))
    # What SQLite can check is left to it, since a rare value means passing over most rows.
    narrowed = "".join(f"AND v.{column} = :{column} " for column in wanted.exactly)
    if wanted.kinds:
        narrowed += "AND m.kind IN (SELECT value FROM json_each(:kinds)) "
    found = rows.versions(
        view,
        "v.namespace = :namespace AND v.at <= :at AND m.confirmed_at >= :since "
        f"AND (v.at, v.document) < (:at, :document) AND v.until IS NULL {narrowed}"
        f"AND {rows.VISIBLE} != :hidden ORDER BY v.at DESC, v.document DESC",
        since=wanted.since,
        at=at,
        document=document,
        hidden=hidden,
        kinds=to_json(sorted(wanted.kinds)),
        **wanted.exactly,
    )
    return filter(wanted.passes, found)


def cherished(view: View) -> Iterator[MemoryRow]:
    return rows.current(view, f"m.cherished AND {rows.VISIBLE} ORDER BY m.seq")


def strongest(view: View, decay: Decay, kind: str, limit: int) -> Iterator[MemoryRow]:
    return rows.current(
        view,
        f"m.kind = :kind AND {rows.VISIBLE} ORDER BY {decay.relevance_sql} DESC, m.uses DESC, "
        "m.seq DESC LIMIT :limit",
        kind=kind,
        limit=limit,
        today=active_days.today(view),
    )


def count(view: View, status: GetStatusResponse, dormant_before: int, *, asleep: bool) -> None:
    status.active_days = active_days.today(view)
    status.states.update(dict.fromkeys(State, 0))
    groups = view.scan(
        f"SELECT kind, cherished, NOT {rows.VISIBLE}, composted_day IS NOT NULL, "
        "used_at > :before, count(*) FROM memories m WHERE namespace = :namespace "
        "GROUP BY 1, 2, 3, 4, 5",
        before=dormant_before,
    )
    for kind, is_cherished, hidden, composted, active, number in groups:
        resting = State.DREAMING if asleep else State.DORMANT
        state = State.COMPOSTING if hidden or composted else State.ACTIVE if active else resting
        status.states[state] += number
        status.kinds[kind] += number
        status.total += number
        status.hidden += number * hidden
        status.cherished += number * is_cherished


def suggest_a_model(view: View, readable: Container[str]) -> list[str]:
    """Advice, if the model cannot read many of the namespace's latest memories."""
    latest = view.column(
        "SELECT language FROM memories m CROSS JOIN memory_versions USING (document) "
        "WHERE m.namespace = :namespace ORDER BY seq DESC LIMIT :n",
        n=_LANGUAGE_SAMPLE,
    )
    unread = sum(LANGUAGES[each] not in readable for each in latest)
    if unread <= _UNREAD_SHARE * len(latest):
        return []
    return [
        f"The model cannot read {unread} of the latest {len(latest)} memories, which only keywords "
        'find. Set model.name = "multilingual" in config.toml, and restart the daemon.'
    ]


def backups_holding(folder: Path, id: str) -> list[str]:
    return backup.holding(folder, "SELECT 1 FROM memories WHERE id = :id", id=id)

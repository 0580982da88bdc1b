"""The SQL of detections and scores, and the profiles that they roll up into."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from hypnod.v1 import style_pb2 as pb
from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.style.patterns import Patterns
from hypnod_daemon.subjects.style.scanning import Hit
from hypnod_daemon.subjects.style.settings import StyleSettings

_RECENT = "namespace = :namespace AND at > :now - :kept"
_PATTERNS_SHOWN = 20


class Sighting(NamedTuple):
    """One pattern in one session."""

    model: str
    pattern: str
    session: str
    hits: int


class Records:
    """Stores detections and scores, and sums them up for each model."""

    def __init__(self, patterns: Patterns, settings: StyleSettings) -> None:
        self._patterns = patterns
        self._most = settings.max_records
        self._kept = int(settings.detection_days * DAY)

    def add_detections(
        self, tx: Transaction, hits: Iterable[Hit], model: str, session: str
    ) -> None:
        for pattern, count in Counter(hit.pattern.id for hit in hits).items():
            tx.emit("style.detected", pattern, parent=session)
            self._add(tx, "detections", pattern=pattern, hits=count, model=model, session=session)

    def add_score(self, tx: Transaction, **columns: Any) -> None:
        tx.emit("style.scored", columns["text_hash"], parent=columns["session"])
        self._add(tx, "style_scores", **columns)

    def _add(self, tx: Transaction, table: str, **columns: Any) -> None:
        tx.insert(table, agent=tx.agent, at=tx.now, **columns)
        tallies.drop_surplus(tx, table, self._most, first="at")

    def sightings(self, view: View) -> list[Sighting]:
        """The recent detections of active patterns, summed by model, pattern and session."""
        active = self._patterns.active(view)
        sql = (
            f"SELECT model, pattern, session, sum(hits) FROM detections WHERE {_RECENT} GROUP "
            "BY 1, 2, 3"
        )
        return [Sighting(*row) for row in view.rows(sql, kept=self._kept) if row[1] in active]

    def profiles(self, view: View) -> list[pb.StyleProfile]:
        """Each model's style profile, the one with most hits first."""
        profiles: dict[str, pb.StyleProfile] = {}
        hits: Counter[tuple[str, str]] = Counter()
        sessions: Counter[tuple[str, str]] = Counter()
        for each in self.sightings(view):
            hits[each.model, each.pattern] += each.hits
            sessions[each.model, each.pattern] += bool(each.session)
        known = self._patterns.every(view)
        for (model, id), count in hits.most_common():
            profile = profiles.setdefault(model, pb.StyleProfile(model=model))
            profile.hits += count
            if len(profile.patterns) < _PATTERNS_SHOWN:
                profile.patterns.add(
                    pattern=self._patterns.message(known[id]),
                    hits=count,
                    sessions=sessions[model, id],
                )
        for model, count, mean, pass_rate in view.rows(
            "SELECT model, count(*), avg(total), avg(verdict = 'pass') FROM style_scores "
            "WHERE namespace = :namespace GROUP BY 1"
        ):
            profile = profiles.setdefault(model, pb.StyleProfile(model=model))
            profile.scores, profile.mean_score, profile.pass_rate = count, mean, pass_rate
        return sorted(profiles.values(), key=lambda profile: (-profile.hits, profile.model))

    def prune(self, tx: Transaction) -> int:
        """Remove some of a namespace's old detections, and return how many."""
        return tx.execute(
            "DELETE FROM detections WHERE seq IN (SELECT seq FROM detections "
            "WHERE namespace = :namespace AND at <= :now - :kept LIMIT 200)",
            kept=self._kept,
        )

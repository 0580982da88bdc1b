"""The bans and recommendations that are in force."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from hypnod.v1 import evolution_pb2 as pb
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.sessions import Session
from hypnod_daemon.subjects.style import Patterns

BAN, RECOMMENDATION = "ban", "recommendation"

# A domain has one recommendation, while a pattern may be banned for any number of models.
_DISPLACED = (
    "namespace = :namespace AND kind = :kind AND topic = :topic AND (model = :model OR kind "
    "!= 'ban')"
)
_BANS_IN_A_BRIEFING = 20


class Rule(NamedTuple):
    """A ban or a recommendation, as it is stored."""

    kind: str
    topic: str
    model: str
    since: int


def enact(tx: Transaction, kind: str, topic: str, model: str) -> Any:
    """Return the snapshot that `revert` needs."""
    rule = Rule(kind, topic, model, tx.now)
    sql = f"DELETE FROM rules WHERE {_DISPLACED} RETURNING kind, topic, model, since"
    before = tx.rows(sql, **rule._asdict())
    tx.insert("rules", **rule._asdict())
    return {"rule": rule, "before": before}


def revert(tx: Transaction, snapshot: Any) -> bool:
    rule = Rule(*snapshot["rule"])
    if not tx.execute(f"DELETE FROM rules WHERE {_DISPLACED} AND model = :model", **rule._asdict()):
        return False
    for earlier in snapshot["before"]:
        tx.insert("rules", **Rule(*earlier)._asdict())
    return True


def is_in_force(view: View, snapshot: Any) -> bool:
    sql = f"SELECT 1 FROM rules WHERE {_DISPLACED} AND model = :model"
    return bool(view.value(sql, **Rule(*snapshot["rule"])._asdict()))


class Rules:
    """Reads the rules in force, and words them for a session's briefing."""

    def __init__(self, patterns: Patterns) -> None:
        self._patterns = patterns

    def in_force(self, view: View) -> list[pb.Rule]:
        """The rules that apply now. A ban lapses when its pattern is no longer active."""
        patterns = self._patterns.active(view)
        sql = (
            "SELECT kind, topic, model, since FROM rules WHERE namespace = :namespace ORDER "
            "BY 1, 3, 2"
        )
        return [
            pb.Rule(
                kind=kind,
                topic=topic,
                model=model,
                since=stamp(since),
                text=patterns[topic].advice if kind == BAN else f"Use {model} for {topic} tasks.",
            )
            for kind, topic, model, since in view.rows(sql)
            if kind != BAN or topic in patterns
        ]

    def briefing(self, view: View, session: Session) -> Iterator[str]:
        bans = [
            rule for rule in self.in_force(view) if (rule.kind, rule.model) == (BAN, session.model)
        ]
        return (rule.text for rule in bans[:_BANS_IN_A_BRIEFING])

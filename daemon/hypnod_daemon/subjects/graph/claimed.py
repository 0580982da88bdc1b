"""The SQL of claims, and the relations and entities that exist only because of them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from hypnod_daemon.engine.store.transaction import DAEMON, Transaction, View, only
from hypnod_daemon.subjects.graph import entities, merging, names, relations, timeline
from hypnod_daemon.subjects.graph.entities import Entity, Named
from hypnod_daemon.subjects.graph.relations import Relation
from hypnod_daemon.subjects.graph.settings import GraphSettings
from hypnod_daemon.subjects.graph.timeline import Statement

_MOST_CLAIMED = 6
_UNNAMED_SPEAKER = "user"
_OF_EDGE = "source = :source AND target = :target AND type = :type"


class Edge(NamedTuple):
    """A relation apart from its times, between its ends as they were named."""

    source: int
    type: str
    target: int


class Claim(NamedTuple):
    """One owner's word that a relation held for some time."""

    seq: int
    namespace: str
    owner: str
    key: str
    source: int
    type: str
    target: int
    valid_from: int
    valid_until: int

    @property
    def edge(self) -> Edge:
        return Edge(self.source, self.type, self.target)


def select(view: View, condition: str, /, **values: Any) -> list[Claim]:
    return list(map(Claim._make, view.scan(f"SELECT * FROM claims WHERE {condition}", **values)))


def key_of(owner: str, *words: str) -> str:
    """A hash, since it outlasts the names when a caller deletes them."""
    text = "\0".join([owner, *map(names.fold, words)])
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def is_dismissed(view: View, *keys: str) -> bool:
    sql = "SELECT 1 FROM dismissed_claims WHERE namespace = :namespace AND key = :key"
    return any(view.value(sql, key=key) for key in keys)


def is_hub(view: View, entity: int) -> bool:
    """Whether so much may be claimed of it, as of a speaker, that naming it narrows nothing."""
    sql = (
        "SELECT count(*) FROM (SELECT 1 FROM relations "
        "WHERE (source = :entity OR target = :entity) AND claimed LIMIT :most + 1)"
    )
    count = view.value(sql, entity=entity, most=_MOST_CLAIMED)
    return count > _MOST_CLAIMED or names.fold(entities.at(view, entity).name) == _UNNAMED_SPEAKER


def joins(view: View, one: int, other: int) -> bool:
    """Whether a claim relates two entities, either way."""
    either = "source = :a AND target = :b OR source = :b AND target = :a"
    return bool(select(view, f"{either} LIMIT 1", a=one, b=other))


def dismiss_edge(tx: Transaction, edge: Edge) -> None:
    """Drop the claims to a relation that a caller deletes, and keep their owners from it."""
    for claim in select(tx, _OF_EDGE, **edge._asdict()):
        _dismiss(tx, claim, [claim.key])


def dismiss_entity(tx: Transaction, entity: Entity) -> None:
    """Drop the claims about an entity that a caller deletes, and keep their owners from it."""
    called = entities.names_of(tx, entity.seq)
    for member in entities.family_of(tx, entity):
        for claim in select(tx, "source = :seq OR target = :seq", seq=member.seq):
            _dismiss(tx, claim, [key_of(claim.owner, name) for name in called])


def _dismiss(tx: Transaction, claim: Claim, keys: list[str]) -> None:
    tx.delete("claims", claim.seq)
    for key in keys:
        sql = "INSERT OR IGNORE INTO dismissed_claims (namespace, key) VALUES (:namespace, :key)"
        tx.execute(sql, key=key)


def show(tx: Transaction, edge: Edge, settings: GraphSettings) -> list[Relation] | None:
    """Make an edge's relations agree with its claims. Return them, or None if nothing changed.

    Claims that overlap are one relation. If a caller has stated it, only their word shows.
    """
    source, target = entities.named_by(tx, edge.source), entities.named_by(tx, edge.target)
    stored = _stored(tx, source, edge.type, target)
    claims = select(tx, f"{_OF_EDGE} ORDER BY valid_from", **edge._asdict())
    wanted = []
    for start, until, count in _joined(claims) if all(each.claimed for each in stored) else ():
        weight = min(round(settings.first_weight + (count - 1) * settings.repeat_weight, 9), 1)
        said = Statement(source, edge.type, target, start, until, weight=weight)
        span = timeline.first_span(tx, said, settings)
        wanted.append(span._replace(evidence=count, claimed=True, agent=DAEMON))
    shown = [each for each in stored if each.claimed]
    if [each._replace(seq=0) for each in shown] == wanted:
        return None
    for span in shown:
        tx.delete("relations", span.seq)
    return [timeline.add(tx, span) for span in wanted]


def give_way(tx: Transaction, source: Named, type: str, target: Named) -> None:
    """Remove a claimed relation, since a caller is about to state it."""
    for span in _stored(tx, source, type, target):
        if span.claimed:
            tx.delete("relations", span.seq)


def _stored(view: View, source: Named, type: str, target: Named) -> list[Relation]:
    spans = relations.between(view, source.entity.seq, type, target.entity.seq)
    return [span for span in spans if span.stated_ends == (source.owner, target.owner)]


def _joined(earliest_first: list[Claim]) -> list[tuple[int, int, int]]:
    """The start, end and number of claims of each unbroken span."""
    spans: list[tuple[int, int, int]] = []
    for claim in earliest_first:
        if spans and claim.valid_from <= spans[-1][1]:
            start, until, count = spans.pop()
            spans.append((start, max(until, claim.valid_until), count + 1))
        else:
            spans.append((claim.valid_from, claim.valid_until, 1))
    return spans


def release(tx: Transaction, ends: Iterable[int]) -> None:
    """Delete, without a trace, those of some entities that claims made and no longer name."""
    unclaimed = (
        "seq = :seq AND claimed AND NOT EXISTS "
        "(SELECT 1 FROM claims WHERE source = :seq OR target = :seq)"
    )
    for seq in sorted(set(ends)):
        if not (entity := only(entities.select(tx, unclaimed, seq=seq))):
            continue
        # What it was merged with may have reasons of its own to stay.
        for absorbed in entities.absorbed_by(tx, seq):
            merging.split(tx, absorbed)
        if entity.merged_into:
            merging.split(tx, entities.at(tx, seq))
        if not relations.touching(tx, seq):
            tx.emit("entity.deleted", entity.id)
            entities.wipe(tx, entities.at(tx, seq))

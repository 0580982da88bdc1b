"""The nodes and edges that other subjects derive, for dreams to work on."""

from __future__ import annotations

import zlib
from enum import StrEnum
from typing import NamedTuple

from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.transaction import Transaction, View, only
from hypnod_daemon.subjects.graph import entities, names, relations, writing
from hypnod_daemon.subjects.graph.entities import Named
from hypnod_daemon.subjects.graph.settings import GraphSettings
from hypnod_daemon.subjects.graph.timeline import Statement
from hypnod_daemon.subjects.graph.writing import Writing

# So that any name fits in a request's 512 bytes.
_NAME_CHARACTERS = 120
# The weight of an edge that only says "belongs to". No dream spreads along it.
LIGHT = 0.2


class ConceptType(StrEnum):
    PATTERN = "pattern"
    TECHNIQUE = "technique"
    DOMAIN = "domain"
    OUTCOME = "outcome"
    ERROR = "error"


class Link(StrEnum):
    SIMILAR = "similar_to"
    CAUSES = "leads_to"
    FIXES = "fixes"
    OCCURS_WITH = "occurs_with"
    PRECEDES = "followed_by"


class Concept(NamedTuple):
    sort: ConceptType
    text: str

    @classmethod
    def outcome(cls, domain: str, *, succeeded: bool) -> Concept:
        return cls(ConceptType.OUTCOME, f"{'success' if succeeded else 'failure'} at {domain}")

    @property
    def name(self) -> str:
        return short_name(self.text)


def short_name(text: str) -> str:
    words = text[:_NAME_CHARACTERS].split()
    name = " ".join("".join(filter(str.isprintable, word)) for word in words)
    if len(text) <= _NAME_CHARACTERS:
        return name
    # Texts that start alike must not become one node.
    return f"{name[: _NAME_CHARACTERS - 10]}… {zlib.crc32(text.encode()):08x}"


class Concepts:
    def __init__(self, writer: Writing, settings: GraphSettings) -> None:
        self._writer = writer
        self._settings = settings

    def link(
        self, tx: Transaction, one: Concept, link: Link, other: Concept, weight: float | None = None
    ) -> None:
        """Add an edge, or strengthen it. A full graph takes no more, but refuses nothing."""
        source, target = self.node(tx, one), self.node(tx, other)
        if source and target and source.entity.seq != target.entity.seq:
            said = Statement(source, link.value, target, tx.now, weight=weight, derived=True)
            if self._writer.state(tx, said).evidence == 1:
                for end in (source, target):
                    self._keep_strongest(tx, end.entity.seq)

    def forget(self, tx: Transaction, concept: Concept) -> None:
        """Remove a concept, and those that were tied to nothing else."""
        if (named := _find(tx, concept)) and (entity := named.entity).derived:
            others = {edge.other_than(entity.seq) for edge in relations.touching(tx, entity.seq)}
            writing.delete_entity(tx, entity)
            for other in (entities.at(tx, seq) for seq in others - {entity.seq}):
                if other.derived and not relations.touching(tx, other.seq):
                    writing.delete_entity(tx, other)

    def retract(self, tx: Transaction, one: Concept, link: Link, other: Concept) -> None:
        """Remove an edge, and the first concept with it if that was its last."""
        if source := _find(tx, one):
            if target := _find(tx, other):
                writing.unrelate(tx, source.entity, link.value, target.entity)
            if not relations.touching(tx, source.entity.seq):
                self.forget(tx, one)

    def node(self, tx: Transaction, concept: Concept) -> Named | None:
        if named := _find(tx, concept):
            return named
        if not concept.name or tallies.count(tx, "entities") >= self._settings.max_entities:
            return None
        created = entities.create(tx, concept.name, concept.sort.value, derived=True)
        return Named(entities.update(tx, created), created.seq)

    def _keep_strongest(self, tx: Transaction, entity: int) -> None:
        weakest = relations.select(
            tx,
            "(source = :entity OR target = :entity) AND derived "
            "ORDER BY weight DESC, seq DESC LIMIT -1 OFFSET :kept",
            entity=entity,
            kept=self._settings.derived_edges,
        )
        for edge in list(weakest):
            writing.remove_relation(tx, edge)


def _find(view: View, concept: Concept) -> Named | None:
    alike = [each for each in entities.called(view, concept.name) if not each.entity.claimed]
    return only(each for each in alike if names.fold(each.entity.type) == concept.sort)

"""The graph as records, and as statements that other tools' files turn into."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hypnod._contract.redaction import Redactor
from hypnod.v1 import graph_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.export import fields as f
from hypnod_daemon.engine.export.records import (
    Position,
    Record,
    Records,
    Reference,
    Statements,
    TableRecords,
)
from hypnod_daemon.engine.search import terms
from hypnod_daemon.engine.search.corpora import Corpus
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.graph import claimed, entities, merging, writing
from hypnod_daemon.subjects.graph.concepts import Concept, Concepts, ConceptType, short_name
from hypnod_daemon.subjects.graph.entities import Named
from hypnod_daemon.subjects.graph.settings import GraphSettings
from hypnod_daemon.subjects.graph.timeline import Statement
from hypnod_daemon.subjects.graph.writing import Writing

_AN_ENTITY = Reference("entities")
_WEIGHT = f.number(1e-9, 1)


class _Entities(TableRecords):
    """Exports and imports entities with their aliases."""

    def export(self, view: View, after: Position) -> Iterator[tuple[Position, Record]]:
        sql = (
            "SELECT name FROM entity_names WHERE entity = :root AND owner = :seq "
            "ORDER BY seq LIMIT -1 OFFSET 1"
        )
        for seq, record in super().export(view, after):
            root = entities.root_of(view, entities.at(view, int(seq)))
            yield seq, record | {"aliases": view.column(sql, root=root.seq, seq=seq)}

    def prepare(self, record: Any, redactor: Redactor) -> Record:
        aliases = record.pop("aliases", None) or []
        return super().prepare(record, redactor) | {
            "aliases": [f.ID.load(each, redactor) for each in aliases]
        }

    def add(self, tx: Transaction, row: Record) -> None:
        columns = {name: value for name, value in row.items() if name != "aliases"}
        entity = entities.at(tx, tx.insert("entities", lent="", **columns))
        for name in (entity.name, *row["aliases"]):
            entities.add_name(tx, entity, name)
        entities.update(tx, entity)


class _Merges(TableRecords):
    """Exports and imports the merges of one entity into another."""

    def exists(self, view: View, row: Record) -> bool:
        entity = entities.by_id(view, row["id"])
        return bool(entity and entity.merged_into)

    def add(self, tx: Transaction, row: Record) -> None:
        drop, keep = (
            entities.at(tx, _AN_ENTITY.require(tx, row[name])) for name in ("id", "merged_into")
        )
        merging.attach(tx, drop, keep, row["lent"])


def _place(tx: Transaction, row: Record) -> Record:
    """Clear the way for an imported relation, and give its ends as they are after merges."""
    source, target = (entities.named_by(tx, row[end]) for end in ("stated_source", "stated_target"))
    claimed.give_way(tx, source, row["type"], target)
    return {"source": source.entity.seq, "target": target.entity.seq}


class _Relations(TableRecords):
    """Exports and imports relations."""

    def exists(self, view: View, row: Record) -> bool:
        source, target = (
            entities.by_id(view, row[f"stated_{end}"]) for end in ("source", "target")
        )
        if not source or not target:
            return False
        sql = (
            "SELECT 1 FROM relations WHERE source = :source AND target = :target AND valid_until = "
            ":valid_until AND (+type, +valid_from, stated_source, stated_target) = "
            "(:type, :valid_from, :a, :b) AND NOT claimed"
        )
        ends = {
            "source": entities.root_of(view, source).seq,
            "target": entities.root_of(view, target).seq,
        }
        return bool(view.value(sql, a=source.seq, b=target.seq, **row, **ends))


STORED = (
    _Entities(
        name="entity",
        table="entities",
        tables=("entity_names",),
        key=("id",),
        fields={
            "id": f.ID,
            "name": f.ID,
            "type": f.NAME,
            "description": f.TEXT,
            "properties": f.METADATA,
            **dict.fromkeys(("derived", "mentioned", "claimed"), f.FLAG),
            "changed": f.REVISION,
            "linked_day": f.DAYS_AGO,
            "agent": f.NAME,
            "created_at": f.TIME,
        },
    ),
    _Merges(
        name="entity_merge",
        table="entities",
        key=("id",),
        where="merged_into IS NOT NULL",
        references={"merged_into": _AN_ENTITY},
        fields={
            "id": f.ID,
            "merged_into": f.ID,
            "lent": f.structure(
                lambda v: type(v) is list and list(map(type, v)) == [list, list],
                "two lists",
                "[[],[]]",
            ),
        },
    ),
    _Relations(
        name="relation",
        table="relations",
        key=(),
        where="NOT claimed",  # The others follow from the claims.
        references=dict.fromkeys(("stated_source", "stated_target"), _AN_ENTITY),
        fields={
            **dict.fromkeys(("stated_source", "type", "stated_target"), f.ID),
            "weight": _WEIGHT,
            "evidence": f.COUNT.otherwise(1),
            "valid_from": f.TIME.required,
            "valid_until": f.END,
            "own_until": f.whole(-FOREVER, FOREVER, None),
            "repeats": f.structure(
                lambda v: type(v) is list and all(type(t) is int for t in v),
                "a list of times",
                "[]",
            ),
            **dict.fromkeys(("exclusive", "derived"), f.FLAG),
            "agent": f.NAME,
        },
        complete=_place,
    ),
    TableRecords(
        name="dream",
        table="dreams",
        key=("at", "activated"),
        fields={
            "at": f.TIME.required,
            "outcome": f.choice(("completed", "interrupted", "failed")),
            **dict.fromkeys(("activated", "omitted", "associations", "proposed"), f.COUNT),
        },
    ),
)
CORPUS = Corpus(
    entities.CORPUS,
    "entities",
    keywords=lambda view, document: terms.pack(entities.searchable_text(view, document) or ""),
    text=entities.searchable_text,
)


class _Claims(TableRecords):
    """Exports and imports claims, but for those that a caller has dismissed here."""

    def exists(self, view: View, row: Record) -> bool:
        ends = (entities.by_id(view, row[end]) for end in ("source", "target"))
        of_ends = (claimed.key_of(row["owner"], end.name) for end in ends if end)
        return claimed.is_dismissed(view, row["key"], *of_ends) or super().exists(view, row)


def claims(
    settings: GraphSettings, listeners: Sequence[Callable[[Transaction, str], None]]
) -> tuple[Records, ...]:
    """The records of claims, which bring the claimed relations back."""

    def show(tx: Transaction, seq: int) -> None:
        (claim,) = claimed.select(tx, "seq = :seq", seq=seq)
        claimed.show(tx, claim.edge, settings)
        for tell in listeners:
            tell(tx, claim.owner)

    return (
        TableRecords(
            name="dismissed_claim", table="dismissed_claims", key=("key",), fields={"key": f.ID}
        ),
        _Claims(
            name="claim",
            table="claims",
            # Not the column `key`, which changes in a copy whose owners get new ids.
            key=("owner", "source", "type", "target", "valid_from"),
            references=dict.fromkeys(("source", "target"), _AN_ENTITY),
            fields={
                **dict.fromkeys(("owner", "key", "source", "type", "target"), f.ID),
                "valid_from": f.TIME.required,
                "valid_until": f.END,
            },
            finish=show,
        ),
    )


def statements(writer: Writing, concepts: Concepts) -> tuple[Records, ...]:
    """The records that add entities and relations by name, joining those that exist."""

    def entity(tx: Transaction, name: str, type: str, is_concept: bool, **more: Any) -> Named:
        if (
            is_concept
            and type in set(ConceptType)
            and (named := concepts.node(tx, Concept(ConceptType(type), name)))
        ):
            return named
        new = writing.checked_entity(pb.NewEntity(name=short_name(name), type=type, **more))
        added = writer.add_entity(tx, new)
        return Named(added, added.seq)

    def state_entity(tx: Transaction, row: Record) -> None:
        described = {"description": row["description"], "properties_json": row["properties"]}
        found, _ = entity(tx, row["name"], row["type"], row["concept"], **described)
        if found.derived:
            entities.update(tx, found, description=row["description"], properties=row["properties"])

    def state_relation(tx: Transaction, row: Record) -> None:
        source, target = (
            entity(tx, row[end], row[f"{end}_type"], row["concept"]) for end in ("from", "to")
        )
        span = writer.state(
            tx, Statement(source, row["type"], target, row["at"], weight=row["weight"])
        )
        tx.update("relations", span.seq, evidence=span.evidence + max(row["evidence"] - 1, 0))

    return (
        Statements(
            name="entity_statement",
            fields={
                "name": f.TEXT.required,
                "type": f.NAME,
                "description": f.TEXT,
                "properties": f.METADATA,
                "concept": f.FLAG,
            },
            apply=state_entity,
        ),
        Statements(
            name="relation_statement",
            fields={
                **dict.fromkeys(("from", "to"), f.TEXT.required),
                **dict.fromkeys(("from_type", "to_type"), f.NAME),
                "type": f.ID,
                "at": f.TIME,
                "weight": _WEIGHT.optional,
                "evidence": f.COUNT,
                "concept": f.FLAG,
            },
            apply=state_relation,
        ),
    )

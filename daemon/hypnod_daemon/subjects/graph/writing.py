"""What callers add to the graph and take from it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument, NotFound
from hypnod._contract.json_text import to_json
from hypnod.v1 import graph_pb2 as pb
from hypnod_daemon.engine.ids import is_id
from hypnod_daemon.engine.rpc.messages import optional, time_of
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store import erasures, tallies
from hypnod_daemon.engine.store.transaction import Transaction, only
from hypnod_daemon.subjects.graph import claimed, entities, names, relations, timeline
from hypnod_daemon.subjects.graph.entities import Entity, Named
from hypnod_daemon.subjects.graph.relations import Relation
from hypnod_daemon.subjects.graph.settings import GraphSettings
from hypnod_daemon.subjects.graph.timeline import Statement

_MOST_ALIASES = 100


def checked_entity(given: pb.NewEntity) -> pb.NewEntity:
    return pb.NewEntity(
        name=_name("name", given.name),
        type=_type(given.type),
        description=given.description,
        properties_json=given.properties_json,
        aliases=[_name("An alias", alias) for alias in given.aliases],
    )


def checked_relation(given: pb.NewRelation) -> pb.NewRelation:
    if not 0 < optional(given, "weight", 1) <= 1:
        raise InvalidArgument("weight must be above 0 and at most 1.", "BAD_VALUE")
    new = pb.NewRelation()
    new.CopyFrom(given)
    new.source = _name("source", given.source)
    new.type = _name("type", given.type)
    new.target = _name("target", given.target)
    new.source_type = _type(given.source_type)
    new.target_type = _type(given.target_type)
    return new


def _type(given: str) -> str:
    return given.strip() and _name("type", given)


def _name(what: str, given: str) -> str:
    if not (name := names.tidy(given)):
        raise InvalidArgument(f"{what} is empty.", "MISSING_FIELD")
    return name


class Writing:
    """Adds callers' entities and relations to the graph."""

    def __init__(self, settings: GraphSettings) -> None:
        self._settings = settings

    def add_entity(self, tx: Transaction, new: pb.NewEntity) -> Entity:
        named = _find_and_own(tx, new.name, new.type)
        if named and (new.type or not named.entity.derived):
            entity = named.entity
        else:
            entity = self._create(tx, new.name, new.type)
        if entity.derived:
            entity = _adopt(tx, entity)
        wanted = {
            "type": entity.type or new.type,
            "description": new.description or entity.description,
            "properties": _merged(entity.properties, new.properties_json),
        }
        changes: dict[str, Any] = {k: v for k, v in wanted.items() if v != getattr(entity, k)}
        has_new_names = _add_aliases(tx, entity, new.aliases)
        if entity.document is None:
            return entities.update(tx, entity, **changes)
        if changes or has_new_names:
            return entities.update(
                tx, entity, changed=tx.emit("entity.updated", entity.id), **changes
            )
        return entity

    def relate(self, tx: Transaction, new: pb.NewRelation) -> Relation:
        start, until = time_of(new, "valid_from"), time_of(new, "valid_until")
        source = self._end(tx, new.source, new.source_type)
        target = self._end(tx, new.target, new.target_type)
        if start is None:
            start = self._implied_start(tx, source, new.type, target, until)
        if until is not None and until <= start:
            raise InvalidArgument(
                "valid_until must be after valid_from, which is now unless it is given.",
                "BAD_VALUE",
            )
        weight = optional(new, "weight")
        span = self.state(
            tx, Statement(source, new.type, target, start, until, new.exclusive, weight)
        )
        if span.evidence == 1:
            most = self._settings.max_relations
            tallies.require_within(tx, "relations", most, "graph.max_relations")
        return span

    def state(self, tx: Transaction, said: Statement) -> Relation:
        source, target = said.source.entity, said.target.entity
        tx.emit("relation.stated", source.id, parent=target.id)
        entities.note_linked(tx, source.seq, target.seq)
        claimed.give_way(tx, said.source, said.type, said.target)
        return timeline.record(tx, said, self._settings)

    def _implied_start(
        self, tx: Transaction, source: Named, type: str, target: Named, until: int | None
    ) -> int:
        """Now; but an end in the past is about the span that held then."""
        if until is not None and until <= tx.now:
            for span in relations.between(
                tx, source.entity.seq, type, target.entity.seq, until - 1
            ):
                if span.valid_from < until:
                    return span.valid_from
        return tx.now

    def _end(self, tx: Transaction, reference: str, type: str) -> Named:
        named = _find_and_own(tx, reference, type)
        if named is None and is_id(reference):
            raise NotFound(
                f"There is no {type or 'entity'} with the id {reference}. To use that as a name, "
                "add the entity first.",
                "NO_ENTITY",
            )
        if named is None:
            entity = entities.update(tx, self._create(tx, reference, type))
            return Named(entity, entity.seq)
        if type and not named.entity.type:
            revision = tx.emit("entity.updated", named.entity.id)
            return Named(
                entities.update(tx, named.entity, type=type, changed=revision), named.owner
            )
        return named

    def _create(self, tx: Transaction, name: str, type: str) -> Entity:
        entity = entities.create(tx, name, type)
        tallies.require_within(tx, "entities", self._settings.max_entities, "graph.max_entities")
        return entity


def _find_and_own(tx: Transaction, reference: str, type: str) -> Named | None:
    """Look up what a caller names in a write. One that claims made is the caller's from now on."""
    named = entities.find(tx, reference, type)
    if named is None and type:
        # Its type was a guess, which the caller's replaces.
        named = only(each for each in entities.called(tx, reference) if each.entity.claimed)
    if named is None:
        return None
    entity, owner = named
    if owner != entity.seq:
        tx.update("entities", owner, claimed=False)
    if entity.claimed:
        revision = tx.emit("entity.updated", entity.id)
        type = type or entity.type
        entity = entities.update(tx, entity, claimed=False, type=type, changed=revision)
    return Named(entity, owner)


def _adopt(tx: Transaction, concept: Entity) -> Entity:
    """A caller has named a derived concept, so it is theirs from now on."""
    entity = concept._replace(derived=False)
    tx.execute("DELETE FROM entity_names WHERE entity = :seq", seq=entity.seq)
    entities.add_name(tx, entity, entity.name)
    return entities.update(tx, entity, derived=False, changed=tx.emit("entity.updated", entity.id))


def _merged(stored: str, given: str) -> str:
    if not given:
        return stored
    both = json.loads(stored or "{}") | json.loads(given)
    kept = {name: value for name, value in both.items() if value is not None}
    merged = to_json(kept) if kept else ""
    limits.require_within("The entity's properties", len(merged.encode()), limits.JSON_BYTES)
    return merged


def _add_aliases(tx: Transaction, entity: Entity, aliases: Sequence[str]) -> bool:
    if not aliases:
        return False
    known = set(map(names.fold, entities.names_of(tx, entity.seq)))
    new = {folded: alias for alias in aliases if (folded := names.fold(alias)) not in known}
    if new:
        limits.require_within("The entity", len(known) + len(new) - 1, _MOST_ALIASES, "aliases")
    for alias in new.values():
        entities.add_name(tx, entity, alias)
    return bool(new)


def unrelate(tx: Transaction, source: Entity, type: str, target: Entity) -> bool:
    spans = relations.between(tx, source.seq, type, target.seq)
    if spans:
        tx.emit("relation.deleted", source.id, parent=target.id)
    for span in spans:
        remove_relation(tx, span)
        claimed.dismiss_edge(tx, claimed.Edge(span.stated_source, type, span.stated_target))
    if any(span.exclusive for span in spans):
        timeline.reconcile(tx, source.seq)
    claimed.release(tx, (end for span in spans for end in span.stated_ends))
    return bool(spans)


def remove_relation(tx: Transaction, span: Relation) -> None:
    tx.delete("relations", span.seq)
    entities.note_linked(tx, span.source, span.target)


def erase_entity(tx: Transaction, id: str) -> bool:
    """Delete one for good, and return whether there was one."""
    entity = entities.by_id(tx, id)
    for member in entities.family_of(tx, entity) if entity else ():
        erasures.note(tx, "entity", member.id)  # A backup may have them apart.
    if entity:
        delete_entity(tx, entities.root_of(tx, entity))
    elif journal.erase(tx, id):  # One that sleep pruned is in the record that could bring it back.
        erasures.note(tx, "entity", id)
        return True
    return entity is not None


def erase_relation(tx: Transaction, name: str) -> bool:
    """Delete one for good. It is named by the ids of its ends, and then its type."""
    *ids, type = name.split(" ", 2)
    source, target = (entities.by_id(tx, id) for id in ids)
    erasures.note(tx, "relation", name)
    return bool(source and target and unrelate(tx, source, type, target))


ERASERS = (
    erasures.Eraser(
        "entity",
        f"SELECT namespace, id FROM entities UNION ALL {journal.undoable('prune entities')}",
        erase_entity,
    ),
    erasures.Eraser(
        "relation",
        "SELECT r.namespace, s.id || ' ' || t.id || ' ' || r.type AS id FROM relations r "
        "JOIN entities s ON s.seq = r.source JOIN entities t ON t.seq = r.target",
        erase_relation,
    ),
)


def delete_entity(tx: Transaction, entity: Entity) -> None:
    tx.emit("entity.deleted", entity.id)
    claimed.dismiss_entity(tx, entity)
    spans = relations.touching(tx, entity.seq)
    for span in spans:
        remove_relation(tx, span)
    for member in entities.family_of(tx, entity):
        entities.wipe(tx, member)
    claimed.release(tx, (end for span in spans for end in span.stated_ends))

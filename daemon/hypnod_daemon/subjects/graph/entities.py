"""The SQL of entities and their names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from hypnod._contract.errors import InvalidArgument, NotFound
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.search import documents, terms
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store import active_days, erasures
from hypnod_daemon.engine.store.transaction import Transaction, View, only
from hypnod_daemon.subjects.graph import names
from hypnod_daemon.subjects.proposals import erase_citing

CORPUS = "entity"


class Entity(NamedTuple):
    """A node of the graph, as it is stored."""

    seq: int
    namespace: str
    id: str
    name: str
    type: str
    description: str
    properties: str
    derived: bool
    merged_into: int | None
    lent: str
    document: int | None
    changed: int
    linked_day: int
    mentioned: bool
    agent: str
    created_at: int
    claimed: bool = False


class Named(NamedTuple):
    """The entity that a name leads to, and the one that owns the name, which may be merged."""

    entity: Entity
    # The entity that the name or id was given to, which may since have been merged into `entity`.
    owner: int


def select(view: View, condition: str, /, **values: Any) -> Iterator[Entity]:
    sql = f"SELECT * FROM entities WHERE namespace = :namespace AND {condition}"
    return map(Entity._make, view.scan(sql, **values))


def at(view: View, seq: int) -> Entity:
    return Entity._make(view.row("SELECT * FROM entities WHERE seq = :seq", seq=seq))


def by_id(view: View, id: str) -> Entity | None:
    return only(select(view, "id = :id", id=id))


def newest_first(view: View, type: str, before: int) -> Iterator[Entity]:
    """The unmerged entities of one type, or of all types for '', newest first."""
    condition = "merged_into IS NULL AND seq < :before ORDER BY seq DESC"
    wanted = names.fold(type)
    found = select(view, condition, before=before)
    return (each for each in found if not type or names.fold(each.type) == wanted)


def root_of(view: View, entity: Entity) -> Entity:
    while entity.merged_into:
        entity = at(view, entity.merged_into)
    return entity


def named_by(view: View, seq: int) -> Named:
    return Named(root_of(view, at(view, seq)), seq)


def absorbed_by(view: View, seq: int) -> list[Entity]:
    """The entities that were merged directly into one, latest first."""
    sql = "SELECT * FROM entities WHERE merged_into = :seq ORDER BY changed DESC"
    return list(map(Entity._make, view.scan(sql, seq=seq)))


def family_of(view: View, entity: Entity) -> list[Entity]:
    """An entity and all that were merged into it, however indirectly."""
    family = [entity]
    for member in family:
        family += absorbed_by(view, member.seq)
    return family


def called(view: View, name: str) -> list[Named]:
    rows = view.rows(
        "SELECT e.*, n.owner FROM entity_names n CROSS JOIN entities e ON e.seq = n.entity "
        "WHERE n.namespace = :namespace AND n.folded = :folded ORDER BY n.seq",
        folded=names.fold(name),
    )
    return list({row[0]: Named(Entity._make(row[:-1]), row[-1]) for row in rows}.values())


def find(view: View, reference: str, type: str = "") -> Named | None:
    """Look up an entity by id, name or alias. An untyped one will do if none has the type."""
    found = called(view, reference)
    if not found and (entity := by_id(view, reference)):
        found = [Named(root_of(view, entity), entity.seq)]
    of_type = [each for each in found if names.fold(each.entity.type) == names.fold(type)]
    if type:
        found = of_type or [each for each in found if not each.entity.type]
    found = likeliest(found, reference)
    if len(found) > 1:
        choices = ", ".join(f"{e.id} ({e.type or 'untyped'})" for e, _ in found[:10])
        raise InvalidArgument(
            f"{reference!r} names {len(found)} entities. Give the id of one: {choices}.",
            "AMBIGUOUS_NAME",
        )
    return only(found)


def likeliest(found: list[Named], name: str) -> list[Named]:
    """What the daemon adds must not make a caller's own names ambiguous, nor an alias a name."""
    if len(found) < 2:
        return found
    found = [each for each in found if not each.entity.derived] or found
    # An import can bring a second claimed one of the same name.
    found = [each for each in found if not each.entity.claimed] or found[:1]
    return [each for each in found if names.fold(each.entity.name) == names.fold(name)] or found


def require(view: View, reference: str) -> Named:
    if named := find(view, reference):
        return named
    raise NotFound(
        f"There is no entity {reference!r} in the namespace {view.namespace!r}.", "NO_ENTITY"
    )


def names_of(view: View, seq: int) -> list[str]:
    return view.column("SELECT name FROM entity_names WHERE entity = :seq ORDER BY seq", seq=seq)


def aliases_of(view: View, entity: Entity) -> list[str]:
    return [name for name in dict.fromkeys(names_of(view, entity.seq)) if name != entity.name]


def create(
    tx: Transaction, name: str, type: str, *, derived: bool = False, claimed: bool = False
) -> Entity:
    """Follow it with `update`, which makes it searchable."""
    id = new_id(tx.now)
    columns: dict[str, Any] = {
        "id": id,
        "name": name,
        "type": type,
        "description": "",
        "properties": "",
        "derived": derived,
        "merged_into": None,
        "lent": "",
        "document": None,
        "changed": tx.emit("entity.added", id),
        "linked_day": active_days.today(tx),
        "mentioned": False,
        "agent": tx.agent,
        "created_at": tx.now,
        "claimed": claimed,
    }
    entity = Entity(tx.insert("entities", **columns), tx.namespace, **columns)
    add_name(tx, entity, name)
    return entity


def add_name(tx: Transaction, entity: Entity, name: str) -> None:
    phrase = "" if entity.derived else names.phrase(name)
    tx.insert(
        "entity_names",
        entity=entity.seq,
        owner=entity.seq,
        name=name,
        folded=names.fold(name),
        phrase=phrase,
        backwards=phrase[::-1],
    )


def update(tx: Transaction, entity: Entity, **changes: Any) -> Entity:
    """Change columns, and index what it now says of itself."""
    if entity.document:
        documents.remove(tx, entity.document)
    entity, document = entity._replace(**changes), None
    if not entity.merged_into:
        text = text_of(tx, entity)
        document = documents.add(tx, CORPUS, text, terms.pack(text))
    tx.update("entities", entity.seq, document=document, **changes)
    return entity._replace(document=document)


def note_linked(tx: Transaction, one: int, other: int) -> None:
    """Mark two entities as changed. Call it after the event about their relation."""
    tx.execute(
        "UPDATE entities SET changed = :revision, linked_day = :today WHERE seq IN (:one, :other)",
        revision=tx.changes.revision,
        today=active_days.today(tx),
        one=one,
        other=other,
    )


def delete(tx: Transaction, entity: Entity) -> None:
    """Delete an entity and its names. Its relations must have been deleted already."""
    if entity.document:
        documents.remove(tx, entity.document)
    tx.execute("DELETE FROM entity_names WHERE entity = :seq", seq=entity.seq)
    tx.delete("entities", entity.seq)


def wipe(tx: Transaction, entity: Entity) -> None:
    """Delete it together with all that could quote it or bring it back."""
    delete(tx, entity)
    journal.erase(tx, entity.id)
    erase_citing(tx, entity.id)
    erasures.blank_receipts(tx, entity.id)


def searchable_text(view: View, document: int) -> str | None:
    entity = only(select(view, "document = :document", document=document))
    return text_of(view, entity) if entity else None


def text_of(view: View, entity: Entity) -> str:
    text = ", ".join([entity.name, *aliases_of(view, entity)])
    text += f" ({entity.type})" if entity.type else ""
    return f"{text}: {entity.description}" if entity.description else text

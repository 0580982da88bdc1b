"""The `graph` group."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import click

from hypnoctl import arguments, ids, output
from hypnoctl.cli import Group, client, confirm, confirm_on_terminal
from hypnod._api.graph import Entity, Relation

entity = click.argument("entity", type=ids.ENTITY)
of_type = click.option("--type", help="Such as person or service.")


def _sentence(relation: Relation) -> str:
    return f"{relation.source} -{relation.type}-> {relation.target}"


def _entities(found: Iterable[Entity]) -> None:
    output.table(
        found, ["id", "name", "type", output.brief("description", 100)], empty="No entities."
    )


@click.group(cls=Group)
def graph() -> None:
    """Keep entities and their relations. An entity is given by name, alias or id."""


@graph.command()
@click.argument("name")
@of_type
@click.option("--description")
@click.option("--alias", "aliases", multiple=True, help="May be repeated.")
@click.option("--properties", type=arguments.JSON, help='Such as {"team": "db"}.')
def add(name: str, **details: Any) -> None:
    """Create an entity, or add to one."""
    added = client().graph.add_entity(name, **details)
    output.result(added, added.id)


@graph.command()
@click.argument("source", type=ids.ENTITY)
@click.argument("type")
@click.argument("target", type=ids.ENTITY)
@click.option("--from", "valid_from", type=arguments.WHEN, help="When it began. By default, now.")
@click.option("--until", "valid_until", type=arguments.WHEN, help="When it ended.")
@click.option("--exclusive", is_flag=True, help="End SOURCE's earlier relations of this type.")
@click.option("--weight", type=float, help="Above 0 and at most 1.")
def relate(**details: Any) -> None:
    """State a relation, such as: Ann works_at Acme."""
    relation = client().graph.relate(**details)
    output.result(relation, _sentence(relation))


@graph.command()
@click.argument("source", type=ids.ENTITY)
@click.argument("type")
@click.argument("target", type=ids.ENTITY)
@arguments.yes
def unrelate(source: str, type: str, target: str, yes: bool) -> None:
    """Delete a relation with its history."""
    confirm_on_terminal(f"Delete {source} {type} {target} and its history for good?", yes=yes)
    output.deleted(client().graph.unrelate(source, type, target), "such relation")


@graph.command()
@click.argument("source", type=ids.ENTITY, required=False)
@click.option("--type", help="Such as works_at.")
@click.option("--target")
@arguments.as_of
@click.option("--history", is_flag=True, help="Also those that have ended or not begun.")
@arguments.limit
def relations(limit: int, **filters: Any) -> None:
    """List the relations of SOURCE, or all."""
    output.table(
        output.first(client().graph.relations(**filters), limit),
        [("relation", _sentence), "weight", ("from", "valid_from"), ("until", "valid_until")],
        empty="No relations.",
    )


@graph.command()
@entity
@of_type
def get(entity: str, type: str | None) -> None:
    """Show an entity."""
    output.details(output.found(client().graph.get(entity, type), f"entity {entity!r}"))


@graph.command("list")
@of_type
@arguments.limit
def list_entities(type: str | None, limit: int) -> None:
    """List entities, newest first."""
    _entities(output.first(client().graph.entities(type), limit))


@graph.command()
@click.argument("query", nargs=-1)
@of_type
def search(query: tuple[str, ...], type: str | None) -> None:
    """Find entities by meaning and keyword."""
    hits = client().graph.search(arguments.text_from(query), type=type)
    output.warn(hits.degraded)
    _entities(hit.entity for hit in hits)


@graph.command()
@entity
@click.option("--depth", type=click.IntRange(min=1), default=2, show_default=True)
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True)
@arguments.as_of
def neighbours(**details: Any) -> None:
    """List what is near an entity, nearest first."""
    output.table(
        client().graph.neighbours(**details),
        [
            ("steps", "distance"),
            ("name", "entity.name"),
            ("type", "entity.type"),
            ("through", lambda each: _sentence(each.relation)),
        ],
        empty="It has no relations.",
    )


@graph.command()
@click.argument("source", type=ids.ENTITY)
@click.argument("target", type=ids.ENTITY)
@click.option("--directed", is_flag=True, help="Only along the direction of each relation.")
@arguments.as_of
def path(source: str, target: str, directed: bool, as_of: datetime | None) -> None:
    """Show the shortest way from one entity to another."""
    steps = client().graph.path(source, target, directed=directed, as_of=as_of)
    if steps is None:
        raise click.ClickException("Nothing connects them.")
    output.result(steps, "\n".join(map(_sentence, steps)) or "They are the same entity.")


@graph.command()
@entity
@arguments.limit
def memories(entity: str, limit: int) -> None:
    """List the memories that mention an entity."""
    output.table(
        output.first(client().graph.memories(entity), limit),
        ["id", ("when", "at"), output.brief("text")],
        empty="No memory mentions it.",
    )


@graph.command()
@entity
@click.argument("into", type=ids.ENTITY)
def merge(entity: str, into: str) -> None:
    """Merge ENTITY into INTO."""
    merged = client().graph.merge(entity, into)
    output.result(merged, f"Merged into {merged.name}.")


@graph.command()
@entity
def split(entity: str) -> None:
    """Undo a merge."""
    _entities(client().graph.split(entity))


@graph.command()
@entity
@arguments.yes
def delete(entity: str, yes: bool) -> None:
    """Take an entity and its relations off the disk."""
    confirm(f"Delete {entity} and its relations for good?", yes=yes)
    output.deleted(client().graph.delete(entity), f"entity {entity!r}")


@graph.command()
@arguments.limit
def dreams(limit: int) -> None:
    """List past dreams, latest first."""
    output.table(
        output.first(client().graph.dreams(), limit),
        [("when", "at"), "activated", "omitted", "associations", "proposed"],
        empty="No dreams yet.",
    )

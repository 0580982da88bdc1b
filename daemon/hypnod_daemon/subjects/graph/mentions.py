"""The links between memories and entities.

None is stored. They are read from the memories' keyword index when they are needed, so they cost a
write nothing, and it does not matter whether the memory or the entity came first.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from hypnod_daemon.engine.search.english import STOP_WORDS
from hypnod_daemon.engine.search.terms import terms_of
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.graph import entities, names, relations
from hypnod_daemon.subjects.graph.claimed import is_hub
from hypnod_daemon.subjects.graph.relations import Relation
from hypnod_daemon.subjects.memory import Lead, MemoryIndex, MemoryRow, Query, memories

_QUERY_WORDS = 64
_MOST_NAMED = 4
_RELATIONS_READ = 100
# More than this point nowhere in particular.
_MOST_NEIGHBOURS = 12
# How much a name counts: one that is in the query, where it has its keywords' score already;
# another name of that entity; a neighbour's by a relation that the query asks for, as
# "manager" does "managed_by"; and any other neighbour's.
_LITERAL, _ALIAS, _ASKED_FOR, _NEARBY = 0.3, 1.3, 1.8, 0.9
# By a relation that sleep learned, which may be mistaken.
_CLAIMED = 0.9
_ROWS_AT_ONCE = 100


def leads(view: View, query: Query) -> Iterator[Lead]:
    """The names that a query points to: those of the entities in it, and of their neighbours."""
    if not tallies.count(view, "entities"):
        return
    named = _named_in(view, query.text)
    asked = {term.hash for term in query.terms}
    at = view.now if query.as_of is None else query.as_of
    for entity in named:
        itself, is_claimed = _lead(view, entity, 1), entities.at(view, entity).claimed
        for name in itself.names:
            if not name <= asked:
                yield Lead([name], _ALIAS)
            elif not is_claimed:  # That sleep has learned a name is no reason to rank it higher.
                yield Lead([name], _LITERAL)
        around = islice(relations.around(view, entity, at), _RELATIONS_READ)
        edges = [
            each for each in around if not each.derived and each.other_than(entity) not in named
        ]
        stated = [each for each in edges if not each.claimed]
        yield from _to_neighbours(view, entity, itself, stated, asked)
        if learned := [each for each in edges if each.claimed]:
            yield from _along_claims(view, entity, itself, learned, asked)


def _along_claims(
    view: View, entity: int, itself: Lead, edges: list[Relation], asked: set[int]
) -> Iterator[Lead]:
    """Claims come from memories, which answer for themselves unless a query goes a step further."""
    if is_hub(view, entity):
        return
    name, beyond = entities.at(view, entity).name, asked.difference(*itself.names)
    for edge in edges:
        words, other = _keywords(edge.type), edge.other_than(entity)
        if beyond & words and beyond - words and not is_hub(view, other):
            lead = _lead(view, other, _CLAIMED * _trust(edge, len(edges)))
            both = f"{name}, {entities.at(view, other).name}"
            yield replace(lead, instead_of=itself, unless_author=both)


def _to_neighbours(
    view: View, entity: int, itself: Lead, edges: list[Relation], asked: set[int]
) -> Iterator[Lead]:
    types = {
        type for type in {each.type for each in edges} if asked & {t.hash for t in terms_of(type)}
    }
    wanted = [each for each in edges if each.type in types]
    strength, edges = (_ASKED_FOR, wanted) if wanted else (_NEARBY, edges)
    if len(edges) <= _MOST_NEIGHBOURS:
        for edge in edges:
            lead = _lead(view, edge.other_than(entity), strength * _trust(edge, len(edges)))
            yield lead if wanted else replace(lead, instead_of=itself)


def _lead(view: View, entity: int, strength: float) -> Lead:
    return Lead(list(map(_keywords, entities.names_of(view, entity))), strength)


def _trust(edge: Relation, rivals: int) -> float:
    """Less for a weak relation, and for one of several."""
    return float(min(2 * edge.weight, 1) * min(2 / rivals, 1) ** 0.5)


def _named_in(view: View, text: str) -> list[int]:
    """The entities that a text names, longest name first, but not within a longer name."""
    runs = set(names.runs_of(names.phrase(text).split()[:_QUERY_WORDS]))
    runs -= STOP_WORDS - {word.lower() for word in text.split() if len(word) > 1 and word.isupper()}
    found = view.rows(
        "SELECT phrase, entity FROM entity_names WHERE namespace = :namespace "
        "AND phrase IN (SELECT value FROM json_each(:runs)) ORDER BY length(phrase) DESC, seq",
        runs=json.dumps(list(runs)),
    )
    whole = (
        entity
        for phrase, entity in found
        if not any(f" {phrase} " in f" {other} " for other, _ in found if other != phrase)
    )
    return list(dict.fromkeys(whole))[:_MOST_NAMED]


def _keywords(text: str) -> frozenset[int]:
    """A text's keywords in lower case, since "GitHub" would also ask for "git" and "hub"."""
    return frozenset(term.hash for term in terms_of(text.lower()))


def memories_of(view: View, index: MemoryIndex, entity: int, before: int) -> Iterator[MemoryRow]:
    """The memories whose text or author names an entity, last written first."""
    slots = _lead(view, entity, 1).slots(index)
    slots = slots[index.visible(view.now).mask[slots]]
    documents = index["document"][slots]
    documents = np.flip(documents[documents < before]).tolist()
    phrases = [phrase for name in entities.names_of(view, entity) if (phrase := names.phrase(name))]
    for first in range(0, len(documents), _ROWS_AT_ONCE):
        found = memories.by_documents(view, documents[first : first + _ROWS_AT_ONCE])
        for _, row in sorted(found.items(), reverse=True):
            if names.mentions(memories.with_author(row.author, row.text), phrases):
                yield row

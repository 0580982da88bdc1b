"""How other subjects put the relations that they have learned into the graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.ids import is_id
from hypnod_daemon.engine.rpc.validation import is_name
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.graph import claimed, entities, names
from hypnod_daemon.subjects.graph.claimed import Edge
from hypnod_daemon.subjects.graph.entities import Named
from hypnod_daemon.subjects.graph.settings import GraphSettings


class Span(NamedTuple):
    """A relation between two names, and when it held. The types of its ends may be ''."""

    source: str
    source_type: str
    type: str
    target: str
    target_type: str
    valid_from: int
    valid_until: int | None


class Claims:
    """Keeps entities and relations in the graph for as long as some owner stands for them."""

    def __init__(self, settings: GraphSettings) -> None:
        self._settings = settings
        self.on_import: list[Callable[[Transaction, str], None]] = []

    def watch_imports(self, restate: Callable[[Transaction, str], None]) -> None:
        """Be told the owner of each imported claim, which may no longer stand for it."""
        self.on_import.append(restate)

    def set(self, tx: Transaction, owner: str, spans: Sequence[Span]) -> None:
        """Make these the relations that an owner, such as a fact's id, stands for.

        It refuses nothing. It skips what is malformed or ambiguous, what a caller has deleted, and
        what a full graph has no room for.
        """
        held = claimed.select(tx, "namespace = :namespace AND owner = :owner", owner=owner)
        wanted = {
            (claimed.key_of(owner, *_words(span)), span.valid_from, _end_of(span)): span
            for span in map(_tidied, spans)
            if _is_sound(span)
        }
        edges = {claim.key: claim.edge for claim in held}
        changed = []
        for claim in held:
            if not wanted.pop((claim.key, claim.valid_from, claim.valid_until), None):
                tx.delete("claims", claim.seq)
                changed.append(claim.edge)
        for (key, start, until), span in wanted.items():
            of_ends = (claimed.key_of(owner, name) for name in (span.source, span.target))
            if claimed.is_dismissed(tx, key, *of_ends):
                continue
            if edge := edges.get(key) or self._new_edge(tx, span):
                times = {"valid_from": start, "valid_until": until}
                tx.insert("claims", owner=owner, key=key, **edge._asdict(), **times)
                self._show(tx, edge)  # At once, so that it counts towards the bound.
        for edge in changed:
            self._show(tx, edge)
        claimed.release(tx, (end for edge in changed for end in (edge.source, edge.target)))

    def _show(self, tx: Transaction, edge: Edge) -> None:
        if (shown := claimed.show(tx, edge, self._settings)) is not None:
            source, target = (
                entities.named_by(tx, end).entity for end in (edge.source, edge.target)
            )
            tx.emit("relation.stated" if shown else "relation.deleted", source.id, parent=target.id)
            entities.note_linked(tx, source.seq, target.seq)

    def _new_edge(self, tx: Transaction, span: Span) -> Edge | None:
        """Find or create both ends, or neither."""
        ends = [(span.source, span.source_type), (span.target, span.target_type)]
        sources, targets = found = [_candidates(tx, name, type) for name, type in ends]
        if (
            max(map(len, found)) > 1
            or (sources and targets and sources[0].entity == targets[0].entity)
            or tallies.count(tx, "entities") + found.count([]) > self._settings.max_entities
            or tallies.count(tx, "relations") >= self._settings.max_relations
        ):
            return None
        source, target = (
            known[0].owner if known else _create(tx, *end)
            for known, end in zip(found, ends, strict=True)
        )
        return Edge(source, span.type, target)


def _candidates(view: View, name: str, type: str) -> list[Named]:
    """Whom a name may mean. The type only decides between several, since it is a guess."""
    found = [each for each in entities.called(view, name) if not each.entity.derived]
    found = [each for each in found if names.fold(each.entity.type) == names.fold(type)] or found
    return entities.likeliest(found, name)


def _create(tx: Transaction, name: str, type: str) -> int:
    return entities.update(tx, entities.create(tx, name, type, claimed=True)).seq


def _words(span: Span) -> tuple[str, str, str]:
    return span.source, span.type, span.target


def _end_of(span: Span) -> int:
    return FOREVER if span.valid_until is None else span.valid_until


def _tidied(span: Span) -> Span:
    return Span._make([*map(names.tidy, span[:5]), *span[5:]])


def _is_sound(span: Span) -> bool:
    return (
        all(text.isprintable() and is_name(text) for text in span[:5])
        and all(map(names.phrase, _words(span)))
        and not (is_id(span.source) or is_id(span.target))
        and names.fold(span.source) != names.fold(span.target)
        and span.valid_from < _end_of(span)
    )

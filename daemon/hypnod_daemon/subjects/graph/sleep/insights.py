"""The proposals that a dream makes. An approved one becomes an `insight` memory."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from hypnod._contract.json_text import to_json
from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.store.transaction import Transaction, View, only
from hypnod_daemon.subjects.graph import entities, names, relations
from hypnod_daemon.subjects.graph.claimed import is_hub
from hypnod_daemon.subjects.graph.concepts import ConceptType
from hypnod_daemon.subjects.graph.entities import Entity
from hypnod_daemon.subjects.graph.relations import HOLDS, Relation
from hypnod_daemon.subjects.graph.sleep.spreading import Association
from hypnod_daemon.subjects.memory import Draft, Memory, memories
from hypnod_daemon.subjects.proposals import Finding, is_known

# For each kind: what the proposal says, and what its memory does.
KINDS = {
    "new_pattern": ("A pattern may lead to an outcome.", "The pattern {} may lead to {}"),
    "optimization": ("A technique may bring an outcome about.", "Using {} may lead to {}"),
    "transfer": (
        "What works in one domain may work in another.",
        "What works for {} may work for {}",
    ),
    "warning": ("Something is closely tied to an error.", "Beware that {} is tied to the error {}"),
    "connection": ("Two things are closely tied, though not related.", "{} may be connected to {}"),
}
_SUREST = 0.9
_ACTIVATION_AS_CONFIDENCE = 2


def finding_for(view: View, association: Association) -> Finding | None:
    """None if it was proposed before, no longer stands, or rests on a hub."""
    path = [only(entities.select(view, "seq = :seq", seq=seq)) for seq in association.path]
    ids = [entity.id for entity in path if entity]
    if not (path[0] and path[-1] and len(ids) == len(path)):
        return None
    signature = f"dream {' '.join(sorted((ids[0], ids[-1])))}"
    if is_known(view, signature) or _edge(view, path[0], path[-1]):
        return None
    if any(is_hub(view, seq) for seq in association.path):
        return None  # Whatever one speaker has told of is tied together through them.
    kind, is_reversed = _kind_of(path[0], path[-1])
    ids = ids[::-1] if is_reversed else ids
    ways = len(association.bridges)
    return Finding(
        kind=kind,
        signature=signature,
        confidence=min(_ACTIVATION_AS_CONFIDENCE * association.activation, _SUREST),
        summary=f"{KINDS[kind][0]} The evidence is the "
        + (f"strongest of {ways} paths between them." if ways > 1 else "path between them."),
        evidence=ids,
        plan=ids,
    )


def _kind_of(one: Entity, other: Entity) -> tuple[str, bool]:
    """And whether it reads the other way round."""
    first, last = names.fold(one.type), names.fold(other.type)
    if ConceptType.ERROR in (first, last):
        return "warning", last != ConceptType.ERROR
    for cause, kind in (
        (ConceptType.PATTERN, "new_pattern"),
        (ConceptType.TECHNIQUE, "optimization"),
    ):
        if {first, last} == {cause, ConceptType.OUTCOME}:
            return kind, last != ConceptType.OUTCOME
    return "transfer" if first == last == ConceptType.DOMAIN else "connection", False


def all_exist(view: View, ids: Sequence[str]) -> bool:
    return all((entity := entities.by_id(view, id)) and not entity.merged_into for id in ids)


def _edge(view: View, one: Entity, other: Entity) -> Relation | None:
    """The strongest that joins them now, either way."""
    either = "(source = :a AND target = :b OR source = :b AND target = :a)"
    found = relations.select(view, f"{either} AND {HOLDS}", a=one.seq, b=other.seq, at=view.now)
    return max(found, key=lambda edge: edge.weight, default=None)


class Insight:
    action = "Remember it as an insight."

    def __init__(self, kind: str, memory: Memory) -> None:
        self._kind = kind
        self._memory = memory

    def quote(self, view: View, subject: str) -> str:
        entity = entities.by_id(view, subject)
        return entity.name if entity else ""

    def still_holds(self, view: View, plan: Any) -> bool:
        return all_exist(view, plan) and all(self._steps(view, plan))

    def apply(self, tx: Transaction, plan: Any) -> Any:
        claim = KINDS[self._kind][1].format(*(f'"{self.quote(tx, plan[end])}"' for end in (0, -1)))
        text = f"{claim}, since {'; '.join(self._steps(tx, plan))}."
        metadata = to_json({"dream": self._kind, "entities": plan})
        draft = Draft.of(text, kind=Kind.INSIGHT.value, metadata=metadata)
        return self._memory.writing.create(tx, draft, mergeable=True).id

    def revert(self, tx: Transaction, undo: Any) -> bool:
        row = memories.by_id(tx, undo)
        if row and not row.cherished:
            self._memory.lifecycle.forget(tx, row)
        return not (row and row.cherished)

    def _steps(self, view: View, ids: Sequence[str]) -> list[str]:
        """Each step of a path in words; '' where the relation has gone."""
        steps = []
        for one, other in pairwise(entities.require(view, id).entity for id in ids):
            edge = _edge(view, one, other)
            source, target = (one, other) if edge and edge.source == one.seq else (other, one)
            steps.append(
                f"{source.name} {edge.type.replace('_', ' ')} {target.name}" if edge else ""
            )
        return steps


class ImportedInsight(Insight):
    """One that another tool's dream found. Its plan has its text."""

    def still_holds(self, view: View, plan: Any) -> bool:
        return isinstance(plan["text"], str)

    def apply(self, tx: Transaction, plan: Any) -> Any:
        draft = Draft.of(plan["text"], kind=Kind.INSIGHT.value)
        return self._memory.writing.create(tx, draft, mergeable=True).id

    def revert(self, tx: Transaction, undo: Any) -> bool:
        return not undo or super().revert(tx, undo)

"""The step that deletes entities which nothing has referred to for long."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, Phase, Step
from hypnod_daemon.engine.store.transaction import Transaction, View, only
from hypnod_daemon.subjects.graph import entities, mentions
from hypnod_daemon.subjects.graph.entities import Entity
from hypnod_daemon.subjects.memory import activity
from hypnod_daemon.subjects.memory.recall.index import MemoryIndex

_ALONE = """
    merged_into IS NULL AND linked_day <= :day
    AND NOT EXISTS (SELECT 1 FROM relations WHERE source = entities.seq)
    AND NOT EXISTS (SELECT 1 FROM relations WHERE target = entities.seq)
"""


class Pruning:
    def __init__(self, days: int) -> None:
        self._days = days

    def step(self) -> Step:
        return Step("prune entities", Phase.TIDY, self._run, _put_back)

    async def _run(self, cycle: Cycle) -> None:
        await cycle.apply(await cycle.read(self._alone), self._settle)

    def _alone(self, view: View) -> list[tuple[Entity, bool]]:
        """Those without a relation, and whether a memory mentions each."""
        alone = list(entities.select(view, _ALONE, day=activity.today(view) - self._days))
        if all(entity.derived for entity in alone):
            return [(entity, False) for entity in alone]
        index = MemoryIndex.load(view, None)
        return [
            (entity, any(mentions.memories_of(view, index, entity.seq, FOREVER, hidden_too=True)))
            for entity in alone
        ]

    def _settle(self, tx: Transaction, found: tuple[Entity, bool]) -> Iterator[Change]:
        entity, is_mentioned = found
        if only(entities.select(tx, "seq = :seq", seq=entity.seq)) != entity:
            return
        if is_mentioned or entity.mentioned:
            # Its last mention may have gone only yesterday, so the count starts again.
            tx.update("entities", entity.seq, mentioned=is_mentioned, linked_day=activity.today(tx))
            return
        family = entities.family_of(tx, entity)
        record = {
            "entities": [member._asdict() for member in family],
            "names": tx.rows("SELECT * FROM entity_names WHERE entity = :seq", seq=entity.seq),
        }
        for member in family:
            entities.delete(tx, member)
        tx.emit("entity.pruned", entity.id)
        reason = f"it had no relation and no mention for {self._days} active days"
        yield Change("entity pruned", entity.id, reason, record)


def _put_back(tx: Transaction, record: Any) -> bool:
    family = [Entity(**member)._replace(document=None) for member in record["entities"]]
    head = family[0]
    if any(each.entity.type in ("", head.type) for each in entities.called(tx, head.name)):
        return False
    for member in family:
        tx.insert("entities", **member._asdict())
    tx.connection.executemany(
        "INSERT INTO entity_names VALUES (?, ?, ?, ?, ?, ?, ?, ?)", record["names"]
    )
    entities.update(tx, head)
    tx.emit("entity.undone", head.id)
    return True

"""The step that deletes the daemon's own concepts once nothing has referred to them for long."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, SleepStep
from hypnod_daemon.engine.store import active_days
from hypnod_daemon.engine.store.transaction import Transaction, View, only
from hypnod_daemon.subjects.graph import entities
from hypnod_daemon.subjects.graph.entities import Entity

_ALONE = """
    derived AND merged_into IS NULL AND linked_day <= :day
    AND NOT EXISTS (SELECT 1 FROM relations WHERE source = entities.seq)
    AND NOT EXISTS (SELECT 1 FROM relations WHERE target = entities.seq)
"""


class Pruning:
    def __init__(self, days: int) -> None:
        self._days = days

    def step(self) -> SleepStep:
        return SleepStep("prune entities", self._run, _put_back)

    async def _run(self, cycle: Cycle) -> None:
        await cycle.apply(await cycle.read(self._alone), self._prune)

    def _alone(self, view: View) -> list[Entity]:
        return list(entities.select(view, _ALONE, day=active_days.today(view) - self._days))

    def _prune(self, tx: Transaction, entity: Entity) -> Iterator[Change]:
        if only(entities.select(tx, "seq = :seq", seq=entity.seq)) != entity:
            return
        family = entities.family_of(tx, entity)
        record = {
            "entities": [member._asdict() for member in family],
            "names": tx.rows("SELECT * FROM entity_names WHERE entity = :seq", seq=entity.seq),
        }
        for member in family:
            entities.delete(tx, member)
        tx.emit("entity.pruned", entity.id)
        reason = f"it had no relation for {self._days} active days"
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

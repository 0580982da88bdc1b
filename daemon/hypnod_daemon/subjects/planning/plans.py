"""The plans that were found, kept so that the same question needs no second search."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import to_json
from hypnod.v1 import planner_pb2 as pb
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.planning.search import FOUND


class Plan(NamedTuple):
    """A plan that was found, with its question and its record, as it is stored."""

    seq: int
    namespace: str
    id: str
    question: bytes
    catalogue: bytes
    state: str
    goal: str
    steps: str
    cost: float
    optimal: bool
    successes: int
    failures: int
    used: int
    agent: str

    def message(self, *, reused: bool = False) -> pb.Plan:
        return pb.Plan(
            id=self.id,
            namespace=self.namespace,
            agent=self.agent,
            status=FOUND,
            steps=json.loads(self.steps),
            cost=self.cost,
            optimal=bool(self.optimal),
            reused=reused,
            state_json=self.state,
            goal_json=self.goal,
            successes=self.successes,
            failures=self.failures,
        )


PLANS = Table("plans", Plan, "plan")


def digest(*parts: Any) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()[:16]


def last_used_first(view: View, before: int) -> Iterator[Plan]:
    return PLANS.select(view, "used < :before ORDER BY used DESC", before=before)


def still_valid(view: View, question: bytes, catalogue: bytes) -> dict[str, Any] | None:
    """The cheapest stored plan for this question and these actions, as a search's answer."""
    condition = "question = :question AND catalogue = :catalogue ORDER BY cost, optimal DESC"
    if plan := PLANS.first(view, condition, question=question, catalogue=catalogue):
        return {
            "status": FOUND,
            "steps": json.loads(plan.steps),
            "cost": plan.cost,
            "optimal": plan.optimal,
        }
    return None


def keep(tx: Transaction, answer: dict[str, Any], most: int, **asked: Any) -> pb.Plan:
    """The same steps for the same question are the same plan, with its record."""
    steps = to_json(answer["steps"])
    condition = "question = :question AND steps = :steps"
    known = PLANS.first(tx, condition, question=asked["question"], steps=steps)
    id = known.id if known else new_id(tx.now)
    columns = asked | {"cost": answer["cost"], "optimal": answer["optimal"]}
    columns["used"] = tx.emit("planner.planned", id)
    if known:
        tx.update("plans", known.seq, **columns)
    else:
        tx.insert("plans", id=id, steps=steps, successes=0, failures=0, agent=tx.agent, **columns)
        tallies.drop_surplus(tx, "plans", most, first="used")
    return PLANS.require(tx, id).message(reused=known is not None)


def note_outcome(
    tx: Transaction, id: str, failed_step: int | None, *, succeeded: bool
) -> list[tuple[str, bool]]:
    """Return the steps that are known to have run, and how each went."""
    plan = PLANS.require(tx, id)
    steps = json.loads(plan.steps)
    if failed_step is not None and (succeeded or failed_step >= len(steps)):
        raise InvalidArgument(
            f"failed_step is for a plan that failed, and must be under its {len(steps)} steps.",
            "BAD_VALUE",
        )
    tx.update(
        "plans",
        plan.seq,
        successes=plan.successes + succeeded,
        failures=plan.failures + (not succeeded),
    )
    ran = steps if succeeded else steps[: 0 if failed_step is None else failed_step + 1]
    return [(name, position != failed_step) for position, name in enumerate(ran)]

"""The actions that plans are made of."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import parse_object, to_json
from hypnod.v1 import planner_pb2 as pb
from hypnod_daemon.engine.rpc.messages import optional
from hypnod_daemon.engine.store import erasures, tallies
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.planning import rules

# An action that keeps failing gets dear, but never out of reach.
_LOWEST_RATE = 0.01
_HIGHEST_COST = 1e12
_RULE_BYTES = 8 * limits.KIB


class ActionRow(NamedTuple):
    """An action that plans can use, as it is stored."""

    seq: int
    namespace: str
    name: str
    description: str
    preconditions: str
    effects: str
    cost: float
    success_rate: float
    runs: int
    agent: str

    def message(self) -> pb.Action:
        return pb.Action(
            id=self.name,
            namespace=self.namespace,
            agent=self.agent,
            description=self.description,
            preconditions_json=self.preconditions,
            effects_json=self.effects,
            cost=self.cost,
            success_rate=self.success_rate,
            runs=self.runs,
        )


ACTIONS = Table("actions", ActionRow, "action", key="name")


def clauses_of(what: str, written: str, operators: tuple[str, ...]) -> dict[str, Any]:
    """Parse conditions or effects, and raise unless they use only these operators."""
    given = parse_object(what, written)
    try:
        rules.clauses(what, given, operators)
    except ValueError as error:
        raise InvalidArgument(f"{error}.", "BAD_VALUE") from None
    return given


def checked(given: pb.Action) -> dict[str, Any]:
    """Validate an action, and return the columns that it sets."""
    if not _LOWEST_RATE <= optional(given, "success_rate", 1) <= 1:
        raise InvalidArgument(f"success_rate must be from {_LOWEST_RATE} to 1.", "BAD_VALUE")
    if given.cost > _HIGHEST_COST:
        raise InvalidArgument(f"cost must be at most {_HIGHEST_COST:g}.", "BAD_VALUE")
    size = len((given.preconditions_json + given.effects_json).encode())
    limits.require_within("preconditions with effects", size, _RULE_BYTES)
    if not (effects := clauses_of("effects", given.effects_json, rules.EFFECTS)):
        raise InvalidArgument("effects is empty. An action must change something.", "MISSING_FIELD")
    columns = {
        "name": given.id,
        "description": given.description,
        "preconditions": to_json(
            clauses_of("preconditions", given.preconditions_json, rules.CONDITIONS)
        ),
        # Not sorted, since effects apply in the order given.
        "effects": json.dumps(effects, ensure_ascii=False),
        "cost": optional(given, "cost", 1.0),
    }
    return columns | ({"success_rate": given.success_rate} if given.success_rate else {})


def for_search(view: View, only: Sequence[str]) -> list[dict[str, Any]]:
    actions = [ACTIONS.require(view, name) for name in sorted(set(only))] or ACTIONS.after(view)
    return [
        {
            "name": action.name,
            "cost": action.cost / action.success_rate,
            "preconditions": json.loads(action.preconditions),
            "effects": json.loads(action.effects),
        }
        for action in actions
    ]


def put(tx: Transaction, columns: dict[str, Any], most: int) -> ActionRow:
    tx.emit("planner.action_added", columns["name"])
    if known := ACTIONS.get(tx, columns["name"]):
        tx.update("actions", known.seq, agent=tx.agent, **columns)
    else:
        tx.insert("actions", agent=tx.agent, runs=0, **{"success_rate": 1.0} | columns)
        tallies.require_within(tx, "actions", most, "planner.max_actions")
    return ACTIONS.require(tx, columns["name"])


def delete(tx: Transaction, name: str) -> bool:
    if action := ACTIONS.get(tx, name):
        tx.emit("planner.action_deleted", name)
        tx.delete("actions", action.seq)
    erasures.note(tx, ERASER.name, name)
    return action is not None


ERASER = erasures.Eraser("action", "SELECT namespace, name AS id FROM actions", delete)


def note_run(
    tx: Transaction, action: ActionRow, learning_rate: float, *, succeeded: bool
) -> ActionRow:
    moved = action.success_rate + learning_rate * (succeeded - action.success_rate)
    action = action._replace(success_rate=max(moved, _LOWEST_RATE), runs=action.runs + 1)
    tx.update("actions", action.seq, success_rate=action.success_rate, runs=action.runs)
    return action

"""`h.planner`: the cheapest actions that lead from a state to a goal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import (
    Calls,
    Mode,
    Steps,
    arguments_of,
    call,
    in_batches,
    listed,
)
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import planner_pb2 as pb


@dataclass(frozen=True, slots=True)
class Action:
    """A step that a plan can take: what it needs, what it changes and what it costs."""

    id: str
    preconditions: dict[str, Any]
    effects: dict[str, Any]
    cost: float
    success_rate: float
    runs: int
    description: str
    agent: str
    namespace: str


class PlanStatus(StrEnum):
    """Whether a plan was found, and if not, why."""

    FOUND = "found"
    IMPOSSIBLE = "impossible"
    TOO_LONG = "too_long"
    GAVE_UP = "gave_up"


@dataclass(frozen=True, slots=True)
class Plan:
    """The actions that lead from a state to a goal. It is true if found, even with no steps."""

    id: str
    status: PlanStatus
    steps: list[str]
    cost: float
    optimal: bool
    reused: bool
    state: dict[str, Any]
    goal: dict[str, Any]
    successes: int
    failures: int
    namespace: str
    agent: str

    def __bool__(self) -> bool:
        return self.status == PlanStatus.FOUND


class Planner(Calls[Mode]):
    """`h.planner`: find the cheapest actions that lead from a state to a goal."""

    @call
    def add_action(
        self,
        id: str,
        preconditions: Mapping[str, Any] | None = None,
        effects: Mapping[str, Any] | None = None,
        *,
        cost: float = 1,
        success_rate: float | None = None,
        description: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Action]:
        """Add an action, or replace the one with this id."""
        new = build(
            pb.Action,
            id=id,
            preconditions=preconditions,
            effects=effects,
            cost=cost,
            success_rate=success_rate,
            description=description,
        )
        return (yield from _add([new], request_id))[0]

    @call
    def add_actions(
        self, actions: Iterable[Mapping[str, Any]], *, request_id: str | None = None
    ) -> Steps[list[Action]]:
        """Add or replace actions, each given as a dict of `add_action`'s arguments."""
        new = [build(pb.Action, **arguments_of(each)) for each in listed(actions)]
        return in_batches(new, request_id, _add)

    @rpc(pb.DeleteActionRequest, returns="existed")
    def delete_action(self, id: str, *, request_id: str | None = None) -> bool:
        """Delete an action, and return whether it existed."""

    @rpc_listing(pb.ListActionsRequest, returns="actions")
    def actions(self) -> Iterator[Action]:
        """Iterate over the actions that plans can use."""

    @call
    def plan(
        self,
        state: Mapping[str, Any],
        goal: Mapping[str, Any],
        *,
        max_steps: int | None = None,
        timeout: timedelta | None = None,
        actions: Iterable[str] | None = None,
        request_id: str | None = None,
    ) -> Steps[Plan]:
        """Find the cheapest plan from `state` to `goal`. If there is none, `status` says why.

        Each action counts as its cost divided by its success rate.
        """
        only = None if actions is None else listed(actions)
        if only == [] or max_steps == 0:  # On the wire, either means no limit.
            raise InvalidArgument("A plan needs at least one action and one step.", "BAD_VALUE")
        request = build(
            pb.MakePlanRequest,
            state=state,
            goal=goal,
            max_steps=max_steps,
            timeout=timeout,
            actions=only,
            request_id=request_id,
        )
        return read(Plan, (yield request).plan)

    @call
    def report(
        self,
        plan_id: str,
        succeeded: bool,
        *,
        failed_step: int | None = None,
        request_id: str | None = None,
    ) -> Steps[list[Action]]:
        """Record how a plan went, and return the actions whose success rates changed."""
        return _report(
            plan_id=plan_id, succeeded=succeeded, failed_step=failed_step, request_id=request_id
        )

    @call
    def report_action(
        self, id: str, succeeded: bool, *, request_id: str | None = None
    ) -> Steps[Action]:
        """Record whether one action succeeded, and return it with its new success rate."""
        return (yield from _report(action=id, succeeded=succeeded, request_id=request_id))[0]

    @rpc(pb.GetPlanRequest, returns="plan")
    def get(self, id: str) -> Plan | None:
        """Return the plan with this id, or None."""

    @rpc_listing(pb.ListPlansRequest, returns="plans")
    def plans(self) -> Iterator[Plan]:
        """Iterate over the stored plans, last used first."""


def _add(batch: Sequence[pb.Action], request_id: str | None) -> Steps[list[Action]]:
    reply = yield build(pb.AddActionsRequest, actions=batch, request_id=request_id)
    return [read(Action, each) for each in reply.actions]


def _report(**outcome: Any) -> Steps[list[Action]]:
    reply = yield build(pb.ReportOutcomeRequest, **outcome)
    return [read(Action, each) for each in reply.actions]

"""PlannerService."""

from __future__ import annotations

from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import parse_object, to_json
from hypnod._contract.limits import require_within
from hypnod.v1 import planner_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER, SECOND
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import each, optional, prepare, time_of
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.planning import catalogue, plans, rules
from hypnod_daemon.subjects.planning.search import FOUND
from hypnod_daemon.subjects.planning.searcher import PlannerSettings, Searcher


class PlannerService(Service):
    """Answers the calls that manage actions and make plans."""

    proto = pb.DESCRIPTOR

    def __init__(self, settings: PlannerSettings) -> None:
        self._settings = settings
        self._searcher = Searcher(settings)

    async def add_actions(self, call: Call, request: pb.AddActionsRequest) -> pb.AddActionsResponse:
        most = self._settings.max_actions
        checked = await prepare(
            request.ByteSize(), lambda: each(request.actions, catalogue.checked)
        )

        def add(tx: Transaction) -> pb.AddActionsResponse:
            return pb.AddActionsResponse(
                actions=each(checked, lambda new: catalogue.put(tx, new, most).message())
            )

        return await call.write(add)

    async def delete_action(
        self, call: Call, request: pb.DeleteActionRequest
    ) -> pb.DeleteActionResponse:
        return await call.erase(
            lambda tx: pb.DeleteActionResponse(existed=catalogue.delete(tx, request.id))
        )

    async def list_actions(
        self, call: Call, request: pb.ListActionsRequest
    ) -> pb.ListActionsResponse:
        return await call.page(
            pb.ListActionsResponse,
            ("",),
            lambda view, last: (
                ((action.name,), action.message()) for action in catalogue.ACTIONS.after(view, last)
            ),
        )

    async def make_plan(self, call: Call, request: pb.MakePlanRequest) -> pb.MakePlanResponse:
        max_steps, seconds = self._bounds(request)
        state = parse_object("state", request.state_json)
        goal = catalogue.clauses_of("goal", request.goal_json, rules.CONDITIONS)
        if not goal:
            raise InvalidArgument(
                'goal is empty. Give conditions, such as {"built": true}.', "MISSING_FIELD"
            )
        asked: dict[str, Any] = {"state": to_json(state), "goal": to_json(goal)}
        asked["question"] = plans.digest(asked["state"], asked["goal"], max_steps)

        def look_up(view: View) -> tuple[list[dict[str, Any]], dict[str, Any] | None]:
            actions = catalogue.for_search(view, request.actions)
            # With the time, since a longer search may do better than a plan that was not proved.
            asked["catalogue"] = plans.digest(actions, seconds)
            return actions, plans.still_valid(view, asked["question"], asked["catalogue"])

        actions, stored = await call.read(look_up)
        answer = stored or await self._searcher.solve(
            seconds, state=rules.nested(state), goal=goal, actions=actions, max_steps=max_steps
        )
        if answer["status"] != FOUND:
            unsolved = pb.Plan(namespace=request.namespace, status=answer["status"])
            unsolved.state_json, unsolved.goal_json = asked["state"], asked["goal"]
            return pb.MakePlanResponse(plan=unsolved)

        def keep(tx: Transaction) -> pb.MakePlanResponse:
            return pb.MakePlanResponse(
                plan=plans.keep(tx, answer, self._settings.max_plans, **asked)
            )

        return await call.write(keep)

    def _bounds(self, request: pb.MakePlanRequest) -> tuple[int, float]:
        settings = self._settings
        require_within("max_steps", request.max_steps, settings.max_steps, "steps")
        seconds = (time_of(request, "timeout") or 0) / SECOND or settings.max_seconds
        if seconds > settings.max_seconds:
            raise InvalidArgument(
                f"timeout is over planner.max_seconds, which is {settings.max_seconds:g}.",
                "LIMIT_EXCEEDED",
            )
        return request.max_steps or settings.max_steps, seconds

    async def get_plan(self, call: Call, request: pb.GetPlanRequest) -> pb.GetPlanResponse:
        plan = await call.read(lambda view: plans.PLANS.get(view, request.id))
        return pb.GetPlanResponse(plan=plan.message() if plan else None)

    async def list_plans(self, call: Call, request: pb.ListPlansRequest) -> pb.ListPlansResponse:
        return await call.page(
            pb.ListPlansResponse,
            (FOREVER,),
            lambda view, before: (
                ((plan.used,), plan.message()) for plan in plans.last_used_first(view, before)
            ),
        )

    async def report_outcome(
        self, call: Call, request: pb.ReportOutcomeRequest
    ) -> pb.ReportOutcomeResponse:
        if bool(request.plan_id) == bool(request.action):
            raise InvalidArgument("Give either a plan's id or an action.", "MISSING_FIELD")
        failed_step, rate = optional(request, "failed_step"), self._settings.learning_rate

        def report(tx: Transaction) -> pb.ReportOutcomeResponse:
            if request.plan_id:
                runs = plans.note_outcome(
                    tx, request.plan_id, failed_step, succeeded=request.succeeded
                )
            else:
                runs = [(catalogue.ACTIONS.require(tx, request.action).name, request.succeeded)]
            tx.emit("planner.reported", request.plan_id or request.action)
            moved = {
                name: catalogue.note_run(tx, action, rate, succeeded=succeeded).message()
                for name, succeeded in runs
                if (action := catalogue.ACTIONS.get(tx, name))
            }
            return pb.ReportOutcomeResponse(actions=moved.values())

        return await call.write(report)

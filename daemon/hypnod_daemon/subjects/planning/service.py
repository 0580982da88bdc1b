"""PlannerService."""

from __future__ import annotations

from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.limits import require_within
from hypnod.v1 import planner_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER, SECOND
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import each, optional, parse_object, prepare, time_of, to_json
from hypnod_daemon.engine.rpc.receipts import restore_content
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.planning import catalogue, plans, rules
from hypnod_daemon.subjects.planning.search import FOUND
from hypnod_daemon.subjects.planning.searcher import PlannerSettings, Searcher


class PlannerService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine, settings: PlannerSettings) -> None:
        self._intake = engine.intake
        self._erasing = engine.erasing
        self._read = engine.store.read
        self._write = engine.receipts.write
        self._settings = settings
        self._searcher = Searcher(settings)

    async def add_actions(self, request: pb.AddActionsRequest) -> pb.AddActionsResponse:
        redactor, most = self._intake.redactor(), self._settings.max_actions
        checked = await prepare(
            request.ByteSize(),
            lambda: each(request.actions, lambda new: catalogue.checked(new, redactor)),
        )

        def add(tx: Transaction) -> pb.AddActionsResponse:
            return pb.AddActionsResponse(
                actions=each(checked, lambda new: catalogue.put(tx, new, most).message())
            )

        return await self._write(request, add, _refill_actions)

    async def delete_action(self, request: pb.DeleteActionRequest) -> pb.DeleteActionResponse:
        return await self._erasing.write(
            request, lambda tx: pb.DeleteActionResponse(existed=catalogue.delete(tx, request.id))
        )

    async def list_actions(self, request: pb.ListActionsRequest) -> pb.ListActionsResponse:
        def list_page(view: View) -> pb.ListActionsResponse:
            (last,) = paging.resume(request, ("",))
            entries = (((action.name,), action.message()) for action in catalogue.after(view, last))
            actions, token = paging.page(request, entries)
            return pb.ListActionsResponse(actions=actions, next_page_token=token)

        return await self._read(request.namespace, list_page)

    async def make_plan(self, request: pb.MakePlanRequest) -> pb.MakePlanResponse:
        max_steps, seconds = self._bounds(request)
        redactor = self._intake.redactor()
        state = redactor.value(parse_object("state", request.state_json), by_field=False)
        goal = catalogue.clauses_of("goal", request.goal_json, rules.CONDITIONS, redactor)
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

        actions, stored = await self._read(request.namespace, look_up)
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

        def refill(view: View, reply: pb.MakePlanResponse) -> None:
            if plan := plans.by_id(view, reply.plan.id):
                restore_content(reply.plan, plan.message())

        return await self._write(request, keep, refill)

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

    async def get_plan(self, request: pb.GetPlanRequest) -> pb.GetPlanResponse:
        plan = await self._read(request.namespace, lambda view: plans.by_id(view, request.id))
        return pb.GetPlanResponse(plan=plan.message() if plan else None)

    async def list_plans(self, request: pb.ListPlansRequest) -> pb.ListPlansResponse:
        def list_page(view: View) -> pb.ListPlansResponse:
            (before,) = paging.resume(request, (FOREVER,))
            entries = (
                ((plan.used,), plan.message()) for plan in plans.last_used_first(view, before)
            )
            found, token = paging.page(request, entries)
            return pb.ListPlansResponse(plans=found, next_page_token=token)

        return await self._read(request.namespace, list_page)

    async def report_outcome(self, request: pb.ReportOutcomeRequest) -> pb.ReportOutcomeResponse:
        if bool(request.plan_id) == bool(request.action):
            raise InvalidArgument("Give either a plan's id or an action.", "MISSING_FIELD")
        failed_step, rate = optional(request, "failed_step"), self._settings.learning_rate

        def report(tx: Transaction) -> pb.ReportOutcomeResponse:
            if request.plan_id:
                runs = plans.note_outcome(
                    tx, request.plan_id, failed_step, succeeded=request.succeeded
                )
            else:
                runs = [(catalogue.require_action(tx, request.action).name, request.succeeded)]
            tx.emit("planner.reported", request.plan_id or request.action)
            moved = {
                name: catalogue.note_run(tx, action, rate, succeeded=succeeded).message()
                for name, succeeded in runs
                if (action := catalogue.by_name(tx, name))
            }
            return pb.ReportOutcomeResponse(actions=moved.values())

        return await self._write(request, report, _refill_actions)


def _refill_actions(view: View, reply: Any) -> None:
    for kept in reply.actions:
        if action := catalogue.by_name(view, kept.id):
            restore_content(kept, action.message())

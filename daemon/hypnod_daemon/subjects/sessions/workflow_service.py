"""WorkflowService."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from hypnod._contract.errors import InvalidArgument
from hypnod.v1 import workflows_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.sessions import workflows
from hypnod_daemon.subjects.sessions.workflows import Workflow

Reply = TypeVar(
    "Reply", pb.StartWorkflowResponse, pb.AdvanceWorkflowResponse, pb.AbandonWorkflowResponse
)


class WorkflowService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine, most: int) -> None:
        self._engine = engine
        self._most = most

    async def start_workflow(self, request: pb.StartWorkflowRequest) -> pb.StartWorkflowResponse:
        if not (feature := self._clean(request.feature)):
            raise InvalidArgument("feature is empty.", "MISSING_FIELD")
        return await self._change(
            request,
            pb.StartWorkflowResponse,
            lambda tx: workflows.start(tx, feature, request.session, self._most),
        )

    async def advance_workflow(
        self, request: pb.AdvanceWorkflowRequest
    ) -> pb.AdvanceWorkflowResponse:
        notes = self._clean(request.notes)
        return await self._change(
            request,
            pb.AdvanceWorkflowResponse,
            lambda tx: workflows.leave_phase(tx, request.id, notes, abandon=False),
        )

    async def abandon_workflow(
        self, request: pb.AbandonWorkflowRequest
    ) -> pb.AbandonWorkflowResponse:
        notes = self._clean(request.notes)
        return await self._change(
            request,
            pb.AbandonWorkflowResponse,
            lambda tx: workflows.leave_phase(tx, request.id, notes, abandon=True),
        )

    def _clean(self, text: str) -> str:
        return self._engine.intake.redactor().text(text).strip()

    async def _change(
        self, request: Any, reply_type: type[Reply], change: Callable[[Transaction], Workflow]
    ) -> Reply:
        def refill(view: View, reply: Reply) -> None:
            if workflow := workflows.by_id(view, reply.workflow.id):
                now, kept = workflow.message(), reply.workflow
                for phase, current in zip(kept.phases, now.phases, strict=False):
                    phase.name, phase.notes = (
                        current.name,
                        current.notes * phase.HasField("left_at"),
                    )
                kept.feature, kept.session, kept.phase = (
                    now.feature,
                    now.session,
                    kept.phases[-1].name,
                )

        return await self._engine.receipts.write(
            request, lambda tx: reply_type(workflow=change(tx).message()), refill
        )

    async def get_workflow(self, request: pb.GetWorkflowRequest) -> pb.GetWorkflowResponse:
        found = self._engine.store.peek(
            request.namespace, lambda view: workflows.by_id(view, request.id)
        )
        return pb.GetWorkflowResponse(workflow=found.message() if found else None)

    async def list_workflows(self, request: pb.ListWorkflowsRequest) -> pb.ListWorkflowsResponse:
        require_among("status", request.status, workflows.STATUSES)

        def list_page(view: View) -> pb.ListWorkflowsResponse:
            (before,) = paging.resume(request, (FOREVER,))
            entries = (
                ((each.seq,), each.message())
                for each in workflows.newest_first(view, request.status, before)
            )
            found, token = paging.page(request, entries)
            return pb.ListWorkflowsResponse(workflows=found, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

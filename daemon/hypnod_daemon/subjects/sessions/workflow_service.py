"""WorkflowService."""

from __future__ import annotations

from functools import partial

from hypnod.v1 import workflows_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.sessions import workflows


class WorkflowService(Service):
    """Answers the calls that start, advance and list workflows."""

    proto = pb.DESCRIPTOR

    def __init__(self, most: int) -> None:
        self._most = most

    async def start_workflow(
        self, call: Call, request: pb.StartWorkflowRequest
    ) -> pb.StartWorkflowResponse:
        def start(tx: Transaction) -> pb.StartWorkflowResponse:
            workflow = workflows.start(tx, request.feature.strip(), request.session, self._most)
            return pb.StartWorkflowResponse(workflow=workflow.message())

        return await call.write(start)

    async def advance_workflow(
        self, call: Call, request: pb.AdvanceWorkflowRequest
    ) -> pb.AdvanceWorkflowResponse:
        leave = partial(workflows.leave_phase, id=request.id, notes=request.notes, abandon=False)
        return await call.write(lambda tx: pb.AdvanceWorkflowResponse(workflow=leave(tx).message()))

    async def abandon_workflow(
        self, call: Call, request: pb.AbandonWorkflowRequest
    ) -> pb.AbandonWorkflowResponse:
        leave = partial(workflows.leave_phase, id=request.id, notes=request.notes, abandon=True)
        return await call.write(lambda tx: pb.AbandonWorkflowResponse(workflow=leave(tx).message()))

    async def get_workflow(
        self, call: Call, request: pb.GetWorkflowRequest
    ) -> pb.GetWorkflowResponse:
        found = call.peek(lambda view: workflows.WORKFLOWS.get(view, request.id))
        return pb.GetWorkflowResponse(workflow=found.message() if found else None)

    async def list_workflows(
        self, call: Call, request: pb.ListWorkflowsRequest
    ) -> pb.ListWorkflowsResponse:
        require_among("status", request.status, workflows.STATUSES)

        return await call.page(
            pb.ListWorkflowsResponse,
            (FOREVER,),
            lambda view, before: (
                ((each.seq,), each.message())
                for each in workflows.newest_first(view, request.status, before)
            ),
        )

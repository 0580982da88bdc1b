"""ProposalService."""

from __future__ import annotations

import json

from hypnod._contract.errors import InvalidArgument
from hypnod.v1 import proposals_pb2 as pb
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.proposals import rows
from hypnod_daemon.subjects.proposals.queue import Detailed, Queue
from hypnod_daemon.subjects.proposals.rows import ProposalRow

_QUOTED_CHARACTERS = 2000
_VERDICTS = {
    rows.APPROVED: pb.VERDICT_APPROVE,
    rows.REJECTED: pb.VERDICT_REJECT,
    rows.REVERTED: pb.VERDICT_REVERT,
}


class ProposalService(Service):
    """Answers the calls that list proposals and decide on them."""

    proto = pb.DESCRIPTOR

    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    async def list_proposals(
        self, call: Call, request: pb.ListProposalsRequest
    ) -> pb.ListProposalsResponse:
        require_among("status", request.status, rows.STATUSES)
        require_among("kind", request.kind, self._queue.kinds)
        status = request.status or rows.PENDING

        return await call.page(
            pb.ListProposalsResponse,
            (rows.CERTAIN + 1, 0),
            lambda view, *before: (
                ((row.confidence, row.seq), self._present(view, row))
                for row in rows.ranked(view, status, before)
                if request.kind in ("", row.kind)
                and (status != rows.PENDING or self._queue.is_open(view, row))
            ),
        )

    async def get_proposal(
        self, call: Call, request: pb.GetProposalRequest
    ) -> pb.GetProposalResponse:
        def get(view: View) -> pb.GetProposalResponse:
            row = rows.PROPOSALS.get(view, request.id)
            return pb.GetProposalResponse(proposal=self._present(view, row) if row else None)

        return await call.read(get)

    async def decide_proposal(
        self, call: Call, request: pb.DecideProposalRequest
    ) -> pb.DecideProposalResponse:
        carry_out = {
            pb.VERDICT_APPROVE: self._queue.approve,
            pb.VERDICT_REJECT: self._queue.reject,
            pb.VERDICT_REVERT: self._queue.revert,
        }.get(request.verdict)
        if carry_out is None:
            raise InvalidArgument("verdict must be to approve, reject or revert.", "BAD_VALUE")

        def decide(tx: Transaction) -> pb.DecideProposalResponse:
            row = carry_out(tx, rows.PROPOSALS.require(tx, request.id))
            return pb.DecideProposalResponse(proposal=self._present(tx, row))

        return await call.write(decide)

    def _present(self, view: View, row: ProposalRow) -> pb.Proposal:
        kind = self._queue.kinds[row.kind]
        proposal = pb.Proposal(
            id=row.id,
            namespace=row.namespace,
            kind=row.kind,
            status=row.status,
            summary=row.summary,
            action=kind.action,
            confidence=row.confidence / rows.CERTAIN,
            created_at=stamp(row.created_at),
            evidence=[
                pb.Evidence(id=id, text=kind.quote(view, id)[:_QUOTED_CHARACTERS])
                for id in rows.evidence(view, row)
            ],
            decisions=[
                pb.Decision(verdict=_VERDICTS[status], agent=agent, at=stamp(at))
                for status, agent, at in rows.decisions(view, row)
            ],
        )
        if isinstance(kind, Detailed):
            kind.add_details(json.loads(row.plan), proposal)
        return proposal

"""`h.proposals`: what the daemon has inferred, and will not act on unasked."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from hypnod._api.drafts import Draft
from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.paths import PathLike
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Mode, Steps, call, send
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import proposals_pb2 as pb


class Verdict(StrEnum):
    """What can be decided about a proposal."""

    APPROVE = "approve"
    REJECT = "reject"
    REVERT = "revert"


@dataclass(frozen=True, slots=True)
class Evidence:
    """A record that supports a proposal."""

    id: str
    text: str


@dataclass(frozen=True, slots=True)
class Decision:
    """A verdict on a proposal, with who gave it and when."""

    verdict: Verdict
    agent: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Proposal:
    """A change that the daemon suggests, with its evidence and the decisions on it."""

    id: str
    kind: str
    status: str
    confidence: float
    summary: str
    action: str
    evidence: list[Evidence]
    decisions: list[Decision]
    model: str
    draft: Draft | None
    created_at: datetime
    namespace: str


class Proposals(Calls[Mode]):
    """`h.proposals`: changes that the daemon suggests, for you to approve or reject."""

    @rpc_listing(pb.ListProposalsRequest, returns="proposals")
    def list(self, *, status: str = "pending", kind: str | None = None) -> Iterator[Proposal]:
        """Iterate over the proposals with a status, by default pending, most confident first."""

    @call
    def get(self, id: str) -> Steps[Proposal | None]:
        """Return the proposal with this id, or None."""
        return _get(id)

    @call
    def approve(
        self,
        id: str,
        *,
        project: PathLike | None = None,
        overwrite: bool = False,
        request_id: str | None = None,
    ) -> Steps[Proposal]:
        """Apply a proposal's action, and write its draft file, if any, into the project."""
        before = yield from _get(id)
        if before and before.draft:
            before.draft.target(project, overwrite=overwrite)  # Refuses while nothing has changed.
        approved = yield from _decide(id, pb.VERDICT_APPROVE, request_id)
        if approved.draft:
            try:
                approved.draft.write(project, overwrite=overwrite)
            except OSError as error:
                raise FailedPrecondition(
                    f"It is approved, but its file could not be written: {error}. Revert it, and "
                    "approve it again once that is fixed.",
                    "STORAGE_FAILED",
                ) from error
        return approved

    @rpc(pb.DecideProposalRequest, returns="proposal", verdict=pb.VERDICT_REJECT)
    def reject(self, id: str, *, request_id: str | None = None) -> Proposal:
        """Reject a proposal, so that it is not made again."""

    @rpc(pb.DecideProposalRequest, returns="proposal", verdict=pb.VERDICT_REVERT)
    def revert(self, id: str, *, request_id: str | None = None) -> Proposal:
        """Undo the action of a proposal that was approved."""


def _get(id: str) -> Steps[Proposal | None]:
    reply = yield from send(build(pb.GetProposalRequest, id=id), pb.GetProposalResponse)
    return read(Proposal, reply.proposal) if reply.HasField("proposal") else None


def _decide(id: str, verdict: int, request_id: str | None) -> Steps[Proposal]:
    request = build(pb.DecideProposalRequest, id=id, verdict=verdict, request_id=request_id)
    return read(Proposal, (yield request).proposal)

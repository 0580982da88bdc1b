"""`h.proposals`: what the daemon has inferred, and will not act on unasked."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from hypnod._api.drafts import Draft
from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.paths import PathLike
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import proposals_pb2 as pb


class Verdict(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    REVERT = "revert"


@dataclass(frozen=True, slots=True)
class Evidence:
    id: str
    text: str


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    agent: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Proposal:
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
    @listing
    def list(self, *, status: str = "pending", kind: str | None = None) -> Feed[Proposal]:
        """Most confident first."""
        request = build(pb.ListProposalsRequest, status=status, kind=kind)
        return Feed(request, lambda page: (read(Proposal, each) for each in page.proposals))

    @call
    def get(self, id: str) -> Steps[Proposal | None]:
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
        """Apply its action, and write its draft, if it has one, into the project."""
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

    @call
    def reject(self, id: str, *, request_id: str | None = None) -> Steps[Proposal]:
        """Keep it from coming back."""
        return _decide(id, pb.VERDICT_REJECT, request_id)

    @call
    def revert(self, id: str, *, request_id: str | None = None) -> Steps[Proposal]:
        """Undo one that was approved."""
        return _decide(id, pb.VERDICT_REVERT, request_id)


def _get(id: str) -> Steps[Proposal | None]:
    reply = yield from send(build(pb.GetProposalRequest, id=id), pb.GetProposalResponse)
    return read(Proposal, reply.proposal) if reply.HasField("proposal") else None


def _decide(id: str, verdict: int, request_id: str | None) -> Steps[Proposal]:
    request = build(pb.DecideProposalRequest, id=id, verdict=verdict, request_id=request_id)
    return read(Proposal, (yield request).proposal)

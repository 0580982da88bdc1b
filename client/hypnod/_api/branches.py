"""`h.branches`: what is known about a line of work, across sessions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from hypnod._api.session_records import Pairs, Work, tasks_of, work_of
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import branches_pb2 as pb


@dataclass(frozen=True, slots=True)
class Branch:
    name: str
    feature: str
    phase: str
    plan: str
    pending: list[str]
    work: Work | None
    sessions: int
    archived: bool
    updated_at: datetime
    namespace: str
    agent: str


class Branches(Calls[Mode]):
    @call
    def update(
        self,
        name: str,
        *,
        feature: str | None = None,
        phase: str | None = None,
        plan: str | None = None,
        pending: Iterable[str] | None = None,
        completed: Iterable[str] | None = None,
        decisions: Pairs | None = None,
        errors: Pairs | None = None,
        files: Iterable[str] | None = None,
        request_id: str | None = None,
    ) -> Steps[Branch]:
        """Create it if need be. The first four replace what it has; the others are appended."""
        request = build(
            pb.UpdateBranchRequest,
            name=name,
            feature=feature,
            phase=phase,
            plan=plan,
            pending=tasks_of(pending),
            work=work_of(decisions, errors, completed=completed, files=files),
            request_id=request_id,
        )
        return read(Branch, (yield request).branch)

    @call
    def promote(self, session: str, *, request_id: str | None = None) -> Steps[Branch]:
        """Fold a session into its branch, once."""
        return read(
            Branch,
            (yield build(pb.PromoteSessionRequest, session=session, request_id=request_id)).branch,
        )

    @call
    def merge(self, name: str, *, request_id: str | None = None) -> Steps[Branch]:
        """Archive it."""
        return read(
            Branch, (yield build(pb.MergeBranchRequest, name=name, request_id=request_id)).branch
        )

    @call
    def get(self, name: str) -> Steps[Branch | None]:
        reply = yield from send(build(pb.GetBranchRequest, name=name), pb.GetBranchResponse)
        return read(Branch, reply.branch) if reply.HasField("branch") else None

    @listing
    def list(self, *, archived: bool = False) -> Feed[Branch]:
        """By name, without their `work`."""
        request = build(pb.ListBranchesRequest, archived=archived)
        return Feed(request, lambda page: (read(Branch, each) for each in page.branches))

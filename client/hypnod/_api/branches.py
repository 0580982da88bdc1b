"""`h.branches`: what is known about a line of work, across sessions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from hypnod._api.session_records import Pairs, Work, tasks_of, work_of
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Mode, Steps, call
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import branches_pb2 as pb


@dataclass(frozen=True, slots=True)
class Branch:
    """What is known about a line of work: its plan, its open tasks and the work done."""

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
    """`h.branches`: what is known about each line of work, across sessions."""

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
        """Create or change a branch, and return it.

        `feature`, `phase`, `plan` and `pending` replace what it has. The other lists are appended.
        """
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

    @rpc(pb.PromoteSessionRequest, returns="branch")
    def promote(self, session: str, *, request_id: str | None = None) -> Branch:
        """Add a session's work to its branch, and return the branch. A repeat adds what is new."""

    @rpc(pb.MergeBranchRequest, returns="branch")
    def merge(self, name: str, *, request_id: str | None = None) -> Branch:
        """Archive a branch whose work is finished, and return it."""

    @rpc(pb.GetBranchRequest, returns="branch")
    def get(self, name: str) -> Branch | None:
        """Return the branch with this name, or None."""

    @rpc_listing(pb.ListBranchesRequest, returns="branches")
    def list(self, *, archived: bool = False) -> Iterator[Branch]:
        """Iterate over the open branches, or the archived ones, by name and without `work`."""

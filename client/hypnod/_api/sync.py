"""`h.sync`: how sharing through Postgres stands."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta

from hypnod._contract.errors import FailedPrecondition
from hypnod._contract.wire import read
from hypnod._runtime.calls import Calls, Mode, Steps, call, send
from hypnod.v1 import sync_pb2 as pb


@dataclass(frozen=True, slots=True)
class SharedNamespace:
    """How far one namespace is from agreeing with its copy in Postgres."""

    name: str
    whole: bool
    shared: int
    unsent: int
    behind: int
    lag: timedelta
    refused: int
    in_step: bool


@dataclass(frozen=True, slots=True)
class SyncStatus:
    """The state of sharing: the server, any problem with it, and each shared namespace.

    Unless the daemon is `listening` for others' changes it polls for them, and says why.
    """

    server: str | None
    problem: str | None
    namespaces: list[SharedNamespace]
    listening: bool = False
    why_polling: str | None = None

    @property
    def in_step(self) -> bool:
        """Whether there is no problem, and nothing is on its way to or from Postgres."""
        return not self.problem and all(each.in_step for each in self.namespaces)


@dataclass(frozen=True, slots=True)
class Difference:
    """A record on which this machine and Postgres disagree."""

    record: str
    id: str
    problem: str


@dataclass(frozen=True, slots=True)
class Verified:
    """The result of comparing a namespace with its copy in Postgres."""

    namespace: str
    agreed: int
    pending: int
    differences: list[Difference]


def _status() -> Steps[SyncStatus]:
    return read(SyncStatus, (yield pb.GetSyncStatusRequest(refresh=True)))


class Sharing(Calls[Mode]):
    """`h.sync`: check on the namespaces that are shared through Postgres."""

    @call
    def status(self) -> Steps[SyncStatus]:
        """Return how far each shared namespace is from agreeing with Postgres."""
        return _status()

    @call
    def wait(self) -> Steps[None]:
        """Wait until nothing is on its way to or from Postgres. Raises during an outage."""
        while not (status := (yield from _status())).in_step:
            if status.problem:
                raise FailedPrecondition(status.problem, "NO_POSTGRES")

    @call
    def verify(self, *, repair: bool = False) -> Steps[Verified]:
        """Compare this namespace with Postgres. Where they differ, `repair` takes its version."""
        request, agreed, pending = pb.VerifySyncRequest(repair=repair), 0, 0
        differences: list[Difference] = []
        while True:
            page = yield from send(request, pb.VerifySyncResponse)
            agreed, pending = agreed + page.agreed, pending + page.pending
            differences += [read(Difference, each) for each in page.differences]
            if not page.next_page_token:
                return Verified(request.namespace, agreed, pending, differences)
            request.page_token = page.next_page_token

"""`h.admin` and `h.namespaces`: the daemon itself."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from hypnod._api.records import Erasure
from hypnod._api.sleep import SleepReport, await_report
from hypnod._contract.namespaces import require_namespace
from hypnod._contract.paths import PathLike
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Mode, Steps, call, send
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import admin_pb2 as pb
from hypnod.v1 import care_pb2, sleep_pb2, spool_pb2


@dataclass(frozen=True, slots=True)
class Status:
    """The counts for a client's namespace, followed by the health of the daemon."""

    namespace: str
    total: int
    hidden: int
    cherished: int
    states: dict[str, int]
    kinds: dict[str, int]
    data: int
    records: dict[str, int]
    active_days: int
    proposals: int
    asleep: bool
    last_sleep_at: datetime | None
    next_sleep_at: datetime | None
    sleep_scheduled: bool
    suggestions: list[str]

    degraded: list[str]
    model: str
    model_state: str
    backlog: int
    embedding_failures: int
    file_bytes: int
    index_bytes: int
    index_loads: int
    revision: int
    version: str
    pid: int
    home: str
    started_at: datetime
    now: datetime
    # Empty and zero without an LLM.
    llm_model: str = ""
    llm_tokens_today: int = 0
    llm_daily_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Check:
    """The result of one of the checks that `doctor` runs."""

    name: str
    # "ok", "repaired" or "problem".
    status: str
    detail: str


@dataclass(frozen=True, slots=True)
class RefusedWrite:
    """A write given to `later` that the daemon refused, with the reason and its spooled line."""

    at: datetime
    reason: str
    line: str


@dataclass(frozen=True, slots=True)
class IdMatch:
    """A record whose id begins with a prefix, and the start of its text or title."""

    id: str
    summary: str


def get_status() -> Steps[Status]:
    """Fetch the namespace's counts and the daemon's health."""
    return read(Status, (yield pb.GetStatusRequest()))


class Admin(Calls[Mode]):
    """`h.admin`: the daemon's health, backups, metrics and sleep reports."""

    @rpc(pb.PingRequest, returns="revision")
    def ping(self) -> int:
        """Check that the daemon answers, and return the store's revision."""

    @rpc(pb.FindIdsRequest, returns="matches")
    def find_ids(self, record: str, prefix: str) -> list[IdMatch]:
        """Return up to 20 records, of a type such as "memory", whose ids begin with `prefix`.

        A whole id matches only itself.
        """

    @call
    def wait_indexed(self) -> Steps[None]:
        """Wait until all that was written before has its vector, however long that takes.

        Raises `FailedPrecondition` if the model cannot be loaded.
        """
        request = pb.WaitIndexedRequest()
        while True:
            reply = yield from send(request, pb.WaitIndexedResponse)
            if reply.done:
                return
            request.mark = reply.mark

    @call
    def undo_sleep(self, report_id: str, *, request_id: str | None = None) -> Steps[SleepReport]:
        """Reverse a sleep cycle, its pruning included. What was edited since is left alone."""
        return await_report(build(sleep_pb2.UndoSleepRequest, id=report_id, request_id=request_id))

    @call
    def sleep_report(self, report_id: str) -> Steps[SleepReport]:
        """Return the report of one sleep cycle, with its changes."""
        return read(
            SleepReport, (yield build(sleep_pb2.GetSleepReportRequest, id=report_id)).report
        )

    @rpc_listing(sleep_pb2.ListSleepReportsRequest, returns="reports")
    def sleep_reports(self) -> Iterator[SleepReport]:
        """Iterate over the sleep reports, latest first, with counts but without changes."""

    @call
    def backup(self, file: PathLike) -> Steps[Path]:
        """Have the daemon write a verified copy of its whole database, while clients go on."""
        path = Path(file).expanduser().absolute()
        yield build(care_pb2.MakeBackupRequest, path=str(path))
        return path

    @rpc(care_pb2.RunDoctorRequest, returns="checks")
    def doctor(self, *, repair: bool = False) -> list[Check]:
        """Check the database and the daemon. `repair` rebuilds what can be derived again."""

    @rpc(care_pb2.GetMetricsRequest, returns="text")
    def metrics(self) -> str:
        """Return the daemon's metrics, in Prometheus' text format."""

    @rpc_listing(spool_pb2.ListRefusedWritesRequest, returns="writes")
    def refused_writes(self) -> Iterator[RefusedWrite]:
        """Iterate over the writes given to `later` that the daemon refused, latest first."""

    @rpc(spool_pb2.ClearRefusedWritesRequest, returns="removed")
    def clear_refused_writes(self, *, request_id: str | None = None) -> int:
        """Delete the spooled writes that the daemon refused, and return how many there were."""

    @rpc(pb.AdvanceClockRequest)
    def advance_clock(self, by: timedelta) -> None:
        """Move a test clock on. `hypnod.testing.Daemon.advance` is the usual way."""


class Namespaces(Calls[Mode]):
    """`h.namespaces`: list and erase the daemon's namespaces."""

    @rpc_listing(pb.ListNamespacesRequest, returns="names", page_size=1000)
    def list(self) -> Iterator[str]:
        """Iterate over the names of the daemon's namespaces."""

    @call
    def erase(self, name: str, *, request_id: str | None = None) -> Steps[Erasure]:
        """Delete everything in a namespace from the disk. This cannot be undone."""
        name = require_namespace(name)
        request = build(pb.EraseNamespaceRequest, name=name, request_id=request_id)
        return read(Erasure, (yield request))

"""`h.admin` and `h.namespaces`: the daemon itself."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from hypnod._api.records import Erasure
from hypnod._api.sleep import SleepReport, await_report
from hypnod._contract.namespaces import require_namespace
from hypnod._contract.paths import PathLike
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import admin_pb2 as pb
from hypnod.v1 import care_pb2, sleep_pb2, spool_pb2


@dataclass(frozen=True, slots=True)
class Status:
    """The client's namespace, then the daemon. admin.proto explains each field."""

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


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    # "ok", "repaired" or "problem".
    status: str
    detail: str


@dataclass(frozen=True, slots=True)
class RefusedWrite:
    at: datetime
    reason: str
    line: str


def get_status() -> Steps[Status]:
    return read(Status, (yield pb.GetStatusRequest()))


class Admin(Calls[Mode]):
    @call
    def ping(self) -> Steps[int]:
        """The store's revision, by the cheapest call there is."""
        return (yield from send(pb.PingRequest(), pb.PingResponse)).revision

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
        """Reverse a cycle, its pruning included. What has been edited since is spared."""
        return await_report(build(sleep_pb2.UndoSleepRequest, id=report_id, request_id=request_id))

    @call
    def sleep_report(self, report_id: str) -> Steps[SleepReport]:
        return read(
            SleepReport, (yield build(sleep_pb2.GetSleepReportRequest, id=report_id)).report
        )

    @listing
    def sleep_reports(self) -> Feed[SleepReport]:
        """Latest first, with their counts but without their changes."""
        request = sleep_pb2.ListSleepReportsRequest()
        return Feed(request, lambda page: (read(SleepReport, each) for each in page.reports))

    @call
    def backup(self, file: PathLike) -> Steps[Path]:
        """Have the daemon write a verified copy of its whole database, while clients go on."""
        path = Path(file).expanduser().absolute()
        yield build(care_pb2.MakeBackupRequest, path=str(path))
        return path

    @call
    def doctor(self, *, repair: bool = False) -> Steps[list[Check]]:
        """Check the whole file and the daemon. `repair` rebuilds what can be derived again."""
        reply = yield care_pb2.RunDoctorRequest(repair=repair)
        return [read(Check, each) for each in reply.checks]

    @call
    def metrics(self) -> Steps[str]:
        """In Prometheus' text format."""
        return (yield from send(care_pb2.GetMetricsRequest(), care_pb2.GetMetricsResponse)).text

    @listing
    def refused_writes(self) -> Feed[RefusedWrite]:
        """Those given to `later` that the daemon set aside, latest first."""
        request = spool_pb2.ListRefusedWritesRequest()
        return Feed(request, lambda page: (read(RefusedWrite, each) for each in page.writes))

    @call
    def clear_refused_writes(self, *, request_id: str | None = None) -> Steps[int]:
        request = build(spool_pb2.ClearRefusedWritesRequest, request_id=request_id)
        return (yield from send(request, spool_pb2.ClearRefusedWritesResponse)).removed

    @call
    def advance_clock(self, by: timedelta) -> Steps[None]:
        """Move a test clock on. `hypnod.testing.Daemon.advance` is the usual way."""
        yield build(pb.AdvanceClockRequest, by=by)


class Namespaces(Calls[Mode]):
    @listing
    def list(self) -> Feed[str]:
        return Feed(pb.ListNamespacesRequest(page_size=1000), lambda page: page.names)

    @call
    def erase(self, name: str, *, request_id: str | None = None) -> Steps[Erasure]:
        """Take everything in a namespace off the disk, for good."""
        name = require_namespace(name)
        request = build(pb.EraseNamespaceRequest, name=name, request_id=request_id)
        return read(Erasure, (yield request))

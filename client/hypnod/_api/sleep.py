"""Sleep reports, and the steps of the calls that wait for one."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Steps, send
from hypnod.v1 import sleep_pb2 as pb

# A cycle may outlast any timeout, so the client asks again and again under one request id.
_POLL_MILLISECONDS = 500


@dataclass(frozen=True, slots=True)
class SleepChange:
    """One thing that a sleep cycle did to a record, and why."""

    action: str
    subject: str
    reason: str
    # For a fact, what it says now, and after an arrow what replaced it.
    text: str = ""


@dataclass(frozen=True, slots=True)
class SleepReport:
    """What a sleep cycle changed, or in a dry run would change, and how it ended."""

    id: str
    counts: dict[str, int]
    changes: list[SleepChange]
    outcome: str
    error: str | None
    dry_run: bool
    trigger: str
    started_at: datetime
    finished_at: datetime | None
    undone_at: datetime | None
    reversed: int
    spared: int
    namespace: str


def consolidate(dry_run: bool, request_id: str | None) -> Steps[SleepReport]:
    """Start a sleep cycle, and wait for its report."""
    return await_report(build(pb.ConsolidateRequest, dry_run=dry_run, request_id=request_id))


def wake() -> Steps[bool]:
    """Stop the namespace's sleep cycle, and return whether one was running."""
    return (yield from send(pb.WakeRequest(), pb.WakeResponse)).was_asleep


def await_report(request: Any) -> Steps[SleepReport]:
    """Repeat a request until its reply has the sleep report."""
    request.wait.FromMilliseconds(_POLL_MILLISECONDS)
    while True:
        reply = yield request
        if reply.HasField("report"):
            return read(SleepReport, reply.report)

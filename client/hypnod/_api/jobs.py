"""`h.jobs`: what the daemon does by itself, in all namespaces."""

from __future__ import annotations

import builtins
from dataclasses import dataclass
from datetime import datetime, timedelta

from hypnod._runtime.calls import Calls, Mode
from hypnod._runtime.rpc import rpc
from hypnod.v1 import jobs_pb2 as pb


@dataclass(frozen=True, slots=True)
class Job:
    """A task that the daemon runs at an interval, with a record of its runs."""

    name: str
    every: timedelta
    paused: bool
    runs: int
    failures: int
    last_run_at: datetime | None
    error: str | None


@dataclass(frozen=True, slots=True)
class Hook:
    """A handler that the daemon runs on events. It is disabled if it keeps failing."""

    name: str
    enabled: bool
    strikes: int
    cursor: int
    error: str | None


class Jobs(Calls[Mode]):
    """`h.jobs`: the jobs and hooks that the daemon runs by itself, for all namespaces."""

    @rpc(pb.ListJobsRequest, returns="jobs")
    def list(self) -> builtins.list[Job]:
        """Return all of the daemon's periodic jobs."""

    @rpc(pb.RunJobRequest, returns="job")
    def run(self, name: str) -> Job:
        """Run a job now and wait for it. If it fails, the result has the `error`."""

    @rpc(pb.PauseJobRequest, returns="job")
    def pause(self, name: str) -> Job:
        """Stop a job from running on its schedule, until `resume`."""

    @rpc(pb.PauseJobRequest, returns="job", paused=False)
    def resume(self, name: str) -> Job:
        """Put a paused job back on its schedule."""

    @rpc(pb.ListHooksRequest, returns="hooks")
    def hooks(self) -> builtins.list[Hook]:
        """Return all of the daemon's event hooks."""

    @rpc(pb.EnableHookRequest, returns="hook")
    def enable_hook(self, name: str) -> Hook:
        """Enable a disabled hook and let it catch up. If it fails, the result has the `error`."""

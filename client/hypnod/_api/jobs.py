"""`h.jobs`: what the daemon does by itself, in all namespaces."""

from __future__ import annotations

import builtins
from dataclasses import dataclass
from datetime import datetime, timedelta

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Mode, Steps, call
from hypnod.v1 import jobs_pb2 as pb


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    every: timedelta
    paused: bool
    runs: int
    failures: int
    last_run_at: datetime | None
    error: str | None


@dataclass(frozen=True, slots=True)
class Hook:
    name: str
    enabled: bool
    strikes: int
    cursor: int
    error: str | None


class Jobs(Calls[Mode]):
    @call
    def list(self) -> Steps[builtins.list[Job]]:
        return [read(Job, job) for job in (yield pb.ListJobsRequest()).jobs]

    @call
    def run(self, name: str) -> Steps[Job]:
        """Run a job now and wait for it. If it fails, the result has the `error`."""
        return read(Job, (yield build(pb.RunJobRequest, name=name)).job)

    @call
    def pause(self, name: str) -> Steps[Job]:
        return read(Job, (yield build(pb.PauseJobRequest, name=name)).job)

    @call
    def resume(self, name: str) -> Steps[Job]:
        return read(Job, (yield build(pb.PauseJobRequest, name=name, paused=False)).job)

    @call
    def hooks(self) -> Steps[builtins.list[Hook]]:
        return [read(Hook, hook) for hook in (yield pb.ListHooksRequest()).hooks]

    @call
    def enable_hook(self, name: str) -> Steps[Hook]:
        """Let a hook that was disabled catch up. If it fails again, the result has the `error`."""
        return read(Hook, (yield build(pb.EnableHookRequest, name=name)).hook)

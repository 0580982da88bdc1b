"""JobService."""

from __future__ import annotations

from hypnod.v1 import jobs_pb2 as pb
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import optional, stamp
from hypnod_daemon.engine.store.store import EVERYWHERE


class JobService(Service):
    """Answers the calls that list and control jobs and hooks."""

    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine) -> None:
        self._store = engine.store
        self._scheduler = engine.scheduler
        self._hooks = engine.hooks

    async def list_jobs(self, call: Call, request: pb.ListJobsRequest) -> pb.ListJobsResponse:
        return pb.ListJobsResponse(jobs=map(self._job, self._scheduler.jobs))

    async def run_job(self, call: Call, request: pb.RunJobRequest) -> pb.RunJobResponse:
        await self._scheduler.run_now(request.name)
        return pb.RunJobResponse(job=self._job(request.name))

    async def pause_job(self, call: Call, request: pb.PauseJobRequest) -> pb.PauseJobResponse:
        await self._scheduler.pause(request.name, paused=optional(request, "paused", True))
        return pb.PauseJobResponse(job=self._job(request.name))

    async def list_hooks(self, call: Call, request: pb.ListHooksRequest) -> pb.ListHooksResponse:
        return pb.ListHooksResponse(hooks=map(self._hook, self._hooks.hooks))

    async def enable_hook(self, call: Call, request: pb.EnableHookRequest) -> pb.EnableHookResponse:
        await self._hooks.enable(request.name)
        return pb.EnableHookResponse(hook=self._hook(request.name))

    def _job(self, name: str) -> pb.Job:
        row = self._store.peek(EVERYWHERE, lambda view: self._scheduler.state(view, name))
        job = pb.Job(
            name=name,
            paused=bool(row.paused),
            runs=row.runs,
            failures=row.failures,
            last_run_at=stamp(row.last_run_at),
            error=row.error,
        )
        job.every.FromMicroseconds(self._scheduler.jobs[name].every)
        return job

    def _hook(self, name: str) -> pb.Hook:
        row = self._store.peek(EVERYWHERE, lambda view: self._hooks.state(view, name))
        return pb.Hook(enabled=row.enabled, **row._asdict())

"""CareService."""

from __future__ import annotations

from hypnod.v1 import care_pb2 as pb
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.store.store import EVERYWHERE
from hypnod_daemon.operations import doctor, metrics
from hypnod_daemon.operations.backups import Backups


class CareService(Service):
    """Answers the calls for backups, the doctor's checks and metrics."""

    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine, backups: Backups) -> None:
        self._engine = engine
        self._backups = backups

    async def make_backup(self, call: Call, request: pb.MakeBackupRequest) -> pb.MakeBackupResponse:
        return pb.MakeBackupResponse(bytes=await self._backups.write_to(request.path))

    async def run_doctor(self, call: Call, request: pb.RunDoctorRequest) -> pb.RunDoctorResponse:
        return pb.RunDoctorResponse(
            checks=await doctor.examine(self._engine, repair=request.repair)
        )

    async def get_metrics(self, call: Call, request: pb.GetMetricsRequest) -> pb.GetMetricsResponse:
        engine = self._engine
        problems, (backlog, _) = await engine.store.read(
            EVERYWHERE, lambda view: (engine.problems(view), engine.backlog.totals(view))
        )
        return pb.GetMetricsResponse(text=metrics.render(engine, len(problems), backlog))

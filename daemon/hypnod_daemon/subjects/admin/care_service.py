"""CareService."""

from __future__ import annotations

from hypnod.v1 import care_pb2 as pb
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.store.store import EVERYWHERE
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.admin import doctor
from hypnod_daemon.subjects.admin.backups import Backups


class CareService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._backups = Backups(engine)

    async def make_backup(self, request: pb.MakeBackupRequest) -> pb.MakeBackupResponse:
        return pb.MakeBackupResponse(bytes=await self._backups.write_to(request.path))

    async def run_doctor(self, request: pb.RunDoctorRequest) -> pb.RunDoctorResponse:
        return pb.RunDoctorResponse(
            checks=await doctor.examine(self._engine, repair=request.repair)
        )

    async def get_metrics(self, request: pb.GetMetricsRequest) -> pb.GetMetricsResponse:
        from hypnod_daemon.subjects.admin import metrics  # Its library is slow to import.

        engine = self._engine
        problems, (backlog, _) = await engine.store.read(
            EVERYWHERE, lambda view: (engine.problems(view), engine.backlog.totals(view))
        )
        return pb.GetMetricsResponse(text=metrics.render(engine, len(problems), backlog))

from __future__ import annotations

from collections.abc import Sequence

from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.admin.care_service import CareService
from hypnod_daemon.subjects.admin.job_service import JobService
from hypnod_daemon.subjects.admin.service import AdminService
from hypnod_daemon.subjects.admin.sleep_service import SleepService
from hypnod_daemon.subjects.admin.spool_service import SpoolService
from hypnod_daemon.subjects.admin.sync_service import SyncService
from hypnod_daemon.subjects.admin.transfer_service import TransferService


class Admin(Subject):
    def __init__(self, engine: Engine, others: Sequence[Subject]) -> None:
        self.services = [
            AdminService(engine, others),
            SleepService(engine),
            JobService(engine),
            CareService(engine),
            TransferService(engine),
            SpoolService(engine),
            SyncService(engine),
        ]

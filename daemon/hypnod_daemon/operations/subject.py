"""Gathers the services that run the daemon."""

from __future__ import annotations

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.operations.backups import Backups
from hypnod_daemon.operations.care_service import CareService
from hypnod_daemon.operations.job_service import JobService
from hypnod_daemon.operations.service import AdminService
from hypnod_daemon.operations.sleep_service import SleepService
from hypnod_daemon.operations.spool_service import SpoolService
from hypnod_daemon.operations.sync_service import SyncService
from hypnod_daemon.operations.transfer_service import TransferService


def operations(engine: Engine) -> Contribution:
    """Unlike a subject, these work on the engine as a whole."""
    backups = Backups(engine)
    return Contribution(
        services=[
            AdminService(engine),
            SleepService(engine.sleeper),
            JobService(engine),
            CareService(engine, backups),
            TransferService(engine),
            SpoolService(engine.spool),
            SyncService(engine),
        ],
        identified={"sleep cycle": "SELECT namespace, id, '' FROM sleep_cycles"},
        sweeps=[backups.expire],
        jobs=backups.jobs(),
    )

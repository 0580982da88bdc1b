from __future__ import annotations

from collections.abc import Sequence

from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.admin.service import AdminService


class Admin(Subject):
    def __init__(self, engine: Engine, others: Sequence[Subject]) -> None:
        self.services = [AdminService(engine, others)]

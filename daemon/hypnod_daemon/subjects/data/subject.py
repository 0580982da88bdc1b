"""Puts the data subject together."""

from __future__ import annotations

from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.jobs.scheduler import Job
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.data import export, reading
from hypnod_daemon.subjects.data.scratch import Scratch, ScratchSettings
from hypnod_daemon.subjects.data.service import DataService
from hypnod_daemon.subjects.data.shared import SharedData
from hypnod_daemon.subjects.data.writing import DataWriter, prune_expired
from hypnod_daemon.subjects.memory import Memory


class Data:
    """Bytes under an id, in the scratch, durable and shared tiers."""

    def __init__(self, engine: Engine, memory: Memory) -> None:
        writer = DataWriter(memory, engine.sharing)
        settings = engine.config.section("scratch", ScratchSettings())
        scratch = Scratch(engine.store, engine.health, writer, settings)
        self.contribution = Contribution(
            schemas=[Schema.beside("data", __file__)],
            identified={"datum": "SELECT namespace, id, '' FROM data"},
            records=[export.DATUM, export.statements(memory.writing, writer)],
            shared=[SharedData(writer)],
            services=[DataService(engine.sharing, writer, scratch)],
            status=[_report],
            sweeps=[lambda: prune_expired(engine.store, writer)],
            jobs=[Job("promote", 0, scratch.promote_due)],
            before_copying=[scratch.promote_all],
            before_erasing=[scratch.erase],
            erasers=[writer.eraser],
            memory_traces=[writer.erase_source],
        )


def _report(view: View, status: GetStatusResponse) -> None:
    status.data = reading.count(view, "", None)

from __future__ import annotations

from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.jobs.scheduler import Job
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.data import export, reading
from hypnod_daemon.subjects.data.scratch import Scratch, ScratchSettings
from hypnod_daemon.subjects.data.service import DataService
from hypnod_daemon.subjects.data.shared import SharedData
from hypnod_daemon.subjects.data.writing import DataWriter, prune_expired
from hypnod_daemon.subjects.memory.subject import Memory


class Data(Subject):
    schema = Schema.beside(__file__)

    def __init__(self, engine: Engine, memory: Memory) -> None:
        writer = DataWriter(engine.intake, memory, engine.sharing)
        engine.sharing.add(SharedData(writer))
        memory.lifecycle.on_erase.append(writer.erase_source)
        engine.erasing.add(writer.eraser)
        engine.housekeeping.add(lambda: prune_expired(engine.store, writer))
        scratch = Scratch(
            engine.store, engine.health, writer, engine.config.section("scratch", ScratchSettings())
        )
        engine.settlers.append(scratch.promote_all)
        engine.before_erasing.append(scratch.erase)
        engine.scheduler.add(Job("promote", 0, scratch.promote_due))
        engine.records.add(export.DATUM, export.statements(memory.writing, writer))
        self.services = [DataService(engine, writer, scratch)]

    def report(self, view: View, status: GetStatusResponse) -> None:
        status.data = reading.count(view, "", None)

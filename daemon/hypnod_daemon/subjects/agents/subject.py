from __future__ import annotations

from functools import partial

from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Engine, Subject
from hypnod_daemon.subjects.agents import export, hints, registry
from hypnod_daemon.subjects.agents.hint_service import HintService
from hypnod_daemon.subjects.agents.presence import Presence
from hypnod_daemon.subjects.agents.service import AgentService


class Agents(Subject):
    schema = Schema.beside(__file__)

    def __init__(self, engine: Engine) -> None:
        settings = engine.config.section("agents", registry.AgentSettings())
        self._presence = Presence(engine.store, engine.health)
        self.services = [
            AgentService(engine, self._presence, settings),
            HintService(engine, engine.config.section("hints", hints.HintSettings())),
        ]
        engine.records.add(export.AGENT, export.HINT)
        engine.on_call.append(self._presence.note)
        engine.housekeeping.add(self._presence.settle)
        engine.housekeeping.add_repeated(partial(registry.prune, settings))
        engine.housekeeping.add_repeated(hints.prune)

    async def flush(self) -> None:
        await self._presence.settle()

"""Puts the agents subject together."""

from __future__ import annotations

from functools import partial

from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.agents import export, hints, registry
from hypnod_daemon.subjects.agents.hint_service import HintService
from hypnod_daemon.subjects.agents.presence import Presence
from hypnod_daemon.subjects.agents.service import AgentService


class Agents:
    """The registry of agents, and their hints."""

    def __init__(self, engine: Engine) -> None:
        settings = engine.config.section("agents", registry.AgentSettings())
        presence = Presence(engine.store, engine.health)
        self.contribution = Contribution(
            schemas=[Schema.beside("agents", __file__)],
            records=[export.AGENT, export.HINT],
            services=[
                AgentService(presence, settings),
                HintService(engine.config.section("hints", hints.HintSettings())),
            ],
            observers=[presence.note],
            sweeps=[presence.settle],
            flushes=[presence.settle],
            pruners=[partial(registry.prune, settings), hints.prune],
        )

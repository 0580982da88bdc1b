"""The SQL of agents, and the state that follows from their last call."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import NamedTuple

from hypnod.v1 import agents_pb2 as pb
from hypnod_daemon.engine.clock import DAY, HOUR, MINUTE
from hypnod_daemon.engine.rpc.messages import stamp
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.horizon import trusted_now
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction

ACTIVE, IDLE, TERMINATED = STATES = ("active", "idle", "terminated")


@dataclass(frozen=True)
class AgentSettings:
    """The settings under [agents]."""

    idle_minutes: float = 5
    terminated_hours: float = 24
    keep_days: float = 90
    max_agents: int = 10_000


class Agent(NamedTuple):
    """A registered agent, as it is stored."""

    seq: int
    namespace: str
    name: str
    type: str
    capabilities: str
    metadata: str
    registered_at: int
    last_seen: int
    terminated: bool
    tasks: int
    successes: int


AGENTS = Table("agents", Agent, "agent", key="name")


def register(tx: Transaction, settings: AgentSettings, **described: str) -> None:
    tx.emit("agent.registered", tx.agent)
    if known := AGENTS.get(tx, tx.agent):
        tx.update("agents", known.seq, last_seen=tx.now, terminated=False, **described)
        return
    times = {"registered_at": tx.now, "last_seen": tx.now}
    tx.insert("agents", name=tx.agent, terminated=False, tasks=0, successes=0, **times, **described)
    tallies.require_within(tx, "agents", settings.max_agents, "agents.max_agents")


def terminate(tx: Transaction, agent: Agent) -> None:
    tx.emit("agent.terminated", agent.name)
    tx.update("agents", agent.seq, terminated=True)


def note_calls(calls: dict[str, int], tx: Transaction) -> None:
    """Store when each agent last called. This is bookkeeping, so it has no event."""
    for name, at in calls.items():
        if agent := AGENTS.get(tx, name):
            tx.update("agents", agent.seq, last_seen=at, terminated=False)


def note_task(tx: Transaction, *, succeeded: bool) -> None:
    """Count a task for the agent that is writing, if it is registered."""
    if agent := AGENTS.get(tx, tx.agent):
        tx.update("agents", agent.seq, tasks=agent.tasks + 1, successes=agent.successes + succeeded)


def prune(settings: AgentSettings, tx: Transaction) -> int:
    return tx.execute(
        "DELETE FROM agents WHERE seq IN "
        "(SELECT seq FROM agents WHERE last_seen < :before LIMIT 100)",
        before=trusted_now(tx) - int(settings.keep_days * DAY),
    )


def present(agent: Agent, now: int, settings: AgentSettings) -> pb.Agent:
    silence = now - agent.last_seen
    has_ended = agent.terminated or silence >= settings.terminated_hours * HOUR
    resting = IDLE if silence >= settings.idle_minutes * MINUTE else ACTIVE
    return pb.Agent(
        name=agent.name,
        namespace=agent.namespace,
        type=agent.type,
        capabilities=json.loads(agent.capabilities),
        metadata_json=agent.metadata,
        state=TERMINATED if has_ended else resting,
        registered_at=stamp(agent.registered_at),
        last_seen=stamp(agent.last_seen),
        tasks=agent.tasks,
        successes=agent.successes,
    )

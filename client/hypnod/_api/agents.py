"""`h.agents`: who works in a namespace."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from hypnod._runtime.calls import Calls, Mode
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import agents_pb2 as pb


class AgentState(StrEnum):
    """Whether an agent has called lately, has gone quiet, or was terminated."""

    ACTIVE = "active"
    IDLE = "idle"
    TERMINATED = "terminated"


@dataclass(frozen=True, slots=True)
class Agent:
    """An agent that works in a namespace, with its capabilities and its record of tasks."""

    name: str
    type: str
    capabilities: list[str]
    metadata: dict[str, Any]
    state: AgentState
    registered_at: datetime
    last_seen: datetime
    tasks: int
    successes: int
    namespace: str

    @property
    def success_rate(self) -> float | None:
        """The share of the agent's tasks that succeeded, or None if it has had none."""
        return self.successes / self.tasks if self.tasks else None


class Agents(Calls[Mode]):
    """`h.agents`: who works in a namespace. An agent's name is its client's `agent`."""

    @rpc(pb.RegisterAgentRequest, returns="agent")
    def register(
        self,
        type: str | None = None,
        capabilities: Iterable[str] | None = None,
        *,
        metadata: Mapping[str, Any] | None = None,
        request_id: str | None = None,
    ) -> Agent:
        """Register this client's agent, or replace its type and capabilities."""

    @rpc(pb.TerminateAgentRequest, returns="agent")
    def terminate(self, name: str | None = None, *, request_id: str | None = None) -> Agent:
        """Mark an agent, by default this one, as ended until its next call."""

    @rpc(pb.GetAgentRequest, returns="agent")
    def get(self, name: str) -> Agent | None:
        """Return the agent with this name, or None."""

    @rpc_listing(pb.ListAgentsRequest, returns="agents")
    def list(
        self, *, state: str | None = None, type: str | None = None, capability: str | None = None
    ) -> Iterator[Agent]:
        """Iterate over the agents that have this state, type and capability, where given."""

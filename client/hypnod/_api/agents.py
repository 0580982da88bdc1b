"""`h.agents`: who works in a namespace."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import agents_pb2 as pb


class AgentState(StrEnum):
    ACTIVE = "active"
    IDLE = "idle"
    TERMINATED = "terminated"


@dataclass(frozen=True, slots=True)
class Agent:
    """agents.proto explains each field."""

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
        return self.successes / self.tasks if self.tasks else None


class Agents(Calls[Mode]):
    """An agent's name is its client's `agent`."""

    @call
    def register(
        self,
        type: str | None = None,
        capabilities: Iterable[str] | None = None,
        *,
        metadata: Mapping[str, Any] | None = None,
        request_id: str | None = None,
    ) -> Steps[Agent]:
        request = build(
            pb.RegisterAgentRequest,
            type=type,
            capabilities=capabilities,
            metadata=metadata,
            request_id=request_id,
        )
        return read(Agent, (yield request).agent)

    @call
    def terminate(self, name: str | None = None, *, request_id: str | None = None) -> Steps[Agent]:
        """Mark an agent, by default this one, as ended until its next call."""
        return read(
            Agent, (yield build(pb.TerminateAgentRequest, name=name, request_id=request_id)).agent
        )

    @call
    def get(self, name: str) -> Steps[Agent | None]:
        reply = yield from send(build(pb.GetAgentRequest, name=name), pb.GetAgentResponse)
        return read(Agent, reply.agent) if reply.HasField("agent") else None

    @listing
    def list(
        self, *, state: str | None = None, type: str | None = None, capability: str | None = None
    ) -> Feed[Agent]:
        request = build(pb.ListAgentsRequest, state=state, type=type, capability=capability)
        return Feed(request, lambda page: (read(Agent, each) for each in page.agents))

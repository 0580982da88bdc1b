"""AgentService."""

from __future__ import annotations

from hypnod._contract.errors import NotFound
from hypnod._contract.json_text import to_json
from hypnod._contract.limits import JSON_BYTES, require_within
from hypnod.v1 import agents_pb2 as pb
from hypnod_daemon.engine.rpc.calls import Call, Entries, Service
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.agents import registry
from hypnod_daemon.subjects.agents.presence import Presence
from hypnod_daemon.subjects.agents.registry import AgentSettings


class AgentService(Service):
    """Answers the calls that register, end and list agents."""

    proto = pb.DESCRIPTOR

    def __init__(self, presence: Presence, settings: AgentSettings) -> None:
        self._presence = presence
        self._settings = settings

    async def register_agent(
        self, call: Call, request: pb.RegisterAgentRequest
    ) -> pb.RegisterAgentResponse:
        capabilities = to_json(list(dict.fromkeys(request.capabilities)))
        require_within("capabilities", len(capabilities.encode()), JSON_BYTES)

        def register(tx: Transaction) -> pb.RegisterAgentResponse:
            described = {"type": request.type, "metadata": request.metadata_json}
            registry.register(tx, self._settings, capabilities=capabilities, **described)
            return pb.RegisterAgentResponse(agent=self._get(tx, request.agent))

        await self._presence.settle()
        return await call.write(register)

    async def terminate_agent(
        self, call: Call, request: pb.TerminateAgentRequest
    ) -> pb.TerminateAgentResponse:
        name = request.name or request.agent

        def terminate(tx: Transaction) -> pb.TerminateAgentResponse:
            if not (agent := registry.AGENTS.get(tx, name)):
                raise NotFound(f"No agent {name!r} is registered in {tx.namespace!r}.", "NO_AGENT")
            registry.terminate(tx, agent)
            return pb.TerminateAgentResponse(agent=self._get(tx, name))

        await self._presence.settle()  # Or this very call would revive one that it terminates.
        return await call.write(terminate)

    async def get_agent(self, call: Call, request: pb.GetAgentRequest) -> pb.GetAgentResponse:
        await self._presence.settle()
        agent = call.peek(lambda view: self._get(view, request.name))
        return pb.GetAgentResponse(agent=agent)

    async def list_agents(self, call: Call, request: pb.ListAgentsRequest) -> pb.ListAgentsResponse:
        require_among("state", request.state, registry.STATES)
        await self._presence.settle()

        def entries(view: View, last: str) -> Entries:
            everyone = (
                registry.present(row, view.now, self._settings)
                for row in registry.AGENTS.after(view, last)
            )
            return (
                ((agent.name,), agent)
                for agent in everyone
                if request.state in ("", agent.state)
                and request.type in ("", agent.type)
                and request.capability in ("", *agent.capabilities)
            )

        return await call.page(pb.ListAgentsResponse, ("",), entries)

    def _get(self, view: View, name: str) -> pb.Agent | None:
        agent = registry.AGENTS.get(view, name)
        return registry.present(agent, view.now, self._settings) if agent else None

"""AgentService."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from hypnod._contract.errors import NotFound
from hypnod._contract.limits import JSON_BYTES, require_within
from hypnod.v1 import agents_pb2 as pb
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import metadata_of, to_json
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require, require_among
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.agents import registry
from hypnod_daemon.subjects.agents.presence import Presence
from hypnod_daemon.subjects.agents.registry import AgentSettings

Reply = TypeVar("Reply", pb.RegisterAgentResponse, pb.TerminateAgentResponse)


class AgentService(Service):
    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine, presence: Presence, settings: AgentSettings) -> None:
        self._engine = engine
        self._presence = presence
        self._settings = settings

    async def register_agent(self, request: pb.RegisterAgentRequest) -> pb.RegisterAgentResponse:
        require(request, "agent")
        described = {
            "type": request.type,
            "capabilities": to_json(list(dict.fromkeys(request.capabilities))),
            "metadata": metadata_of(request, self._engine.intake.redactor()),
        }
        require_within("capabilities", len(described["capabilities"].encode()), JSON_BYTES)
        return await self._change(
            request,
            request.agent,
            pb.RegisterAgentResponse,
            lambda tx: registry.register(tx, self._settings, **described),
        )

    async def terminate_agent(self, request: pb.TerminateAgentRequest) -> pb.TerminateAgentResponse:
        name = request.name or request.agent

        def terminate(tx: Transaction) -> None:
            if not (agent := registry.by_name(tx, name)):
                raise NotFound(f"No agent {name!r} is registered in {tx.namespace!r}.", "NO_AGENT")
            registry.terminate(tx, agent)

        return await self._change(request, name, pb.TerminateAgentResponse, terminate)

    async def _change(
        self,
        request: Any,
        name: str,
        reply_type: type[Reply],
        change: Callable[[Transaction], None],
    ) -> Reply:
        def write(tx: Transaction) -> Reply:
            change(tx)
            return reply_type(agent=self._get(tx, name))

        def refill(view: View, reply: Reply) -> None:
            reply.agent.CopyFrom(self._get(view, name) or reply.agent)

        await self._presence.settle()  # Or this very call would revive one that it terminates.
        return await self._engine.receipts.write(request, write, refill)

    async def get_agent(self, request: pb.GetAgentRequest) -> pb.GetAgentResponse:
        await self._presence.settle()
        agent = self._engine.store.peek(
            request.namespace, lambda view: self._get(view, request.name)
        )
        return pb.GetAgentResponse(agent=agent)

    async def list_agents(self, request: pb.ListAgentsRequest) -> pb.ListAgentsResponse:
        require_among("state", request.state, registry.STATES)
        await self._presence.settle()

        def list_page(view: View) -> pb.ListAgentsResponse:
            (last,) = paging.resume(request, ("",))
            everyone = (
                registry.present(row, view.now, self._settings)
                for row in registry.after(view, last)
            )
            entries = (
                ((agent.name,), agent)
                for agent in everyone
                if request.state in ("", agent.state)
                and request.type in ("", agent.type)
                and request.capability in ("", *agent.capabilities)
            )
            agents, token = paging.page(request, entries)
            return pb.ListAgentsResponse(agents=agents, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

    def _get(self, view: View, name: str) -> pb.Agent | None:
        agent = registry.by_name(view, name)
        return registry.present(agent, view.now, self._settings) if agent else None

"""The two clients, and the groups of calls that hang on them."""

from __future__ import annotations

import copy
import importlib
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import hypnod
from hypnod._api.memories import EverydayCalls, Memories
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.namespaces import require_namespace
from hypnod._contract.paths import PathLike, Paths
from hypnod._runtime.calls import Async, Calls, Mode, Scope, Steps, Sync, call, make_async
from hypnod._runtime.project import Project
from hypnod._runtime.retries import Endpoint
from hypnod._runtime.transport import BlockingTransport, Transport

# Each group is imported on first use, so that a short-lived process pays only for what it calls.
if TYPE_CHECKING:
    from hypnod._api.admin import Admin, Namespaces
    from hypnod._api.agents import Agents
    from hypnod._api.analytics import Analytics
    from hypnod._api.branches import Branches
    from hypnod._api.coding import Coding
    from hypnod._api.data import Data
    from hypnod._api.events import Events
    from hypnod._api.evolution import Evolution
    from hypnod._api.facts import Facts
    from hypnod._api.graph import Graph
    from hypnod._api.hints import Hints
    from hypnod._api.identity import Identity
    from hypnod._api.jobs import Jobs
    from hypnod._api.later import Later
    from hypnod._api.learning import Learning
    from hypnod._api.lessons import Lessons
    from hypnod._api.notes import Notes
    from hypnod._api.patterns import Patterns
    from hypnod._api.planner import Planner
    from hypnod._api.proposals import Proposals
    from hypnod._api.sessions import Sessions
    from hypnod._api.style import Style
    from hypnod._api.sync import Sharing
    from hypnod._api.transcripts import Transcripts
    from hypnod._api.transfer import Transfer
    from hypnod._api.workflows import Workflows


class _Group:
    """A client's attribute for a group of calls, whose module is imported on first use.

    On the client's class it gives the group's class, so that `help` and `mock` see its calls.
    """

    def __init__(self, module: str, class_name: str) -> None:
        self._module, self._class_name = f"hypnod._api.{module}", class_name

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, client: BaseClient[Any] | None, owner: type[BaseClient[Any]]) -> Any:
        group = owner._variant_of(getattr(importlib.import_module(self._module), self._class_name))
        if client is None:
            return group
        return vars(client).setdefault(self._name, group(client._scope))


_group: Any = _Group  # Untyped, so that each attribute has the type of its annotation.


class BaseClient(EverydayCalls[Mode]):
    """What `Client` and `AsyncClient` share: the everyday calls, and a group for each subject."""

    admin: Admin[Mode] = _group("admin", "Admin")
    agents: Agents[Mode] = _group("agents", "Agents")
    analytics: Analytics[Mode] = _group("analytics", "Analytics")
    branches: Branches[Mode] = _group("branches", "Branches")
    coding: Coding[Mode] = _group("coding", "Coding")
    data: Data[Mode] = _group("data", "Data")
    events: Events[Mode] = _group("events", "Events")
    evolution: Evolution[Mode] = _group("evolution", "Evolution")
    facts: Facts[Mode] = _group("facts", "Facts")
    graph: Graph[Mode] = _group("graph", "Graph")
    hints: Hints[Mode] = _group("hints", "Hints")
    identity: Identity[Mode] = _group("identity", "Identity")
    jobs: Jobs[Mode] = _group("jobs", "Jobs")
    later: Later[Mode] = _group("later", "Later")
    learning: Learning[Mode] = _group("learning", "Learning")
    lessons: Lessons[Mode] = _group("lessons", "Lessons")
    memories: Memories[Mode] = _group("memories", "Memories")
    namespaces: Namespaces[Mode] = _group("admin", "Namespaces")
    notes: Notes[Mode] = _group("notes", "Notes")
    patterns: Patterns[Mode] = _group("patterns", "Patterns")
    planner: Planner[Mode] = _group("planner", "Planner")
    proposals: Proposals[Mode] = _group("proposals", "Proposals")
    sessions: Sessions[Mode] = _group("sessions", "Sessions")
    style: Style[Mode] = _group("style", "Style")
    sync: Sharing[Mode] = _group("sync", "Sharing")
    transcripts: Transcripts[Mode] = _group("transcripts", "Transcripts")
    transfer: Transfer[Mode] = _group("transfer", "Transfer")
    workflows: Workflows[Mode] = _group("workflows", "Workflows")

    def __init__(
        self,
        namespace: str | None = None,
        *,
        agent: str | None = None,
        home: PathLike | None = None,
        socket: PathLike | None = None,
        timeout: float = 30,
        connect_timeout: float = 2,
        project: Project | None = None,
    ) -> None:
        """Prepare to call the daemon. The first call connects.

        Args:
            namespace: By default HYPNOD_NAMESPACE, the nearest .hypnod.toml, or "default".
            agent: Who is writing. By default HYPNOD_AGENT, or the program's name.
            home: The daemon's folder. By default HYPNOD_HOME, or the user's data folder.
            socket: The daemon's socket, if it is not in the home.
            timeout: Seconds for a call, retries across a restart of the daemon included.
            connect_timeout: Seconds to wait for a daemon that this client has never reached.
            project: A namespace with those to recall from beside it, in place of `namespace`.
        """
        self.paths = Paths.resolve(home, socket)
        endpoint = Endpoint(self.paths.socket, timeout, connect_timeout)
        self._transport: Any = self._transport_type()(self.paths, endpoint)
        agent = agent or os.environ.get("HYPNOD_AGENT") or _program_name()
        super().__init__(Scope(self._transport, project or Project.resolve(namespace), agent))
        self._owns_transport = True
        if self.paths.spool.is_dir():
            self._transport.forward_spool(self._scope)

    def _transport_type(self) -> type[Transport]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<hypnod.{type(self).__name__} {self.namespace!r} at {self.paths.socket}>"

    @property
    def namespace(self) -> str:
        """The namespace in which this client's calls act."""
        return self._scope.project.namespace

    @property
    def also(self) -> tuple[str, ...]:
        """The further namespaces that this client's recalls rank in."""
        return self._scope.project.also

    @property
    def agent(self) -> str:
        """The name that is recorded on everything this client writes."""
        return self._scope.agent

    def scoped(self, name: str) -> Self:
        """Return a client for another namespace, on this one's connection.

        Closing it leaves the connection open.
        """
        other = copy.copy(self)
        other._scope = Scope(self._transport, Project(require_namespace(name)), self.agent)
        other._owns_transport = False
        for attribute, value in vars(self).items():
            if isinstance(value, Calls):  # A group that is bound to this client's namespace.
                delattr(other, attribute)
        return other

    @call
    def flush(self) -> Steps[None]:
        """Wait until all that this client gave to `later` is durable. Raises if any was refused."""
        transport = self._scope.transport
        return transport.spool().flush(others_too=transport.daemon_is_elsewhere())

    @call
    def status(self) -> Steps[hypnod.Status]:
        """Return the counts for this namespace, and the daemon's health."""
        from hypnod._api.admin import get_status

        return get_status()

    @call
    def profile(self, budget: int = 300, *, speaker: str | None = None) -> Steps[hypnod.Profile]:
        """Return the standing facts that matter most, in at most `budget` tokens, for a prompt."""
        from hypnod._api.facts import get_profile

        return get_profile(budget, speaker)

    @call
    def consolidate(
        self, dry_run: bool = False, *, request_id: str | None = None
    ) -> Steps[hypnod.SleepReport]:
        """Run a sleep cycle now and wait for it. A dry run gives the report and changes nothing."""
        from hypnod._api.sleep import consolidate

        return consolidate(dry_run, request_id)

    @call
    def wake(self) -> Steps[bool]:
        """Stop this namespace's sleep cycle, and return whether one was running."""
        from hypnod._api.sleep import wake

        return wake()


class Client(BaseClient[Sync]):
    """Calls the daemon and blocks. One client may be shared by threads and across a fork."""

    def _transport_type(self) -> type[Transport]:
        return BlockingTransport

    def close(self) -> None:
        """Close the connection. Writes given to `later` stay in the spool until applied."""
        if self._owns_transport:
            self._transport.close_spool()
            self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@make_async
class AsyncClient(BaseClient[Async]):
    """The calls of `Client`, awaited. Listings and watches are async iterators."""

    def _transport_type(self) -> type[Transport]:
        from hypnod._runtime.async_transport import AsyncTransport

        return AsyncTransport

    async def close(self) -> None:
        """Close the connection. Writes given to `later` stay in the spool until applied."""
        if self._owns_transport:
            self._transport.close_spool()
            await self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


def blocking(client: Client | AsyncClient | None, options: dict[str, Any]) -> Client:
    """Return a `Client` for an integration that was given either kind of client, or options."""
    if client is None:
        return Client(**options)
    if options or not isinstance(client, BaseClient):
        raise InvalidArgument("Give a client, or keywords such as namespace=.", "BAD_VALUE")
    if isinstance(client, Client):
        return client
    paths = client.paths
    twin = Client(client.namespace, agent=client.agent, home=paths.home, socket=paths.socket)
    twin._transport.spools = client._transport.spools  # Its calls follow the same spooled writes.
    return twin


def _program_name() -> str:
    script = Path(sys.argv[0] if sys.argv else "")
    name = script.parent.name if script.stem == "__main__" else script.stem
    return name if name and not name.startswith("-") else "python"

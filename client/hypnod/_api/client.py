"""The two clients, and the groups of calls that hang on them."""

from __future__ import annotations

import copy
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hypnod._api.memories import EverydayCalls, Memories
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.namespaces import require_namespace
from hypnod._contract.paths import PathLike, Paths
from hypnod._runtime.calls import Async, Mode, Scope, Steps, Sync, call
from hypnod._runtime.project import Project
from hypnod._runtime.retries import Endpoint
from hypnod._runtime.transport import BlockingTransport, Transport

# Each group is imported on first use, so that a short-lived process pays only for what it calls.
if TYPE_CHECKING:
    from hypnod._api.admin import Admin, Namespaces, Status
    from hypnod._api.agents import Agents
    from hypnod._api.analytics import Analytics
    from hypnod._api.branches import Branches
    from hypnod._api.coding import Coding
    from hypnod._api.data import Data
    from hypnod._api.events import Events
    from hypnod._api.evolution import Evolution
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
    from hypnod._api.sleep import SleepReport
    from hypnod._api.style import Style
    from hypnod._api.sync import Sharing
    from hypnod._api.transfer import Transfer
    from hypnod._api.workflows import Workflows
    from hypnod._runtime.spool import Spool


class BaseClient(EverydayCalls[Mode]):
    def __init__(
        self,
        namespace: str | None = None,
        *,
        agent: str | None = None,
        home: PathLike | None = None,
        socket: PathLike | None = None,
        timeout: float = 30,
        connect_timeout: float = 2,
    ) -> None:
        """Prepare to call the daemon. The first call connects.

        Args:
            namespace: By default HYPNOD_NAMESPACE, the nearest .hypnod.toml, or "default".
            agent: Who is writing. By default HYPNOD_AGENT, or the program's name.
            home: The daemon's folder. By default HYPNOD_HOME, or the user's data folder.
            socket: The daemon's socket, if it is not in the home.
            timeout: Seconds for a call, retries across a restart of the daemon included.
            connect_timeout: Seconds to wait for a daemon that this client has never reached.
        """
        self.paths = Paths.resolve(home, socket)
        endpoint = Endpoint(self.paths.socket, timeout, connect_timeout)
        self._transport: Any = self._transport_type()(self.paths.socket_address(), endpoint)
        agent = agent or os.environ.get("HYPNOD_AGENT") or _program_name()
        super().__init__(Scope(self._transport, Project.resolve(namespace), agent))
        self._owns_transport = True
        if self._daemon_cannot_see_the_spool() and self.paths.spool.is_dir():
            self._hand_over_the_spool()

    def _transport_type(self) -> type[Transport]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<hypnod.{type(self).__name__} {self.namespace!r} at {self.paths.socket}>"

    @property
    def namespace(self) -> str:
        return self._scope.project.namespace

    @property
    def agent(self) -> str:
        return self._scope.agent

    def scoped(self, name: str) -> Self:
        """A client for another namespace, on this one's channel. Closing it leaves that open."""
        other = copy.copy(self)
        other._scope = Scope(self._transport, Project(require_namespace(name)), self.agent)
        other._owns_transport = False
        return other

    @property
    def later(self) -> Later[Mode]:
        from hypnod._api.later import Later

        return Later(self._scope, self._append_to_the_spool)

    @call
    def flush(self) -> Steps[None]:
        """Return once all that this client gave to `later` is durable. Raises otherwise."""
        return self._spool().flush(others_too=self._daemon_cannot_see_the_spool())

    def _spool(self) -> Spool:
        from hypnod._runtime.spool import Spool

        pid = os.getpid()
        spools: dict[int, Spool] = self._transport.spools
        return spools.get(pid) or spools.setdefault(pid, Spool(self.paths))

    def _append_to_the_spool(self, request: Any, series: str) -> None:
        self._spool().append(request, series)
        if self._daemon_cannot_see_the_spool():
            self._hand_over_the_spool()

    def _daemon_cannot_see_the_spool(self) -> bool:
        """As in a container, which is given only the socket."""
        return not self.paths.database.exists()

    def _hand_over_the_spool(self) -> None:
        def run(steps: Steps[None]) -> None:
            transport = BlockingTransport(
                self.paths.socket_address(), Endpoint(self.paths.socket, 30, 0)
            )
            try:
                transport.run(self._scope, steps)
            finally:
                transport.close()

        self._spool().keep_handing_over(run)

    def _release_the_spool(self) -> None:
        if spool := self._transport.spools.get(os.getpid()):
            spool.close()

    @call
    def status(self) -> Steps[Status]:
        """Counts for this namespace, and the daemon's health."""
        from hypnod._api.admin import get_status

        return get_status()

    @call
    def consolidate(
        self, dry_run: bool = False, *, request_id: str | None = None
    ) -> Steps[SleepReport]:
        """Run a sleep cycle now and wait for it. A dry run gives the report and changes nothing."""
        from hypnod._api.sleep import consolidate

        return consolidate(dry_run, request_id)

    @call
    def wake(self) -> Steps[bool]:
        """Stop this namespace's sleep, and say whether it was asleep."""
        from hypnod._api.sleep import wake

        return wake()

    @property
    def memories(self) -> Memories[Mode]:
        return Memories(self._scope)

    @property
    def notes(self) -> Notes[Mode]:
        from hypnod._api.notes import Notes

        return Notes(self._scope)

    @property
    def identity(self) -> Identity[Mode]:
        from hypnod._api.identity import Identity

        return Identity(self._scope)

    @property
    def proposals(self) -> Proposals[Mode]:
        from hypnod._api.proposals import Proposals

        return Proposals(self._scope)

    @property
    def lessons(self) -> Lessons[Mode]:
        from hypnod._api.lessons import Lessons

        return Lessons(self._scope)

    @property
    def graph(self) -> Graph[Mode]:
        from hypnod._api.graph import Graph

        return Graph(self._scope)

    @property
    def learning(self) -> Learning[Mode]:
        from hypnod._api.learning import Learning

        return Learning(self._scope)

    @property
    def patterns(self) -> Patterns[Mode]:
        from hypnod._api.patterns import Patterns

        return Patterns(self._scope)

    @property
    def planner(self) -> Planner[Mode]:
        from hypnod._api.planner import Planner

        return Planner(self._scope)

    @property
    def agents(self) -> Agents[Mode]:
        from hypnod._api.agents import Agents

        return Agents(self._scope)

    @property
    def hints(self) -> Hints[Mode]:
        from hypnod._api.hints import Hints

        return Hints(self._scope)

    @property
    def sessions(self) -> Sessions[Mode]:
        from hypnod._api.sessions import Sessions

        return Sessions(self._scope)

    @property
    def branches(self) -> Branches[Mode]:
        from hypnod._api.branches import Branches

        return Branches(self._scope)

    @property
    def workflows(self) -> Workflows[Mode]:
        from hypnod._api.workflows import Workflows

        return Workflows(self._scope)

    @property
    def style(self) -> Style[Mode]:
        from hypnod._api.style import Style

        return Style(self._scope)

    @property
    def evolution(self) -> Evolution[Mode]:
        from hypnod._api.evolution import Evolution

        return Evolution(self._scope)

    @property
    def analytics(self) -> Analytics[Mode]:
        from hypnod._api.analytics import Analytics

        return Analytics(self._scope)

    @property
    def transfer(self) -> Transfer[Mode]:
        from hypnod._api.transfer import Transfer

        return Transfer(self._scope)

    @property
    def coding(self) -> Coding[Mode]:
        from hypnod._api.coding import Coding

        return Coding(self._scope)

    @property
    def sync(self) -> Sharing[Mode]:
        from hypnod._api.sync import Sharing

        return Sharing(self._scope)

    @property
    def jobs(self) -> Jobs[Mode]:
        from hypnod._api.jobs import Jobs

        return Jobs(self._scope)

    @property
    def data(self) -> Data[Mode]:
        from hypnod._api.data import Data

        return Data(self._scope)

    @property
    def events(self) -> Events[Mode]:
        from hypnod._api.events import Events

        return Events(self._scope)

    @property
    def namespaces(self) -> Namespaces[Mode]:
        from hypnod._api.admin import Namespaces

        return Namespaces(self._scope)

    @property
    def admin(self) -> Admin[Mode]:
        from hypnod._api.admin import Admin

        return Admin(self._scope)


class Client(BaseClient[Sync]):
    """Calls the daemon and blocks. One client may be shared by threads and across a fork."""

    def _transport_type(self) -> type[Transport]:
        return BlockingTransport

    def close(self) -> None:
        if self._owns_transport:
            self._release_the_spool()
            self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(BaseClient[Async]):
    """The calls of `Client`, awaited. Listings and watches are async iterators."""

    def _transport_type(self) -> type[Transport]:
        from hypnod._runtime.async_transport import AsyncTransport

        return AsyncTransport

    async def close(self) -> None:
        if self._owns_transport:
            self._release_the_spool()
            await self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


def blocking(client: Client | AsyncClient | None, options: dict[str, Any]) -> Client:
    """For an integration, which takes either kind of client, or the arguments to make one."""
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

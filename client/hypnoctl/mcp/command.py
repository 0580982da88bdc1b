"""`hypnoctl mcp`, without click."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from hypnoctl.mcp import hook_tool
from hypnoctl.mcp.protocol import Responder
from hypnoctl.mcp.stdio import Server
from hypnoctl.mcp.toolbox import Toolbox, chosen_sets
from hypnod._contract.namespaces import PERSONAL_NAMESPACE

if TYPE_CHECKING:
    from hypnod import Client
    from hypnod._runtime.project import Project


class Connection:
    """Makes the client when it is first needed. A failure is tried again at the next call."""

    def __init__(self, namespace: str | None, home: str | None) -> None:
        self._namespace, self._home = namespace, home
        self._client: Client | None = None
        self._opening = threading.Lock()

    def client(self) -> Client:
        with self._opening:
            if self._client is None:
                from hypnod import Client

                agent = os.environ.get("HYPNOD_AGENT") or "mcp"
                self._client = Client(
                    project=self._project(), agent=agent, home=self._home, timeout=10
                )
            return self._client

    def _project(self) -> Project:
        from hypnod._runtime.project import Project

        if self._namespace is None:
            return Project.of_agent(Path.cwd())
        name = Project.resolve(self._namespace).namespace
        return Project(name, () if name == PERSONAL_NAMESPACE else (PERSONAL_NAMESPACE,))

    def close(self) -> None:
        if self._client:
            self._client.close()


def serve(
    sets: Iterable[str],
    namespace: str | None = None,
    home: str | None = None,
    *,
    is_wanted: bool = True,
) -> None:
    """Serve the default tools and those of `sets`, until standard input ends.

    Where it is not wanted it offers nothing, since agents report a server that exits as broken.
    """
    connection = Connection(namespace, home)
    unlisted = {hook_tool.NAME: lambda arguments: hook_tool.call(arguments, namespace, home)}
    toolbox = Toolbox(sets, unlisted) if is_wanted else Toolbox.empty()
    server = Server(Responder(toolbox, connection.client), sys.stdout.buffer)
    try:
        server.serve(sys.stdin.buffer)
    except KeyboardInterrupt:  # It is how some clients stop a server.
        pass
    finally:
        connection.close()


def run(
    words: list[str], namespace: str | None = None, home: str | None = None, *, is_wanted: bool
) -> None:
    """Serve and exit if `words` are sound options. If not, return, for click to say why."""
    given, rest = [], iter(words)
    for word in rest:
        name, has_value, value = word.partition("=")
        if name != "--tools":
            return
        given.append(value if has_value else next(rest, ""))
    try:
        sets = chosen_sets(given)
    except ValueError:
        return
    serve(sets, namespace, home, is_wanted=is_wanted)
    sys.exit(0)

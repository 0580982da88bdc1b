"""`h.identity`: what an agent believes, has learned and is in the middle of."""

from __future__ import annotations

from hypnod._api.memories import recall_with
from hypnod._api.records import Hits, Memory
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.kinds import Kind
from hypnod._contract.wire import build, read
from hypnod._contract.zones import local_time_zone
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod._runtime.project import Project
from hypnod._runtime.rpc import rpc
from hypnod.v1 import admin_pb2
from hypnod.v1 import memory_pb2 as pb


class Identity(Calls[Mode]):
    """`h.identity`: what an agent believes, has learned and is in the middle of."""

    @call
    def beliefs(self, decision: str, limit: int = 5) -> Steps[list[Memory]]:
        """Return the beliefs that bear on a decision, most relevant first."""
        hits = yield from _recall(self._scope.project, decision, limit, [Kind.BELIEF])
        return [hit.memory for hit in hits if not hit.weak]

    @rpc(pb.ListStrongestRequest, returns="memories", kind=Kind.PATTERN)
    def patterns(self, limit: int = 10) -> list[Memory]:
        """Return the strongest memories of the kind `pattern`."""

    @listing
    def session_context(self, session: str) -> Feed[Memory]:
        """Iterate over a session's memories of the kind `context`, latest first."""
        if not session:
            raise InvalidArgument("The session needs a name.", "MISSING_FIELD")
        wanted = build(pb.Filter, kinds=[Kind.CONTEXT], session=session)
        request = pb.ListMemoriesRequest(filter=wanted)
        return Feed(request, lambda page: (read(Memory, memory) for memory in page.memories))

    @call
    def recall(self, topic: str, limit: int = 5) -> Steps[Hits]:
        """Recall memories of every kind but `seed`, since seeds are only ideas on trial."""
        return _recall(self._scope.project, topic, limit, [k for k in Kind if k != Kind.SEED])

    @call
    def counts(self) -> Steps[dict[str, int]]:
        """Return how many memories there are of each kind."""
        status = yield from send(admin_pb2.GetStatusRequest(), admin_pb2.GetStatusResponse)
        return dict(sorted(status.kinds.items()))


def _recall(project: Project, query: str, limit: int, kinds: list[Kind]) -> Steps[Hits]:
    request = build(
        pb.RecallRequest,
        query=query,
        limit=limit,
        filter=pb.Filter(kinds=kinds),
        also=project.also,
        time_zone=local_time_zone(),
    )
    return recall_with(request)

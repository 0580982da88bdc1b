"""Remembering and recalling: the calls on the client itself, and `h.memories`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from hypnod._api.records import Context, Erasure, Hit, Hits, Memory, MemoryVersion
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._contract.zones import local_time_zone
from hypnod._runtime.calls import (
    Calls,
    Feed,
    Mode,
    Steps,
    arguments_of,
    call,
    in_batches,
    listing,
    send,
)
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import memory_pb2 as pb


class EverydayCalls(Calls[Mode]):
    """The calls on the client itself: remembering, recalling and forgetting."""

    @rpc(pb.RememberRequest, returns="memory")
    def remember(
        self,
        text: str,
        kind: str = "note",
        *,
        key: str | None = None,
        tags: Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        author: str | None = None,
        session: str | None = None,
        at: datetime | None = None,
        ttl: timedelta | None = None,
        parent: str | None = None,
        vector: Iterable[float] | None = None,
        if_version: int | None = None,
        force: bool = False,
        request_id: str | None = None,
    ) -> Memory:
        """Store a text. It is on disk when this returns.

        A repeat reinforces the memory that is there. With a `key`, the text with the latest `at`
        is current and the others are its history; a cherished one changes only with `force`.
        """

    @call
    def remember_many(
        self, memories: Iterable[Mapping[str, Any]], *, request_id: str | None = None
    ) -> Steps[list[Memory]]:
        """Store many texts, each given as `remember`'s arguments. Every 1,000 are atomic."""

        def write(batch: Sequence[pb.NewMemory], batch_id: str | None) -> Steps[list[Memory]]:
            request = build(pb.RememberManyRequest, memories=batch, request_id=batch_id)
            reply = yield from send(request, pb.RememberManyResponse)
            return [read(Memory, memory) for memory in reply.memories]

        return in_batches(
            [build(pb.NewMemory, **arguments_of(each)) for each in memories], request_id, write
        )

    @call
    def recall(
        self,
        query: str,
        limit: int = 5,
        *,
        kinds: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        author: str | None = None,
        session: str | None = None,
        as_of: datetime | None = None,
        also: Iterable[str] | None = None,
        touch: bool = True,
        time_zone: str | None = None,
        vector: Iterable[float] | None = None,
    ) -> Steps[Hits]:
        """Find the memories that best match, by meaning, keywords and exact identifiers.

        Filters apply before the limit. `as_of` recalls what held then, `also` ranks further
        namespaces in, and `touch=False` leaves no trace.
        """
        if limit == 0:  # On the wire, zero means the default.
            raise InvalidArgument("limit must be at least 1.", "BAD_VALUE")
        request = build(
            pb.RecallRequest,
            query=query,
            limit=limit,
            filter=_filter(kinds, tags, where, since, until, author, session),
            as_of=as_of,
            also=self._scope.project.also if also is None else also,
            touch=touch,
            time_zone=time_zone or local_time_zone(),
            vector=vector,
        )
        return recall_with(request)

    @call
    def context(
        self,
        query: str,
        budget: int = 1000,
        *,
        kinds: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        author: str | None = None,
        session: str | None = None,
        also: Iterable[str] | None = None,
        touch: bool = True,
        time_zone: str | None = None,
        explain: bool = False,
    ) -> Steps[Context]:
        """Pack cherished memories and the best hits into `budget` tokens, ready for a prompt."""
        if budget == 0:
            raise InvalidArgument("budget must be at least 1.", "BAD_VALUE")
        request = build(
            pb.BuildContextRequest,
            query=query,
            budget=budget,
            filter=_filter(kinds, tags, where, since, until, author, session),
            also=self._scope.project.also if also is None else also,
            touch=touch,
            time_zone=time_zone or local_time_zone(),
            explain=explain,
        )
        return read(Context, (yield request))

    @rpc(pb.ForgetRequest, returns="memory")
    def forget(self, id: str, *, request_id: str | None = None) -> Memory:
        """Hide a memory. `memories.restore` brings it back until it is pruned."""

    @rpc(pb.CherishRequest, returns="memory")
    def cherish(self, id: str, *, request_id: str | None = None) -> Memory:
        """Keep a memory from fading, expiring, merging and being forgotten."""

    @rpc(pb.CherishRequest, returns="memory", cherished=False)
    def uncherish(self, id: str, *, request_id: str | None = None) -> Memory:
        """Let a cherished memory fade, expire, merge and be forgotten again."""


class Memories(Calls[Mode]):
    """`h.memories`: read, revise, restore and erase individual memories."""

    @rpc(pb.GetMemoryRequest, returns="memory")
    def get(self, id: str | None = None, *, key: str | None = None) -> Memory | None:
        """Return the memory with this id or key, or None. Only an id finds a hidden one."""

    @listing
    def list(
        self,
        *,
        kinds: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        author: str | None = None,
        session: str | None = None,
        hidden: bool = False,
    ) -> Feed[Memory]:
        """Iterate over the memories that pass the filters, latest first.

        With `hidden`, it gives the hidden memories instead.
        """
        wanted = _filter(kinds, tags, where, since, until, author, session)
        request = build(pb.ListMemoriesRequest, filter=wanted, hidden=hidden)
        return Feed(request, lambda page: (read(Memory, memory) for memory in page.memories))

    @rpc(pb.ReviseRequest, returns="memory")
    def revise(
        self,
        id: str,
        text: str,
        *,
        at: datetime | None = None,
        if_version: int | None = None,
        force: bool = False,
        request_id: str | None = None,
    ) -> Memory:
        """Give a memory a new text. The old one goes into its history."""

    @rpc_listing(pb.ListHistoryRequest, returns="versions")
    def history(self, id: str) -> Iterator[MemoryVersion]:
        """Iterate over every version of a memory, in the order in which they held."""

    @rpc(pb.ReinforceRequest, returns="memory")
    def reinforce(self, id: str, *, request_id: str | None = None) -> Memory:
        """Raise a memory's relevance, and return the memory."""

    @rpc(pb.RestoreRequest, returns="memory")
    def restore(self, id: str, *, request_id: str | None = None) -> Memory:
        """Bring back a hidden or faded memory."""

    @rpc(pb.EraseMemoryRequest)
    def erase(self, id: str, *, request_id: str | None = None) -> Erasure:
        """Delete a memory and its history from the disk. Unlike `forget`, this is final."""


def recall_with(request: pb.RecallRequest) -> Steps[Hits]:
    """Send a recall request, and return its hits."""
    reply = yield from send(request, pb.RecallResponse)
    hits = (read(Hit, hit) for hit in reply.hits)
    return Hits(hits, reply.degraded or None, reply.pending, reply.revision)


def _filter(
    kinds: Iterable[str] | None,
    tags: Iterable[str] | None,
    where: Mapping[str, Any] | None,
    since: datetime | None,
    until: datetime | None,
    author: str | None,
    session: str | None,
) -> pb.Filter:
    return build(
        pb.Filter,
        kinds=kinds,
        tags=tags,
        where=where,
        since=since,
        until=until,
        author=author,
        session=session,
    )

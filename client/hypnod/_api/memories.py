"""Remembering and recalling: the calls on the client itself, and `h.memories`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from hypnod._api.records import Context, Erasure, Hit, Hits, Memory, MemoryVersion
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, local_time_zone, read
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
from hypnod.v1 import memory_pb2 as pb


class EverydayCalls(Calls[Mode]):
    @call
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
    ) -> Steps[Memory]:
        """Store a text. It is on disk when this returns.

        A repeat reinforces the memory that is there. With a `key`, the text with the latest `at`
        is current and the others are its history; a cherished one changes only with `force`.
        """
        request = build(
            pb.RememberRequest,
            text=text,
            kind=kind,
            key=key,
            tags=tags,
            metadata=metadata,
            author=author,
            session=session,
            at=at,
            ttl=ttl,
            parent=parent,
            vector=vector,
            if_version=if_version,
            force=force,
            request_id=request_id,
        )
        return _memory_from(request)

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
        )
        return read(Context, (yield request))

    @call
    def forget(self, id: str, *, request_id: str | None = None) -> Steps[Memory]:
        """Hide a memory. `memories.restore` brings it back until it is pruned."""
        return _memory_from(build(pb.ForgetRequest, id=id, request_id=request_id))

    @call
    def cherish(self, id: str, *, request_id: str | None = None) -> Steps[Memory]:
        """Keep a memory from fading, expiring, merging and being forgotten."""
        return _memory_from(build(pb.CherishRequest, id=id, request_id=request_id))

    @call
    def uncherish(self, id: str, *, request_id: str | None = None) -> Steps[Memory]:
        return _memory_from(build(pb.CherishRequest, id=id, cherished=False, request_id=request_id))


class Memories(Calls[Mode]):
    @call
    def get(self, id: str | None = None, *, key: str | None = None) -> Steps[Memory | None]:
        """The memory, or None. An id also finds a hidden one; a key does not."""
        reply = yield from send(build(pb.GetMemoryRequest, id=id, key=key), pb.GetMemoryResponse)
        return read(Memory, reply.memory) if reply.HasField("memory") else None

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
        """The memories that pass the filters, latest first; with `hidden`, the hidden ones."""
        wanted = _filter(kinds, tags, where, since, until, author, session)
        request = build(pb.ListMemoriesRequest, filter=wanted, hidden=hidden)
        return Feed(request, lambda page: (read(Memory, memory) for memory in page.memories))

    @call
    def revise(
        self,
        id: str,
        text: str,
        *,
        at: datetime | None = None,
        if_version: int | None = None,
        force: bool = False,
        request_id: str | None = None,
    ) -> Steps[Memory]:
        """Give a memory a new text. The old one goes into its history."""
        request = build(
            pb.ReviseRequest,
            id=id,
            text=text,
            at=at,
            if_version=if_version,
            force=force,
            request_id=request_id,
        )
        return _memory_from(request)

    @listing
    def history(self, id: str) -> Feed[MemoryVersion]:
        """Every version, in the order in which they held."""
        request = build(pb.ListHistoryRequest, id=id)
        return Feed(request, lambda page: (read(MemoryVersion, each) for each in page.versions))

    @call
    def reinforce(self, id: str, *, request_id: str | None = None) -> Steps[Memory]:
        """Raise a memory's relevance."""
        return _memory_from(build(pb.ReinforceRequest, id=id, request_id=request_id))

    @call
    def restore(self, id: str, *, request_id: str | None = None) -> Steps[Memory]:
        """Bring back a hidden or faded memory."""
        return _memory_from(build(pb.RestoreRequest, id=id, request_id=request_id))

    @call
    def erase(self, id: str, *, request_id: str | None = None) -> Steps[Erasure]:
        """Take a memory and its history off the disk, for good."""
        return read(Erasure, (yield build(pb.EraseMemoryRequest, id=id, request_id=request_id)))


def recall_with(request: pb.RecallRequest) -> Steps[Hits]:
    reply = yield from send(request, pb.RecallResponse)
    hits = (read(Hit, hit) for hit in reply.hits)
    return Hits(hits, reply.degraded or None, reply.pending, reply.revision)


def _memory_from(request: Any) -> Steps[Memory]:
    return read(Memory, (yield request).memory)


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

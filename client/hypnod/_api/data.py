"""`h.data`: bytes under an id, with versions, expiry and causal parents."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

from hypnod import lenses
from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, in_batches, listed, listing, send
from hypnod.v1 import data_pb2 as pb

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Datum:
    id: str
    content: bytes
    version: int
    created_at: datetime
    metadata: dict[str, Any]
    parent: str | None
    expires_at: datetime | None
    memory_id: str | None
    tier: str
    namespace: str
    agent: str
    redactions: int

    def read(self, lens: lenses.Lens[T]) -> T:
        try:
            return lens.decode(self.content)
        except (TypeError, ValueError) as error:
            raise InvalidArgument(
                f"Datum {self.id!r} does not read as {lens.name}: {error}.", "WRONG_LENS"
            ) from error

    def text(self) -> str:
        return self.read(lenses.TEXT)

    def json(self) -> Any:
        return self.read(lenses.JSON)


class Data(Calls[Mode]):
    @call
    def put(
        self,
        content: Any,
        id: str | None = None,
        *,
        parent: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        ttl: timedelta | None = None,
        if_version: int | None = None,
        tier: str | None = None,
        content_addressed: bool = False,
        remember: bool = False,
        text: str | None = None,
        lens: lenses.Lens[Any] | None = None,
        request_id: str | None = None,
    ) -> Steps[Datum]:
        """Create or replace a datum from bytes, text, or any value that `lens` encodes.

        `if_version` makes it a compare-and-swap, where 0 means that the datum must be absent.
        `remember` also keeps the content as a memory that follows the datum. `text` does the same
        with other words, or with none if it is empty.
        """
        new = _new_datum(
            content,
            lens,
            id=id,
            parent=parent,
            metadata=metadata,
            ttl=ttl,
            if_version=if_version,
            tier=tier,
            content_addressed=content_addressed,
            remember=remember,
            text=text,
        )
        request = build(pb.PutDatumRequest, datum=new, request_id=request_id)
        reply = yield from send(request, pb.PutDatumResponse)
        return read(Datum, reply.datum, content=new.content)

    @call
    def put_many(
        self, data: Iterable[Mapping[str, Any]], *, request_id: str | None = None
    ) -> Steps[builtins.list[Datum]]:
        """Put many, each given as `put`'s arguments. Every 1,000 are atomic."""

        def write(batch: Sequence[pb.NewDatum], batch_id: str | None) -> Steps[list[Datum]]:
            request = build(pb.PutDataRequest, data=batch, request_id=batch_id)
            reply = yield from send(request, pb.PutDataResponse)
            pairs = zip(reply.data, batch, strict=True)
            return [read(Datum, stored, content=new.content) for stored, new in pairs]

        return in_batches([_new_datum(**item) for item in data], request_id, write)

    @call
    def get(self, id: str) -> Steps[Datum | None]:
        reply = yield from send(build(pb.GetDatumRequest, id=id), pb.GetDatumResponse)
        return read(Datum, reply.datum) if reply.HasField("datum") else None

    @call
    def get_many(self, ids: Iterable[str]) -> Steps[builtins.list[Datum | None]]:
        """A datum or None for each id, in order."""
        wanted = listed(ids)
        found: dict[str, Datum] = {}
        answered = 0
        while answered < len(wanted):
            request = build(pb.GetDataRequest, ids=wanted[answered : answered + limits.BATCH_ITEMS])
            reply = yield from send(request, pb.GetDataResponse)
            found |= {datum.id: read(Datum, datum) for datum in reply.data}
            answered += reply.answered
        return [found.get(id) for id in wanted]

    @call
    def exists(self, id: str) -> Steps[bool]:
        reply = yield from send(build(pb.DatumExistsRequest, id=id), pb.DatumExistsResponse)
        return reply.exists

    @call
    def delete(
        self, id: str, *, if_version: int | None = None, request_id: str | None = None
    ) -> Steps[bool]:
        """Delete a datum, not its children, and say whether it existed."""
        request = build(pb.DeleteDatumRequest, id=id, if_version=if_version, request_id=request_id)
        return (yield from send(request, pb.DeleteDatumResponse)).existed

    @call
    def delete_many(
        self, ids: Iterable[str], *, request_id: str | None = None
    ) -> Steps[builtins.list[bool]]:
        def write(batch: Sequence[str], batch_id: str | None) -> Steps[list[bool]]:
            request = build(pb.DeleteDataRequest, ids=batch, request_id=batch_id)
            return list((yield from send(request, pb.DeleteDataResponse)).existed)

        return in_batches(listed(ids), request_id, write)

    @listing
    def list(self, prefix: str | None = None, after: datetime | None = None) -> Feed[Datum]:
        """Newest first: the data whose id starts with `prefix`, put later than `after`."""
        return Feed(build(pb.ListDataRequest, prefix=prefix, after=after), _data_of)

    @call
    def count(self, prefix: str | None = None, after: datetime | None = None) -> Steps[int]:
        request = build(pb.CountDataRequest, prefix=prefix, after=after)
        return (yield from send(request, pb.CountDataResponse)).count

    @call
    def causal_chain(self, id: str) -> Steps[builtins.list[Datum]]:
        """The oldest ancestor first and the item last. A memory appears as a datum of its text."""
        request = build(pb.ListCausalChainRequest, id=id, page_size=limits.BATCH_ITEMS)
        chain: list[Datum] = []
        while True:
            page = yield from send(request, pb.ListCausalChainResponse)
            chain += _data_of(page)
            if not page.next_page_token:
                return chain
            request.page_token = page.next_page_token


def _data_of(page: Any) -> Iterable[Datum]:
    return (read(Datum, datum) for datum in page.data)


def _new_datum(
    content: Any = None, lens: lenses.Lens[Any] | None = None, **arguments: Any
) -> pb.NewDatum:
    lens = lens or (lenses.TEXT if isinstance(content, str) else None)
    if lens:
        try:
            content = lens.encode(content)
        except (TypeError, ValueError) as error:
            raise InvalidArgument(f"content is not {lens.name}: {error}.", "WRONG_LENS") from error
    if not isinstance(content, bytes | bytearray | memoryview):
        raise InvalidArgument(
            f"content must be bytes or text, not {type(content).__name__}. For other values, "
            "pass lens=hypnod.lenses.JSON.",
            "BAD_VALUE",
        )
    if arguments.get("id") == "":  # On the wire, empty asks for a generated id.
        raise InvalidArgument("id is empty. Leave it out to have one generated.", "MISSING_FIELD")
    return build(pb.NewDatum, content=bytes(content), **arguments)

"""`h.data`: bytes under an id, with versions, expiry and causal parents."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeVar

from hypnod import lenses
from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Mode, Steps, call, in_batches, listed, send
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import data_pb2 as pb

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Datum:
    """Bytes stored under an id, with their version, metadata and expiry."""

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
        """Decode the content with a lens. Raises `InvalidArgument` if it does not fit."""
        try:
            return lens.decode(self.content)
        except (TypeError, ValueError) as error:
            raise InvalidArgument(
                f"Datum {self.id!r} does not read as {lens.name}: {error}.", "WRONG_LENS"
            ) from error

    def text(self) -> str:
        """Decode the content as UTF-8 text."""
        return self.read(lenses.TEXT)

    def json(self) -> Any:
        """Decode the content as JSON."""
        return self.read(lenses.JSON)


class Data(Calls[Mode]):
    """`h.data`: bytes under an id, with versions, expiry and causal parents."""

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
        new = new_datum(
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
        """Store many data, each given as a dict of `put`'s arguments. Every 1,000 are atomic."""

        def write(batch: Sequence[pb.NewDatum], batch_id: str | None) -> Steps[list[Datum]]:
            request = build(pb.PutDataRequest, data=batch, request_id=batch_id)
            reply = yield from send(request, pb.PutDataResponse)
            pairs = zip(reply.data, batch, strict=True)
            return [read(Datum, stored, content=new.content) for stored, new in pairs]

        return in_batches([new_datum(**item) for item in data], request_id, write)

    @rpc(pb.GetDatumRequest, returns="datum")
    def get(self, id: str) -> Datum | None:
        """Return the datum with this id, or None."""

    @call
    def get_many(self, ids: Iterable[str]) -> Steps[builtins.list[Datum | None]]:
        """Return a datum or None for each id, in the order given."""
        wanted = listed(ids)
        found: dict[str, Datum] = {}
        answered = 0
        while answered < len(wanted):
            request = build(pb.GetDataRequest, ids=wanted[answered : answered + limits.BATCH_ITEMS])
            reply = yield from send(request, pb.GetDataResponse)
            found |= {datum.id: read(Datum, datum) for datum in reply.data}
            answered += reply.answered
        return [found.get(id) for id in wanted]

    @rpc(pb.DatumExistsRequest, returns="exists")
    def exists(self, id: str) -> bool:
        """Return whether there is a datum with this id, without fetching its content."""

    @rpc(pb.DeleteDatumRequest, returns="existed")
    def delete(
        self, id: str, *, if_version: int | None = None, request_id: str | None = None
    ) -> bool:
        """Delete a datum but not its children, and return whether it existed."""

    @call
    def delete_many(
        self, ids: Iterable[str], *, request_id: str | None = None
    ) -> Steps[builtins.list[bool]]:
        """Delete the data with these ids, and return for each whether it existed."""

        def write(batch: Sequence[str], batch_id: str | None) -> Steps[list[bool]]:
            request = build(pb.DeleteDataRequest, ids=batch, request_id=batch_id)
            return list((yield from send(request, pb.DeleteDataResponse)).existed)

        return in_batches(listed(ids), request_id, write)

    @rpc_listing(pb.ListDataRequest, returns="data")
    def list(self, prefix: str | None = None, after: datetime | None = None) -> Iterator[Datum]:
        """Iterate over the data whose id starts with `prefix`, put after `after`, newest first."""

    @rpc(pb.CountDataRequest, returns="count")
    def count(self, prefix: str | None = None, after: datetime | None = None) -> int:
        """Count the data whose id starts with `prefix`, and that were put after `after`."""

    @call
    def causal_chain(self, id: str) -> Steps[builtins.list[Datum]]:
        """Return a datum's ancestors, oldest first, and then the datum itself.

        A memory in the chain appears as a datum of its text.
        """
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


def new_datum(
    content: Any = None, lens: lenses.Lens[Any] | None = None, **arguments: Any
) -> pb.NewDatum:
    """Build a datum from the arguments of `put`, encoding its content with the lens."""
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

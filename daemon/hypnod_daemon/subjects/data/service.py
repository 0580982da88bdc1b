"""DataService."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod.v1 import data_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.calls import Call, Entries, Reply, Service
from hypnod_daemon.engine.rpc.messages import each, optional, prepare, time_of
from hypnod_daemon.engine.sharing.sharing import Sharing
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.data import reading
from hypnod_daemon.subjects.data.scratch import Scratch
from hypnod_daemon.subjects.data.writing import DataWriter, Put, are_leases

# A namespace's first exchange takes two rounds to begin.
_SHARING_ROUNDS, _SHARING_SECONDS = 3, 0.3


class DataService(Service):
    """Answers the calls that put, get, list and delete data."""

    proto = pb.DESCRIPTOR

    def __init__(self, sharing: Sharing, writer: DataWriter, scratch: Scratch) -> None:
        self._sharing = sharing
        self._writer = writer
        self._scratch = scratch

    async def put_datum(self, call: Call, request: pb.PutDatumRequest) -> pb.PutDatumResponse:
        put = await prepare(
            request.ByteSize(), lambda: self._writer.prepare(call, request.datum, "datum")
        )
        if held := await self._put_or_clear_the_way(request, [put]):
            return pb.PutDatumResponse(datum=held[0])
        reply = await call.write(lambda tx: pb.PutDatumResponse(datum=self._writer.put(tx, put)))
        await self._await_sharing(call, [put], [reply.datum])
        return reply

    async def put_data(self, call: Call, request: pb.PutDataRequest) -> pb.PutDataResponse:
        def check(number: int) -> Put:
            return self._writer.prepare(call, request.data[number], f"data[{number}]")

        puts = await prepare(request.ByteSize(), lambda: each(range(len(request.data)), check))
        if held := await self._put_or_clear_the_way(request, puts):
            return pb.PutDataResponse(data=held)

        def put_all(tx: Transaction) -> pb.PutDataResponse:
            return pb.PutDataResponse(data=each(puts, lambda put: self._writer.put(tx, put)))

        reply = await call.write(put_all)
        await self._await_sharing(call, puts, reply.data)
        return reply

    async def _await_sharing(self, call: Call, puts: list[Put], data: Iterable[pb.Datum]) -> None:
        """A receipt says `shared` only once that is so. In an outage it does not wait to see."""
        if self._sharing.problem:
            return
        if any(put.new.tier == reading.SHARED and not put.spooled_at for put in puts):
            for _ in range(_SHARING_ROUNDS):
                await self._sharing.refresh(_SHARING_SECONDS)
                placed = await call.read(
                    lambda view: [self._placed(view, each).tier for each in data]
                )
                if set(placed) == {reading.SHARED}:
                    return

    def _placed(self, view: View, datum: pb.Datum) -> pb.Datum:
        if self._sharing.holds(view, "datum", datum.id, datum.version):
            datum.tier = reading.SHARED
        return datum

    def _get(self, view: View, id: str) -> pb.Datum | None:
        datum = reading.get(view, id)
        return datum and self._placed(view, datum)

    async def _put_or_clear_the_way(self, request: Any, puts: list[Put]) -> list[pb.Datum]:
        """Hold scratch data and return it. For durable data, promote what has the same ids."""
        tiers = {put.new.tier == reading.SCRATCH for put in puts}
        if len(tiers) > 1:
            raise InvalidArgument(
                "A batch is all or nothing, so it must be of one tier.", "BAD_VALUE"
            )
        if True in tiers:
            return await self._scratch.put_once(request, puts)
        await self._scratch.promote(request.namespace, (put.id for put in puts))
        return []

    async def delete_datum(
        self, call: Call, request: pb.DeleteDatumRequest
    ) -> pb.DeleteDatumResponse:
        await self._scratch.promote(request.namespace, [request.id])

        def delete(tx: Transaction) -> pb.DeleteDatumResponse:
            existed = self._writer.delete(tx, request.id, optional(request, "if_version"))
            return pb.DeleteDatumResponse(existed=existed)

        return await self._erase(call, [request.id], delete)

    async def delete_data(self, call: Call, request: pb.DeleteDataRequest) -> pb.DeleteDataResponse:
        await self._scratch.promote(request.namespace, request.ids)

        def delete_all(tx: Transaction) -> pb.DeleteDataResponse:
            existed = each(request.ids, lambda id: self._writer.delete(tx, id))
            return pb.DeleteDataResponse(existed=existed)

        return await self._erase(call, request.ids, delete_all)

    async def _erase(
        self, call: Call, ids: Iterable[str], work: Callable[[Transaction], Reply]
    ) -> Reply:
        """Whoever releases a lock does not wait until its traces have gone."""
        is_release = call.peek(partial(are_leases, ids=ids))
        return await call.erase(work, wait=not is_release)

    async def get_datum(self, call: Call, request: pb.GetDatumRequest) -> pb.GetDatumResponse:
        if self._scratch.holds(request.namespace, request.id):
            return pb.GetDatumResponse(
                datum=await self._scratch.read(request.namespace, request.id)
            )
        datum = call.peek(lambda view: self._get(view, request.id))
        return pb.GetDatumResponse(datum=datum)

    async def datum_exists(
        self, call: Call, request: pb.DatumExistsRequest
    ) -> pb.DatumExistsResponse:
        if self._scratch.holds(request.namespace, request.id):
            return pb.DatumExistsResponse(
                exists=bool(self._scratch.peek(request.namespace, request.id))
            )
        exists = call.peek(lambda view: reading.exists(view, request.id))
        return pb.DatumExistsResponse(exists=exists)

    async def get_data(self, call: Call, request: pb.GetDataRequest) -> pb.GetDataResponse:
        scratch, namespace = self._scratch, request.namespace
        held = {
            id: await scratch.read(namespace, id)
            for id in set(request.ids)
            if scratch.holds(namespace, id)
        }

        def get_all(view: View) -> pb.GetDataResponse:
            reply, size = pb.GetDataResponse(), 0
            for id in request.ids:
                if datum := held[id] if id in held else self._get(view, id):
                    size += datum.ByteSize()
                    if reply.data and size > paging.PAGE_BYTES:
                        break
                    reply.data.append(datum)
                reply.answered += 1
            return reply

        return await call.read(get_all)

    async def list_data(self, call: Call, request: pb.ListDataRequest) -> pb.ListDataResponse:
        after = time_of(request, "after")
        return await call.page(
            pb.ListDataResponse,
            (FOREVER,),
            lambda view, before: (
                ((datum.version,), self._placed(view, datum))
                for datum in reading.newest_first(view, request.prefix, after, before)
            ),
        )

    async def count_data(self, call: Call, request: pb.CountDataRequest) -> pb.CountDataResponse:
        count = await call.read(
            lambda view: reading.count(view, request.prefix, time_of(request, "after")),
        )
        return pb.CountDataResponse(count=count)

    async def list_causal_chain(
        self, call: Call, request: pb.ListCausalChainRequest
    ) -> pb.ListCausalChainResponse:
        def entries(view: View, remaining: int) -> Entries:
            # Counted back from the item, which stays put if old ancestors go between pages.
            ids = reading.ancestry(view, request.id)[-remaining:]
            return (((len(ids) - n,), reading.link(view, id)) for n, id in enumerate(ids, 1))

        return await call.page(pb.ListCausalChainResponse, (FOREVER,), entries)

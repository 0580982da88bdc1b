"""SyncService."""

from __future__ import annotations

from functools import partial

from hypnod._contract.errors import FailedPrecondition
from hypnod.v1 import sync_pb2 as pb
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.sharing import links, verifying
from hypnod_daemon.engine.sharing.verifying import AGREED, MISSING_THERE, PENDING
from hypnod_daemon.engine.store.store import EVERYWHERE
from hypnod_daemon.engine.store.transaction import Transaction

_REFRESH_SECONDS = 2
# Keys are hex.
_PAST_ALL_KEYS = "~"


class SyncService(Service):
    """Answers the calls that report on sharing and compare with Postgres."""

    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine) -> None:
        self._store = engine.store
        self._sharing = engine.sharing

    async def get_sync_status(
        self, call: Call, request: pb.GetSyncStatusRequest
    ) -> pb.GetSyncStatusResponse:
        sharing = self._sharing
        if request.refresh:
            await sharing.refresh(_REFRESH_SECONDS)
        await sharing.scan()
        return pb.GetSyncStatusResponse(
            server=sharing.postgres.server,
            problem=sharing.problem,
            namespaces=await self._store.read(EVERYWHERE, sharing.standing),
            listening=sharing.listener.is_listening,
            why_polling=sharing.listener.problem,
        )

    async def verify_sync(self, call: Call, request: pb.VerifySyncRequest) -> pb.VerifySyncResponse:
        """Compare a page with Postgres: first its keys, then the local rows of each type."""
        self._sharing.require_on()
        key, stage, row = paging.resume(request, ("", 0, 0))
        if not request.page_token:
            await self._sharing.refresh(_REFRESH_SECONDS)
        types = list(self._sharing.types.values())
        if key != _PAST_ALL_KEYS:
            found, key = await self._sharing.with_postgres(partial(self._compare, request, key))
        else:
            shared_type = types[stage % len(types)]
            found, row = await call.read(
                partial(verifying.unlinked, shared_type=shared_type, after=row)
            )
            stage += not row
        if request.repair:
            await self._store.write(request.namespace, partial(self._send_again, found))
            self._sharing.wake()
        problems = [each.problem for each in found]
        return pb.VerifySyncResponse(
            agreed=problems.count(AGREED),
            pending=problems.count(PENDING),
            differences=[each for each in found if each.problem not in (AGREED, PENDING)],
            next_page_token=paging.token_for((key, stage, row)) if stage < len(types) else "",
        )

    async def _compare(
        self, request: pb.VerifySyncRequest, after: str
    ) -> tuple[list[pb.Difference], str]:
        namespace, sharing = request.namespace, self._sharing
        if not (known := self._store.peek(namespace, links.progress)):
            raise FailedPrecondition(
                f"{namespace!r} is not shared. Add it to postgres.namespaces.", "NOT_SHARED"
            )
        theirs = await sharing.postgres.digests(namespace, after, is_whole=bool(known.is_whole))
        through = theirs[-1].key if len(theirs) == links.BATCH else _PAST_ALL_KEYS
        found = await self._store.read(
            namespace,
            lambda view: list(
                verifying.compare(view, sharing.types, known, theirs, after, through)
            ),
        )
        for key, difference in found if request.repair else ():
            is_wrong_here = difference.problem not in (AGREED, PENDING, MISSING_THERE)
            if is_wrong_here and (item := await sharing.postgres.item(namespace, key)):
                await sharing.exchange(namespace).take([item], overrule=True)
        return [difference for _, difference in found], through

    def _send_again(self, found: list[pb.Difference], tx: Transaction) -> None:
        for each in (each for each in found if each.problem == MISSING_THERE):
            shared_type = self._sharing.types[each.record]
            if link := links.note_change(tx, shared_type, each.id, may_add=True):
                tx.update("sync_links", link.seq, base=None)

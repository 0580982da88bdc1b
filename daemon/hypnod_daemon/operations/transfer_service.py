"""TransferService."""

from __future__ import annotations

from hypnod._contract import limits
from hypnod.v1 import transfer_pb2 as pb
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.export.catalogue import Outcome, Prepared
from hypnod_daemon.engine.export.records import Adjusted
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.store.transaction import Transaction, View

_RECORDS_IN_A_PAGE = 2000


class TransferService(Service):
    """Answers the calls that export and import records."""

    proto = pb.DESCRIPTOR

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._catalogue = engine.records

    async def export_records(
        self, call: Call, request: pb.ExportRecordsRequest
    ) -> pb.ExportRecordsResponse:
        start, after_number, after_text = paging.resume(request, ("", 0, ""))
        if not start:
            await self._engine.prepare_to_copy()

        def export(view: View) -> pb.ExportRecordsResponse:
            lines: list[bytes] = []
            size, token = 0, ""
            for name, position, line in self._catalogue.export(
                view, start, after_text or after_number
            ):
                lines.append(line)
                if (size := size + len(line)) > paging.PAGE_BYTES or len(
                    lines
                ) == _RECORDS_IN_A_PAGE:
                    token = paging.token_for(
                        (name, 0, position) if isinstance(position, str) else (name, position, "")
                    )
                    break
            total = 0 if start else self._catalogue.count(view)
            return pb.ExportRecordsResponse(
                lines=b"".join(lines), count=len(lines), total=total, next_page_token=token
            )

        return await call.read(export)

    async def import_records(
        self, call: Call, request: pb.ImportRecordsRequest
    ) -> pb.ImportRecordsResponse:
        catalogue = self._catalogue
        for field in ("lines", "next_lines"):
            count = getattr(request, field).removesuffix(b"\n").count(b"\n") + 1
            limits.require_within(field, count, limits.BATCH_ITEMS, "records")
        batch = await self._engine.preparer.prepare(
            request.lines, request.next_lines, call.redactor
        )

        def absent(view: View) -> list[Outcome]:
            return [
                not catalogue.exists(view, each) if isinstance(each, Prepared) else each
                for each in batch
            ]

        if request.dry_run:
            return _reply(await call.read(absent))

        def add(tx: Transaction) -> pb.ImportRecordsResponse:
            outcomes = catalogue.add_all(tx, batch)
            gone = "It was written, but was gone when it was read back."
            pairs = zip(outcomes, absent(tx), strict=True)
            return _reply(
                [gone if added is True and missing else added for added, missing in pairs]
            )

        return await call.write(add)


def _reply(outcomes: list[Outcome]) -> pb.ImportRecordsResponse:
    return pb.ImportRecordsResponse(
        present=[index for index, added in enumerate(outcomes) if added is False],
        refused=[
            pb.RecordOutcome(index=index, reason=why)
            for index, why in enumerate(outcomes)
            if isinstance(why, str)
        ],
        adjusted=[
            pb.RecordOutcome(index=index, reason=added.how)
            for index, added in enumerate(outcomes)
            if isinstance(added, Adjusted)
        ],
    )

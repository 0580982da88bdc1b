"""StyleService."""

from __future__ import annotations

import hashlib
from typing import Any

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.limits import NAME_BYTES, require_within
from hypnod.v1 import style_pb2 as pb
from hypnod_daemon.engine.rpc import paging
from hypnod_daemon.engine.rpc.intake import to_json
from hypnod_daemon.engine.rpc.receipts import restore_content
from hypnod_daemon.engine.rpc.server import Service
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Engine
from hypnod_daemon.subjects.style import scanning, scoring
from hypnod_daemon.subjects.style.auditor import Auditor
from hypnod_daemon.subjects.style.patterns import CATEGORIES, SEVERITIES, Pattern, Patterns
from hypnod_daemon.subjects.style.prose import fingerprint_of
from hypnod_daemon.subjects.style.records import Records
from hypnod_daemon.subjects.style.settings import StyleSettings

# The model reads no further.
_COMPARED_CHARACTERS = 4000


class StyleService(Service):
    proto = pb.DESCRIPTOR

    def __init__(
        self,
        engine: Engine,
        patterns: Patterns,
        records: Records,
        auditor: Auditor,
        settings: StyleSettings,
    ) -> None:
        self._engine = engine
        self._write = engine.receipts.write
        self._patterns = patterns
        self._records = records
        self._auditor = auditor
        self._settings = settings

    async def audit(self, request: pb.AuditRequest) -> pb.AuditResponse:
        text, auditor = request.text, self._auditor
        scan = await auditor.scan(request.namespace, text, request.model)

        def record(tx: Transaction) -> pb.AuditResponse:
            self._records.add_detections(tx, scan.hits, request.model, request.session)
            return pb.AuditResponse()

        is_kept = scan.hits and (request.model or request.session)
        reply = await self._write(request, record) if is_kept else pb.AuditResponse()
        fingerprint = await auditor.run(lambda: fingerprint_of(text))
        reply.fingerprint.CopyFrom(pb.Fingerprint(**fingerprint._asdict()))
        reply.detections.extend(auditor.detections(text, scan))
        reply.degraded = scan.degraded
        return reply

    async def score_text(self, request: pb.ScoreTextRequest) -> pb.ScoreTextResponse:
        text, auditor = request.text, self._auditor
        scan = await auditor.scan(request.namespace, text, request.model)
        fingerprint = await auditor.run(lambda: fingerprint_of(text))
        likeness, degraded = await self._likeness(text, request.original)
        parts: dict[str, Any] = scoring.parts_of(fingerprint, len(scan.hits), likeness)
        total = scoring.total_of(parts)
        result: dict[str, Any] = {
            "total": total,
            "verdict": scoring.verdict_on(total, self._settings),
            "text_hash": hashlib.sha256(text.encode()).hexdigest(),
        }

        def record(tx: Transaction) -> pb.ScoreTextResponse:
            self._records.add_score(
                tx, parts=to_json(parts), model=request.model, session=request.session, **result
            )
            return pb.ScoreTextResponse()

        return pb.ScoreTextResponse(
            revision=(await self._write(request, record)).revision,
            detections=auditor.detections(text, scan),
            fingerprint=pb.Fingerprint(**fingerprint._asdict()),
            degraded=f"{scan.degraded} {degraded}".strip(),
            **result,
            **parts,
        )

    async def _likeness(self, text: str, original: str) -> tuple[float | None, str]:
        if not original:
            return None, ""
        model = self._engine.model
        one, other = [
            (await model.query_vector(each[:_COMPARED_CHARACTERS]))[0] for each in (text, original)
        ]
        if one is None or other is None or model.space is None:
            shared = await self._auditor.run(lambda: scoring.shared_words(text, original))
            return shared, "Without the model, meaning was compared by shared words."
        return float(model.space.closeness(one @ other)), ""

    async def list_banned_patterns(
        self, request: pb.ListBannedPatternsRequest
    ) -> pb.ListBannedPatternsResponse:
        require_among("category", request.category, CATEGORIES)

        def list_page(view: View) -> pb.ListBannedPatternsResponse:
            (last,) = paging.resume(request, (0,))
            entries = (
                ((place,), self._patterns.message(each))
                for place, each in enumerate(self._patterns.every(view).values(), 1)
                if place > last
                and request.category in ("", each.category)
                and (not request.model or each.model in ("", request.model))
                and (request.include_inactive or self._patterns.is_active(each))
            )
            found, token = paging.page(request, entries)
            return pb.ListBannedPatternsResponse(patterns=found, next_page_token=token)

        return await self._engine.store.read(request.namespace, list_page)

    async def add_banned_pattern(
        self, request: pb.AddBannedPatternRequest
    ) -> pb.AddBannedPatternResponse:
        require_among("category", request.category, CATEGORIES)
        require_among("severity", request.severity, SEVERITIES)
        require_within("hint", len(request.hint.encode()), NAME_BYTES)
        if not request.pattern.strip():
            raise InvalidArgument("pattern is empty.", "MISSING_FIELD")
        if self._engine.intake.redactor().text(request.pattern) != request.pattern:
            raise InvalidArgument("pattern holds private text, which is never stored.", "BAD_VALUE")
        new = Pattern(
            id="",
            pattern=request.pattern if request.is_expression else " ".join(request.pattern.split()),
            is_expression=request.is_expression,
            category=request.category or "filler",
            severity=request.severity or "medium",
            hint=self._engine.intake.redactor().text(request.hint),
            model=request.model,
        )
        await self._auditor.run(lambda: scanning.compiled(new.pattern, new.is_expression))

        def add(tx: Transaction) -> pb.AddBannedPatternResponse:
            return pb.AddBannedPatternResponse(
                pattern=self._patterns.message(self._patterns.add(tx, new))
            )

        return await self._write(request, add, self._refill)

    async def delete_banned_pattern(
        self, request: pb.DeleteBannedPatternRequest
    ) -> pb.DeleteBannedPatternResponse:
        return await self._write(
            request,
            lambda tx: pb.DeleteBannedPatternResponse(
                existed=self._patterns.delete(tx, request.id)
            ),
        )

    async def report_false_positive(
        self, request: pb.ReportFalsePositiveRequest
    ) -> pb.ReportFalsePositiveResponse:
        def doubt(tx: Transaction) -> pb.ReportFalsePositiveResponse:
            pattern = self._patterns.doubt(tx, request.id)
            return pb.ReportFalsePositiveResponse(pattern=self._patterns.message(pattern))

        return await self._write(request, doubt, self._refill)

    async def get_style_stats(self, request: pb.GetStyleStatsRequest) -> pb.GetStyleStatsResponse:
        profiles = await self._engine.store.read(request.namespace, self._records.profiles)
        return pb.GetStyleStatsResponse(
            profiles=[each for each in profiles if request.model in ("", each.model)]
        )

    def _refill(self, view: View, reply: Any) -> None:
        if pattern := self._patterns.every(view).get(reply.pattern.id):
            restore_content(reply.pattern, self._patterns.message(pattern))

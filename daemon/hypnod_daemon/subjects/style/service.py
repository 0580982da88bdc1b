"""StyleService."""

from __future__ import annotations

import hashlib
from typing import Any

from hypnod._contract.json_text import to_json
from hypnod.v1 import style_pb2 as pb
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.validation import require_among
from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.style import scanning, scoring
from hypnod_daemon.subjects.style.auditor import Auditor
from hypnod_daemon.subjects.style.patterns import CATEGORIES, SEVERITIES, Pattern, Patterns
from hypnod_daemon.subjects.style.prose import fingerprint_of
from hypnod_daemon.subjects.style.records import Records
from hypnod_daemon.subjects.style.settings import StyleSettings

# The model reads no further.
_COMPARED_CHARACTERS = 4000


class StyleService(Service):
    """Answers the calls that audit and score text, and manage banned patterns."""

    proto = pb.DESCRIPTOR

    def __init__(
        self,
        model: Model,
        patterns: Patterns,
        records: Records,
        auditor: Auditor,
        settings: StyleSettings,
    ) -> None:
        self._model = model
        self._patterns = patterns
        self._records = records
        self._auditor = auditor
        self._settings = settings

    async def audit(self, call: Call, request: pb.AuditRequest) -> pb.AuditResponse:
        text, auditor = request.text, self._auditor
        scan = await auditor.scan(request.namespace, text, request.model)
        fingerprint = await auditor.run(lambda: fingerprint_of(text))
        reply = pb.AuditResponse(
            fingerprint=pb.Fingerprint(**fingerprint._asdict()),
            detections=auditor.detections(text, scan),
            degraded=scan.degraded,
        )

        def record(tx: Transaction) -> pb.AuditResponse:
            self._records.add_detections(tx, scan.hits, request.model, request.session)
            return reply

        is_kept = scan.hits and (request.model or request.session)
        return await call.write(record) if is_kept else reply

    async def score_text(self, call: Call, request: pb.ScoreTextRequest) -> pb.ScoreTextResponse:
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
            return reply

        reply = pb.ScoreTextResponse(
            detections=auditor.detections(text, scan),
            fingerprint=pb.Fingerprint(**fingerprint._asdict()),
            degraded=f"{scan.degraded} {degraded}".strip(),
            **result,
            **parts,
        )
        return await call.write(record)

    async def _likeness(self, text: str, original: str) -> tuple[float | None, str]:
        if not original:
            return None, ""
        model = self._model
        one, other = [
            (await model.query_vector(each[:_COMPARED_CHARACTERS]))[0] for each in (text, original)
        ]
        if one is None or other is None or model.space is None:
            shared = await self._auditor.run(lambda: scoring.shared_words(text, original))
            return shared, "Without the model, meaning was compared by shared words."
        return float(model.space.closeness(one @ other)), ""

    async def list_banned_patterns(
        self, call: Call, request: pb.ListBannedPatternsRequest
    ) -> pb.ListBannedPatternsResponse:
        require_among("category", request.category, CATEGORIES)

        return await call.page(
            pb.ListBannedPatternsResponse,
            (0,),
            lambda view, last: (
                ((place,), self._patterns.message(each))
                for place, each in enumerate(self._patterns.every(view).values(), 1)
                if place > last
                and request.category in ("", each.category)
                and (not request.model or each.model in ("", request.model))
                and (request.include_inactive or self._patterns.is_active(each))
            ),
        )

    async def add_banned_pattern(
        self, call: Call, request: pb.AddBannedPatternRequest
    ) -> pb.AddBannedPatternResponse:
        require_among("category", request.category, CATEGORIES)
        require_among("severity", request.severity, SEVERITIES)
        new = Pattern(
            id="",
            pattern=request.pattern if request.is_expression else " ".join(request.pattern.split()),
            is_expression=request.is_expression,
            category=request.category or "filler",
            severity=request.severity or "medium",
            hint=request.hint,
            model=request.model,
        )
        await self._auditor.run(lambda: scanning.compiled(new.pattern, new.is_expression))

        def add(tx: Transaction) -> pb.AddBannedPatternResponse:
            return pb.AddBannedPatternResponse(
                pattern=self._patterns.message(self._patterns.add(tx, new))
            )

        return await call.write(add)

    async def delete_banned_pattern(
        self, call: Call, request: pb.DeleteBannedPatternRequest
    ) -> pb.DeleteBannedPatternResponse:
        return await call.write(
            lambda tx: pb.DeleteBannedPatternResponse(
                existed=self._patterns.delete(tx, request.id)
            ),
        )

    async def report_false_positive(
        self, call: Call, request: pb.ReportFalsePositiveRequest
    ) -> pb.ReportFalsePositiveResponse:
        def doubt(tx: Transaction) -> pb.ReportFalsePositiveResponse:
            pattern = self._patterns.doubt(tx, request.id)
            return pb.ReportFalsePositiveResponse(pattern=self._patterns.message(pattern))

        return await call.write(doubt)

    async def get_style_stats(
        self, call: Call, request: pb.GetStyleStatsRequest
    ) -> pb.GetStyleStatsResponse:
        profiles = await call.read(self._records.profiles)
        return pb.GetStyleStatsResponse(
            profiles=[each for each in profiles if request.model in ("", each.model)]
        )

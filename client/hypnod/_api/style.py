"""`h.style`: banned patterns in prose, and scores for it."""

from __future__ import annotations

import builtins
from dataclasses import dataclass

from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listing, send
from hypnod.v1 import style_pb2 as pb


@dataclass(frozen=True, slots=True)
class BannedPattern:
    """style.proto explains each field of these records."""

    id: str
    pattern: str
    is_expression: bool
    category: str
    severity: str
    hint: str
    confidence: float
    active: bool
    model: str
    built_in: bool


@dataclass(frozen=True, slots=True)
class Detection:
    pattern: BannedPattern
    start: int
    end: int
    line: int
    column: int
    match: str

    @property
    def hint(self) -> str:
        return self.pattern.hint


@dataclass(frozen=True, slots=True)
class Fingerprint:
    sentence_length: float
    sentence_variance: float
    type_token_ratio: float
    paragraph_length: float
    passives_per_sentence: float
    fillers_per_thousand: float
    questions_per_thousand: float


@dataclass(frozen=True, slots=True)
class Audit:
    detections: list[Detection]
    fingerprint: Fingerprint
    degraded: str | None


@dataclass(frozen=True, slots=True)
class Score:
    total: float
    verdict: str
    lexical_diversity: float
    structural_variation: float
    voice: float
    pattern_absence: float
    meaning_kept: float | None
    detections: list[Detection]
    fingerprint: Fingerprint
    text_hash: str
    degraded: str | None


@dataclass(frozen=True, slots=True)
class PatternCount:
    pattern: BannedPattern
    hits: int
    sessions: int


@dataclass(frozen=True, slots=True)
class StyleProfile:
    model: str
    hits: int
    patterns: list[PatternCount]
    scores: int
    mean_score: float
    pass_rate: float


class Style(Calls[Mode]):
    @call
    def audit(
        self,
        text: str,
        *,
        model: str | None = None,
        session: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Audit]:
        """Find banned patterns. With a model or a session, they are also recorded."""
        request = build(
            pb.AuditRequest, text=text, model=model, session=session, request_id=request_id
        )
        return read(Audit, (yield request))

    @call
    def score(
        self,
        text: str,
        original: str | None = None,
        *,
        model: str | None = None,
        session: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Score]:
        """From 0 to 100. Given the text that it rewrites, keeping the meaning counts too."""
        request = build(
            pb.ScoreTextRequest,
            text=text,
            original=original,
            model=model,
            session=session,
            request_id=request_id,
        )
        return read(Score, (yield request))

    @listing
    def list(
        self,
        *,
        model: str | None = None,
        category: str | None = None,
        include_inactive: bool = False,
    ) -> Feed[BannedPattern]:
        request = build(
            pb.ListBannedPatternsRequest,
            model=model,
            category=category,
            include_inactive=include_inactive,
        )
        return Feed(request, lambda page: (read(BannedPattern, each) for each in page.patterns))

    @call
    def add(
        self,
        pattern: str,
        hint: str | None = None,
        *,
        is_expression: bool = False,
        category: str | None = None,
        severity: str | None = None,
        model: str | None = None,
        request_id: str | None = None,
    ) -> Steps[BannedPattern]:
        """Ban a phrase, or an RE2 expression."""
        request = build(
            pb.AddBannedPatternRequest,
            pattern=pattern,
            hint=hint,
            is_expression=is_expression,
            category=category,
            severity=severity,
            model=model,
            request_id=request_id,
        )
        return read(BannedPattern, (yield request).pattern)

    @call
    def delete(self, id: str, *, request_id: str | None = None) -> Steps[bool]:
        request = build(pb.DeleteBannedPatternRequest, id=id, request_id=request_id)
        return (yield from send(request, pb.DeleteBannedPatternResponse)).existed

    @call
    def false_positive(self, id: str, *, request_id: str | None = None) -> Steps[BannedPattern]:
        """Say that a pattern was wrong. The fifth time switches it off."""
        request = build(pb.ReportFalsePositiveRequest, id=id, request_id=request_id)
        return read(BannedPattern, (yield request).pattern)

    @call
    def stats(self, model: str | None = None) -> Steps[builtins.list[StyleProfile]]:
        """A profile of each model, most hits first."""
        reply = yield from send(
            build(pb.GetStyleStatsRequest, model=model), pb.GetStyleStatsResponse
        )
        return [read(StyleProfile, each) for each in reply.profiles]

"""`h.style`: banned patterns in prose, and scores for it."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from dataclasses import dataclass

from hypnod._runtime.calls import Calls, Mode
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import style_pb2 as pb


@dataclass(frozen=True, slots=True)
class BannedPattern:
    """A phrase or an expression that prose should not contain, with a hint for avoiding it."""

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
    """A place in a text where a banned pattern matched."""

    pattern: BannedPattern
    start: int
    end: int
    line: int
    column: int
    match: str

    @property
    def hint(self) -> str:
        """The pattern's advice on what to write instead."""
        return self.pattern.hint


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """Measures of a text's style, such as the length and variety of its sentences."""

    sentence_length: float
    sentence_variance: float
    type_token_ratio: float
    paragraph_length: float
    passives_per_sentence: float
    fillers_per_thousand: float
    questions_per_thousand: float


@dataclass(frozen=True, slots=True)
class Audit:
    """The banned patterns that were found in a text, and the measures of its style."""

    detections: list[Detection]
    fingerprint: Fingerprint
    degraded: str | None


@dataclass(frozen=True, slots=True)
class Score:
    """A text's style score from 0 to 100, with its parts and a verdict."""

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
    """How often a model used a banned pattern, and in how many sessions."""

    pattern: BannedPattern
    hits: int
    sessions: int


@dataclass(frozen=True, slots=True)
class StyleProfile:
    """The banned patterns that one model has used, and how its texts have scored."""

    model: str
    hits: int
    patterns: list[PatternCount]
    scores: int
    mean_score: float
    pass_rate: float


class Style(Calls[Mode]):
    """`h.style`: find banned patterns in prose, and score it."""

    @rpc(pb.AuditRequest)
    def audit(
        self,
        text: str,
        *,
        model: str | None = None,
        session: str | None = None,
        request_id: str | None = None,
    ) -> Audit:
        """Find the banned patterns in a text. With a model or a session, also record them."""

    @rpc(pb.ScoreTextRequest)
    def score(
        self,
        text: str,
        original: str | None = None,
        *,
        model: str | None = None,
        session: str | None = None,
        request_id: str | None = None,
    ) -> Score:
        """Score a text's style from 0 to 100. With `original`, keeping its meaning counts too."""

    @rpc_listing(pb.ListBannedPatternsRequest, returns="patterns")
    def list(
        self,
        *,
        model: str | None = None,
        category: str | None = None,
        include_inactive: bool = False,
    ) -> Iterator[BannedPattern]:
        """Iterate over the banned patterns, or those for one model or in one category."""

    @rpc(pb.AddBannedPatternRequest, returns="pattern")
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
    ) -> BannedPattern:
        """Ban a phrase, or with `is_expression` an RE2 expression, and return the new pattern."""

    @rpc(pb.DeleteBannedPatternRequest, returns="existed")
    def delete(self, id: str, *, request_id: str | None = None) -> bool:
        """Delete a banned pattern, and return whether it existed."""

    @rpc(pb.ReportFalsePositiveRequest, returns="pattern")
    def false_positive(self, id: str, *, request_id: str | None = None) -> BannedPattern:
        """Report that a banned pattern matched wrongly. The fifth report switches it off."""

    @rpc(pb.GetStyleStatsRequest, returns="profiles")
    def stats(self, model: str | None = None) -> builtins.list[StyleProfile]:
        """Return the style profile of one model, or of each, with the most hits first."""

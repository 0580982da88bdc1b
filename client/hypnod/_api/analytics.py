"""`h.analytics`: figures from completed sessions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from hypnod._api.style import Fingerprint
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Mode, Steps, call, send
from hypnod.v1 import analytics_pb2 as pb


@dataclass(frozen=True, slots=True)
class ModelFigures:
    """analytics.proto explains each field of these records."""

    model: str
    provider: str
    model_name: str
    sessions: int
    outcomes: int
    score: float
    compliance: float | None
    reverts: float | None
    reworks: float | None
    pass_rate: float | None
    positive_rate: float | None
    efficiency: float | None
    input_tokens: float | None
    output_tokens: float | None
    fingerprint: Fingerprint | None
    domains: dict[str, int]


@dataclass(frozen=True, slots=True)
class Recommendation:
    figures: ModelFigures
    confidence: float


@dataclass(frozen=True, slots=True)
class Health:
    overall: float
    success: float | None
    compliance: float | None
    non_recurrence: float | None
    consistency: float | None
    recording: float | None
    sessions: int
    advice: list[str]


class Analytics(Calls[Mode]):
    @call
    def models(
        self, models: Iterable[str] | None = None, *, domain: str | None = None
    ) -> Steps[list[ModelFigures]]:
        """Compare all models, or these, best first."""
        reply = yield build(pb.CompareModelsRequest, models=models, domain=domain)
        return [read(ModelFigures, each) for each in reply.models]

    @call
    def recommend(self, domain: str | None = None) -> Steps[Recommendation | None]:
        reply = yield from send(
            build(pb.RecommendModelRequest, domain=domain), pb.RecommendModelResponse
        )
        return read(Recommendation, reply) if reply.HasField("figures") else None

    @call
    def health(self) -> Steps[Health]:
        """Of the last 50 completed sessions, from 0 to 100."""
        return read(Health, (yield pb.GetHealthRequest()))

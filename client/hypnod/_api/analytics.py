"""`h.analytics`: figures from completed sessions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from hypnod._api.style import Fingerprint
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Mode, Steps, call, send
from hypnod._runtime.rpc import rpc
from hypnod.v1 import analytics_pb2 as pb


@dataclass(frozen=True, slots=True)
class ModelFigures:
    """How one model has done, over the completed sessions that used it."""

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
    """The model that has done best, and how much confidence its sessions justify."""

    figures: ModelFigures
    confidence: float


@dataclass(frozen=True, slots=True)
class Health:
    """Scores for how recent sessions have gone, with advice on improving them."""

    overall: float
    success: float | None
    compliance: float | None
    non_recurrence: float | None
    consistency: float | None
    recording: float | None
    sessions: int
    advice: list[str]


class Analytics(Calls[Mode]):
    """`h.analytics`: figures about models and projects, from completed sessions."""

    @rpc(pb.CompareModelsRequest, returns="models")
    def models(
        self, models: Iterable[str] | None = None, *, domain: str | None = None
    ) -> list[ModelFigures]:
        """Return the figures of all models, or of those named, best first."""

    @call
    def recommend(self, domain: str | None = None) -> Steps[Recommendation | None]:
        """Return the model that has done best, overall or in a domain, or None if none is known."""
        reply = yield from send(
            build(pb.RecommendModelRequest, domain=domain), pb.RecommendModelResponse
        )
        return read(Recommendation, reply) if reply.HasField("figures") else None

    @rpc(pb.GetHealthRequest)
    def health(self) -> Health:
        """Score the last 50 completed sessions, from 0 to 100."""

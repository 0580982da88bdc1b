"""AnalyticsService."""

from __future__ import annotations

from hypnod._contract.kinds import Kind
from hypnod.v1 import analytics_pb2 as pb
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.store.store import Store
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.evolution import analytics
from hypnod_daemon.subjects.sessions import permanent_memories, session_rows, session_work

_MOST_SESSIONS = 10_000
_OUTCOMES_TO_BE_SURE = 10


class AnalyticsService(Service):
    """Answers the calls that compare models and judge a project's health."""

    proto = pb.DESCRIPTOR

    def __init__(self, store: Store, health_sessions: int) -> None:
        self._store = store
        self._health_sessions = health_sessions

    async def compare_models(
        self, call: Call, request: pb.CompareModelsRequest
    ) -> pb.CompareModelsResponse:
        ranked = await self._ranked(request.namespace, request.domain)
        return pb.CompareModelsResponse(
            models=[each for each in ranked if not request.models or each.model in request.models]
        )

    async def recommend_model(
        self, call: Call, request: pb.RecommendModelRequest
    ) -> pb.RecommendModelResponse:
        for best in await self._ranked(request.namespace, request.domain):
            if best.outcomes:
                return pb.RecommendModelResponse(
                    figures=best, confidence=min(best.outcomes / _OUTCOMES_TO_BE_SURE, 1)
                )
        return pb.RecommendModelResponse()

    async def _ranked(self, namespace: str, domain: str) -> list[pb.ModelFigures]:
        def rank(view: View) -> list[pb.ModelFigures]:
            sessions = session_rows.completed(view, _MOST_SESSIONS)
            return analytics.ranked(each for each in sessions if domain in ("", each.domain))

        return await self._store.read(namespace, rank)

    async def get_health(self, call: Call, request: pb.GetHealthRequest) -> pb.GetHealthResponse:
        def measure(view: View) -> pb.GetHealthResponse:
            sessions = session_rows.completed(view, self._health_sessions)
            recorded = [
                any(
                    entry.kind in (session_work.DECISIONS, session_work.ERRORS)
                    for entry in session_work.of(view, "session", each.seq)
                )
                or permanent_memories.any_from(view, each.id)
                for each in sessions
            ]
            mistakes = permanent_memories.oldest_first(view, Kind.MISTAKE)
            return analytics.health(
                sessions, recorded, list(map(permanent_memories.occurrences, mistakes))
            )

        return await call.read(measure)

"""Figures on models and on the project's health, from completed sessions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean, pstdev
from typing import Any, TypeVar

from hypnod.v1 import analytics_pb2 as pb
from hypnod.v1.style_pb2 import Fingerprint
from hypnod_daemon.subjects.sessions import POSITIVE, Session

K = TypeVar("K", bound=Hashable)

_LOW = 60
# Each part's weight, and what to do when it is low.
_HEALTH = {
    "success": (0.3, "Few sessions end with passing tests and no reverts. Take smaller steps."),
    "compliance": (0.25, "Compliance is low. Put the rules that are broken most into the prompt."),
    "non_recurrence": (0.15, "Mistakes keep recurring. Turn their prevention into conventions."),
    "consistency": (0.15, "Compliance varies much within a model. Compare models by domain."),
    "recording": (0.15, "Few sessions record a decision or an error, so there is little to learn."),
}


def grouped(sessions: Iterable[Session], key: Callable[[Session], K]) -> dict[K, list[Session]]:
    """Sessions by a key, leaving out those whose key is empty."""
    groups = defaultdict(list)
    for session in sessions:
        if name := key(session):
            groups[name].append(session)
    return groups


def by_model(sessions: Iterable[Session]) -> dict[str, list[Session]]:
    return grouped(sessions, lambda session: session.model)


def known(sessions: Iterable[Session], figure: str) -> list[float]:
    return [value for session in sessions if (value := getattr(session, figure)) is not None]


def _mean(values: Sequence[float], scale: float = 1) -> float | None:
    return scale * fmean(values) if values else None


def ranked(sessions: Iterable[Session]) -> list[pb.ModelFigures]:
    figures = [_figures_of(its) for its in by_model(sessions).values()]
    return sorted(figures, key=lambda each: (-each.score, each.model))


def _figures_of(sessions: list[Session]) -> pb.ModelFigures:
    judged, latest = [each for each in sessions if each.has_outcome], sessions[-1]
    prints = known(sessions, "figures")
    figures = pb.ModelFigures(
        model=latest.model,
        provider=latest.provider,
        model_name=latest.model_name,
        sessions=len(sessions),
        outcomes=len(judged),
        compliance=_mean(known(judged, "compliance")),
        reverts=_mean(known(judged, "reverts")),
        reworks=_mean(known(judged, "reworks")),
        pass_rate=_mean(known(judged, "tests_passing")),
        positive_rate=_mean([each.feedback == POSITIVE for each in judged]),
        efficiency=_mean(known(judged, "efficiency")),
        input_tokens=_mean(known(sessions, "input_tokens")),
        output_tokens=_mean(known(sessions, "output_tokens")),
        fingerprint=_mean_fingerprint(prints) if prints else None,
        domains=Counter(each.domain for each in sessions if each.domain),
    )
    if judged:
        efficiency = min(100, 10 * figures.efficiency) if figures.HasField("efficiency") else 50
        parts = [
            (0.35 * figures.HasField("compliance"), figures.compliance),
            (0.3 * figures.HasField("pass_rate"), 100 * figures.pass_rate),
            (0.15, 100 - 20 * min(figures.reverts, 5)),
            (0.1, 100 * figures.positive_rate),
            (0.1, efficiency),
        ]
        figures.score = fmean([part for _, part in parts], [weight for weight, _ in parts])
    return figures


def _mean_fingerprint(prints: Sequence[Any]) -> Fingerprint:
    return Fingerprint(
        **{name: fmean(getattr(each, name) for each in prints) for name in prints[0]._fields}
    )


def health(
    sessions: Sequence[Session], recorded: Sequence[bool], occurrences: Sequence[int]
) -> pb.GetHealthResponse:
    """`recorded` says of each session whether it has a decision or an error."""
    if not sessions:
        return pb.GetHealthResponse(advice=["No session has ended yet."])
    compliances = (known(its, "compliance") for its in by_model(sessions).values())
    deviation = _mean([pstdev(each) for each in compliances if len(each) > 1])
    parts = {
        "success": _mean(known(sessions, "succeeded"), 100),
        "compliance": _mean(known(sessions, "compliance")),
        "non_recurrence": _mean([count <= 1 for count in occurrences] or [True], 100),
        "consistency": None if deviation is None else 100 - deviation,
        "recording": _mean(recorded, 100),
    }
    given: dict[str, Any] = {name: part for name, part in parts.items() if part is not None}
    return pb.GetHealthResponse(
        overall=fmean(given.values(), [_HEALTH[name][0] for name in given]),
        sessions=len(sessions),
        advice=[_HEALTH[name][1] for name, part in given.items() if part < _LOW],
        **given,
    )

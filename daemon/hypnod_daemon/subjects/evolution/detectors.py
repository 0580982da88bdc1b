"""The seven detectors. Each is a pure function of the latest completed sessions."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from hypnod._contract.text import one_line
from hypnod_daemon.subjects.evolution.analytics import by_model, grouped, known
from hypnod_daemon.subjects.evolution.settings import EvolutionSettings
from hypnod_daemon.subjects.evolution.significance import differ, is_more_frequent
from hypnod_daemon.subjects.sessions import Session, session_work
from hypnod_daemon.subjects.style import Pattern, Sighting

RECOMMENDATION, CONVENTION, WORKFLOW = "model_recommendation", "new_convention", "compound_workflow"
COMBINATION, EFFICIENCY, DRIFT, BAN = (
    "skill_combination",
    "context_efficiency",
    "model_drift",
    "model_pattern_ban",
)

# Pairs grow with the square, so only the most used tools are paired.
_MOST_TOOLS = 40
_EDGE = 5
_ROUNDING = 1e-9


@dataclass(frozen=True)
class History:
    """The latest completed sessions, and what the detectors need to know about them."""

    # Oldest first.
    sessions: Sequence[Session]
    # By session id.
    work: Mapping[str, Sequence[session_work.Entry]]
    sightings: Sequence[Sighting]
    patterns: Mapping[str, Pattern]


class Detected(NamedTuple):
    """A detector's finding, with its confidence and the sessions that show it."""

    kind: str
    # With the kind and the model, it tells this finding from any other.
    topic: str
    percent: float
    summary: str
    # What to do about it, for the draft.
    advice: str
    sessions: Sequence[Session]
    model: str = ""
    is_warning: bool = False


def _judged(sessions: Sequence[Session]) -> list[Session]:
    return [each for each in sessions if each.compliance is not None]


def _gain(better: float, worse: float) -> float:
    return (better - worse) / max(worse, 1) + _ROUNDING


def model_recommendation(history: History, settings: EvolutionSettings) -> Iterator[Detected]:
    for domain, sessions in grouped(_judged(history.sessions), lambda each: each.domain).items():
        rivals = [its for its in by_model(sessions).values() if len(its) >= settings.min_sessions]
        rivals.sort(key=lambda its: -fmean(known(its, "compliance")))
        if len(rivals) > 1:
            best, second = (known(its, "compliance") for its in rivals[:2])
            gain, model = _gain(fmean(best), fmean(second)), rivals[0][0].model
            if gain >= settings.recommendation_gain and differ(
                best, second, settings.standard_errors
            ):
                summary = (
                    f"{model} does best at {domain}: compliance {fmean(best):.0f}, against "
                    f"{fmean(second):.0f} for {rivals[1][0].model}."
                )
                advice = f"Use {model} for {domain} tasks."
                yield Detected(
                    RECOMMENDATION,
                    domain,
                    8 * len(best) + 40 * gain,
                    summary,
                    advice,
                    rivals[0],
                    model,
                )


def new_convention(history: History, settings: EvolutionSettings) -> Iterator[Detected]:
    seen: defaultdict[bytes, dict[Session, session_work.Entry]] = defaultdict(dict)
    for session in history.sessions:
        for entry in history.work[session.id]:
            if entry.digest:
                seen[entry.digest][session] = entry
    for digest, entries in seen.items():
        if (n := len(entries)) >= settings.error_sessions:
            error = one_line(next(iter(entries.values())).text, 300, mark="")
            fixes = Counter(entry.detail for entry in entries.values() if entry.detail)
            advice = "Prevent it." + "".join(
                f" This has fixed it: {fix}" for fix, _ in fixes.most_common(1)
            )
            yield Detected(
                CONVENTION,
                digest.hex(),
                15 * n,
                f"This error came up in {n} sessions: {error}",
                advice,
                list(entries),
            )


def compound_workflow(history: History, settings: EvolutionSettings) -> Iterator[Detected]:
    users: defaultdict[str, set[str]] = defaultdict(set)
    for session in history.sessions:
        for tool in session_work.texts(history.work[session.id], session_work.TOOLS):
            users[tool].add(session.id)
    most_used = sorted(users, key=lambda tool: (-len(users[tool]), tool))[:_MOST_TOOLS]
    for one, other in combinations(sorted(most_used), 2):
        if (n := len(both := users[one] & users[other])) >= settings.min_sessions:
            summary = f"{one} and {other} were used together in {n} sessions."
            sessions = [each for each in history.sessions if each.id in both]
            yield Detected(
                WORKFLOW,
                f"{one} + {other}",
                10 * n,
                summary,
                f"Make {one} and {other} one step.",
                sessions,
            )


def skill_combination(history: History, settings: EvolutionSettings) -> Iterator[Detected]:
    judged = _judged(history.sessions)
    teams = grouped(
        judged,
        lambda each: tuple(sorted(session_work.texts(history.work[each.id], session_work.AGENTS))),
    )
    for team, sessions in teams.items():
        if len(team) > 1 and (n := len(sessions)) >= settings.min_sessions:
            theirs, mean = known(sessions, "compliance"), fmean(known(judged, "compliance"))
            others = known((each for each in judged if each not in sessions), "compliance")
            gain, names = _gain(fmean(theirs), mean), " + ".join(team)
            if gain >= settings.combination_gain and differ(
                theirs, others, settings.standard_errors
            ):
                summary = (
                    f"With {names}, compliance is {fmean(theirs):.0f}, against {mean:.0f} in all."
                )
                yield Detected(
                    COMBINATION,
                    names,
                    8 * n + 50 * gain,
                    summary,
                    f"Use {names} together.",
                    sessions,
                )


def context_efficiency(history: History, settings: EvolutionSettings) -> Iterator[Detected]:
    def per_task(sessions: Sequence[Session]) -> float:
        return sum(known(sessions, "output_tokens")) / sum(each.tasks for each in sessions)

    measured = [each for each in history.sessions if each.output_tokens and each.tasks]
    classes = grouped(
        measured, lambda each: each.domain and f"{each.complexity} {each.domain}".strip()
    )
    for task_class, sessions in classes.items():
        rivals = sorted(
            (its for its in by_model(sessions).values() if len(its) >= settings.min_sessions),
            key=per_task,
        )
        if len(rivals) > 1:
            best, worst = rivals[0], rivals[-1]
            ratio = per_task(worst) / per_task(best)
            low, high = ([math.log(per_task([each])) for each in its] for its in (best, worst))
            if ratio >= settings.efficiency_ratio and differ(low, high, settings.standard_errors):
                summary = (
                    f"For {task_class} tasks {best[0].model} needs {per_task(best):,.0f} output "
                    f"tokens each, and {worst[0].model} {ratio:.1f} times as many."
                )
                advice = f"Use {best[0].model} for {task_class} tasks where tokens count."
                yield Detected(
                    EFFICIENCY,
                    task_class,
                    8 * len(best) + 10 * ratio,
                    summary,
                    advice,
                    best,
                    best[0].model,
                )


def model_drift(history: History, settings: EvolutionSettings) -> Iterator[Detected]:
    for model, sessions in by_model(_judged(history.sessions)).items():
        scores = known(sessions, "compliance")
        first, last = scores[:_EDGE], scores[-_EDGE:]
        change = (fmean(last) - fmean(first)) / max(fmean(first), 1)
        is_large = len(scores) >= 2 * _EDGE and abs(change) + _ROUNDING >= settings.drift
        if is_large and differ(first, last, settings.standard_errors):
            way = "fallen" if change < 0 else "risen"
            summary = (
                f"The compliance of {model} has {way} from {fmean(first):.0f} to {fmean(last):.0f}."
            )
            advice = f"Find out what changed in {model}, its prompts or its tasks."
            yield Detected(
                DRIFT,
                way,
                150 * abs(change),
                summary,
                advice,
                sessions,
                model,
                is_warning=change < 0,
            )


def model_pattern_ban(history: History, settings: EvolutionSettings) -> Iterator[Detected]:
    models = by_model(history.sessions)
    by_id = {each.id: each for its in models.values() for each in its}
    seen: defaultdict[tuple[str, str], Counter[Session]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    for each in history.sightings:
        if session := by_id.get(each.session):
            seen[session.model, each.pattern][session] += each.hits
            totals[each.pattern] += each.hits
    for (model, id), counts in seen.items():
        hits, n, share = counts.total(), len(counts), len(models[model]) / len(by_id)
        others = totals[id] - hits
        stands_out = not others or (
            hits / share >= settings.ban_ratio * others / (1 - share)
            and is_more_frequent(hits, others, share, settings.standard_errors)
        )
        if hits >= settings.ban_hits and n >= settings.ban_sessions and stands_out:
            pattern = history.patterns[id]
            summary = f"{model} keeps writing {pattern.label}: {hits} times in {n} sessions."
            sessions = [each for each in models[model] if each in counts]
            yield Detected(
                BAN, id, 8 * hits + 5 * n, summary, pattern.advice, sessions, model, is_warning=True
            )


DETECTORS: list[Callable[[History, EvolutionSettings], Iterator[Detected]]] = [
    model_recommendation,
    new_convention,
    compound_workflow,
    skill_combination,
    context_efficiency,
    model_drift,
    model_pattern_ban,
]


def detect(history: History, settings: EvolutionSettings) -> list[list[Detected]]:
    """For each detector, its findings, strongest first."""
    return [
        sorted(each(history, settings), key=lambda found: (-found.percent, found.topic))
        for each in DETECTORS
    ]

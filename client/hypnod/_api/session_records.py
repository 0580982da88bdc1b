"""What sessions and branches hold. sessions.proto and session_memory.proto explain each field."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hypnod._api.style import Detection, Fingerprint
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build
from hypnod.v1 import sessions_pb2 as pb

# A decision alone or with its reasoning; an error alone or with its fix.
Pairs = Iterable[str | tuple[str, str]] | Mapping[str, str]


@dataclass(frozen=True, slots=True)
class SessionDecision:
    """A decision that was made in a session, with its reasoning."""

    text: str
    reasoning: str


@dataclass(frozen=True, slots=True)
class ResolvedError:
    """An error that was met in a session, with its fix."""

    error: str
    fix: str


@dataclass(frozen=True, slots=True)
class Work:
    """What was decided, fixed, touched and used in a session or on a branch."""

    decisions: list[SessionDecision]
    errors: list[ResolvedError]
    files: list[str]
    completed: list[str]
    tools: list[str]
    skills: list[str]
    agents: list[str]


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a session went, as reported when it ended. What was not reported is None."""

    tests_passing: bool | None
    compliance: float | None
    reverts: int | None
    reworks: int | None
    feedback: str | None


@dataclass(frozen=True, slots=True)
class SessionRecord:
    """A stored session: who worked, with which model, on what, and how it went."""

    id: str
    status: str
    agent: str
    branch: str
    model: str
    provider: str
    model_name: str
    parent: str
    domain: str
    nature: str
    complexity: str
    started_at: datetime
    ended_at: datetime | None
    work: Work | None
    pending: list[str]
    input_tokens: int | None
    output_tokens: int | None
    outcome: Outcome | None
    efficiency: float | None
    fingerprint: Fingerprint | None
    exception: str | None
    namespace: str
    title: str


@dataclass(frozen=True, slots=True)
class Message:
    """One message of a session's conversation."""

    id: str
    role: str
    text: str
    payload: Any
    author: str
    at: datetime
    agent: str
    namespace: str


@dataclass(frozen=True, slots=True)
class Observation:
    """Something that was found out in a session, with the facts and files that it concerns."""

    id: str
    session: str
    kind: str
    title: str
    at: datetime
    text: str
    facts: list[str]
    concepts: list[str]
    files: list[str]
    agent: str
    namespace: str


@dataclass(frozen=True, slots=True)
class Observed:
    """A stored observation, with the banned patterns that were found in its text."""

    observation: Observation
    detections: list[Detection]
    degraded: str | None
    redactions: int

    @property
    def id(self) -> str:
        """The id of the stored observation."""
        return self.observation.id


def work_of(
    decisions: Pairs | None, errors: Pairs | None, **lists: Iterable[str] | None
) -> pb.Work:
    """Build a `Work` message from a call's decisions, errors and other lists."""
    return build(
        pb.Work,
        decisions=[build(pb.SessionDecision, text=a, reasoning=b) for a, b in _pairs(decisions)],
        errors=[build(pb.ResolvedError, error=a, fix=b) for a, b in _pairs(errors)],
        **lists,
    )


def tasks_of(pending: Iterable[str] | None) -> pb.Tasks | None:
    """Wrap pending tasks in a message, so that an empty list differs from no change."""
    return None if pending is None else build(pb.Tasks, tasks=pending)


def _pairs(given: Pairs | None) -> Iterable[tuple[str, str]]:
    if isinstance(given, tuple) and len(given) == 2 and all(isinstance(x, str) for x in given):
        raise InvalidArgument(
            "A tuple of two texts could be one pair or two items. Pass a list.", "BAD_VALUE"
        )
    items: Iterable[Any] = given.items() if isinstance(given, Mapping) else given or ()
    for item in [given] if isinstance(given, str) else items:
        if isinstance(item, str):
            yield item, ""
        elif isinstance(item, tuple | list) and len(item) == 2:
            yield item[0], item[1]
        else:
            raise InvalidArgument(
                "A decision is a text or (text, reasoning), and an error a text or (error, fix).",
                "BAD_VALUE",
            )

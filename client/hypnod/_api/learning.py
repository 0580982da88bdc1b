"""`h.learning`: choose an action, report how it went, and choose better next time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listed, listing, send
from hypnod.v1 import learning_pb2 as pb

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Experience:
    """learning.proto explains each field of these records."""

    id: str
    state: Any
    action: Any
    reward: float
    next_state: Any
    done: bool
    succeeded: bool
    task_type: str
    episode: str
    decisions: list[str]
    patterns: list[str]
    errors: list[str]
    quality: float | None
    metadata: dict[str, Any]
    at: datetime
    table: str
    agent: str
    namespace: str


@dataclass(frozen=True, slots=True)
class Learned:
    id: str
    value: float
    visits: int
    replayed: int


@dataclass(frozen=True, slots=True)
class QValue:
    state: Any
    action: Any
    value: float
    visits: int


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    experiences: int
    episodes: int
    epsilon: float


class Learning(Calls[Mode]):
    """States and actions are strings or any JSON. `table` shares Q-values between agents."""

    @call
    def choose(
        self, state: Any, actions: Iterable[Any], explore: bool = True, *, table: str | None = None
    ) -> Steps[Any]:
        """One of `actions`: mostly the best so far, and now and then any."""
        choices = listed(actions)
        request = build(
            pb.ChooseRequest, state=state, actions=choices, explore=explore, table=table
        )
        return choices[(yield from send(request, pb.ChooseResponse)).index]

    @call
    def record(
        self,
        state: Any,
        action: Any,
        reward: float,
        next_state: Any = None,
        done: bool = False,
        *,
        table: str | None = None,
        task_type: str | None = None,
        episode: str | None = None,
        decisions: Iterable[str] | None = None,
        patterns: Iterable[str] | None = None,
        errors: Iterable[str] | None = None,
        quality: float | None = None,
        succeeded: bool | None = None,
        metadata: Mapping[str, Any] | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[Learned]:
        """Store a step and learn from it. Without a next state, the episode is done."""
        request = build(
            pb.RecordExperienceRequest,
            state=state,
            action=action,
            reward=_required("reward", reward),
            next_state=next_state,
            done=bool(done),
            table=table,
            task_type=task_type,
            episode=episode,
            decisions=decisions,
            patterns=patterns,
            errors=errors,
            quality=quality,
            succeeded=succeeded,
            metadata=metadata,
            at=at,
            request_id=request_id,
        )
        return read(Learned, (yield request))

    @call
    def replay(
        self,
        batches: int = 1,
        *,
        sampling: str | None = None,
        table: str | None = None,
        request_id: str | None = None,
    ) -> Steps[int]:
        """Learn again from recent experience, and return from how many steps."""
        request = build(
            pb.ReplayExperiencesRequest,
            batches=batches,
            sampling=sampling,
            table=table,
            request_id=request_id,
        )
        return (yield from send(request, pb.ReplayExperiencesResponse)).replayed

    @listing
    def values(self, state: Any = None, *, table: str | None = None) -> Feed[QValue]:
        """The Q-values of one state, or of all."""
        request = build(pb.ListQValuesRequest, state=state, table=table)
        return Feed(request, lambda page: (read(QValue, each) for each in page.values))

    @listing
    def experiences(
        self,
        *,
        table: str | None = None,
        task_type: str | None = None,
        ids: Iterable[str] | None = None,
    ) -> Feed[Experience]:
        """Of every agent, latest first."""
        wanted = None if ids is None else listed(ids) or [""]  # No ids must not mean all.
        return _experiences(table=table, task_type=task_type, ids=wanted)

    @listing
    def trajectory(self, episode: str, *, table: str | None = None) -> Feed[Experience]:
        """An episode's steps, in order."""
        return _experiences(episode=_required("episode", episode or None), table=table)

    @listing
    def tables(self) -> Feed[Table]:
        return Feed(
            pb.ListTablesRequest(), lambda page: (read(Table, each) for each in page.tables)
        )

    @call
    def delete(self, table: str, *, request_id: str | None = None) -> Steps[bool]:
        """Take a table and its experiences off the disk, and say whether it was there."""
        request = build(pb.DeleteTableRequest, table=table, request_id=request_id)
        return (yield from send(request, pb.DeleteTableResponse)).existed


def _required(name: str, value: T | None) -> T:
    if value is None:
        raise InvalidArgument(f"{name} is missing.", "MISSING_FIELD")
    return value


def _experiences(**filters: Any) -> Feed[Experience]:
    request = build(pb.ListExperiencesRequest, **filters)
    return Feed(request, lambda page: (read(Experience, each) for each in page.experiences))

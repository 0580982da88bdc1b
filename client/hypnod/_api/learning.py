"""`h.learning`: choose an action, report how it went, and choose better next time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import Calls, Feed, Mode, Steps, call, listed, listing, send
from hypnod._runtime.rpc import rpc, rpc_listing
from hypnod.v1 import learning_pb2 as pb

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Experience:
    """One recorded step: the action taken in a state, its reward, and the next state."""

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
    """The id of a recorded experience, and its action's Q-value after learning from it."""

    id: str
    value: float
    visits: int
    replayed: int


@dataclass(frozen=True, slots=True)
class QValue:
    """The reward to expect from an action in a state, and how often it was tried there."""

    state: Any
    action: Any
    value: float
    visits: int


@dataclass(frozen=True, slots=True)
class Table:
    """A named set of Q-values, with its counts and its rate of exploration, `epsilon`."""

    name: str
    experiences: int
    episodes: int
    epsilon: float


class Learning(Calls[Mode]):
    """`h.learning`: choose actions, and learn from their rewards.

    States and actions are any JSON values. Agents that name the same `table` share its Q-values.
    """

    @call
    def choose(
        self, state: Any, actions: Iterable[Any], explore: bool = True, *, table: str | None = None
    ) -> Steps[Any]:
        """Return the best of `actions` for a state, or with `explore` sometimes a random one."""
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
        """Store an action and its reward, and learn from it. No `next_state` ends the episode."""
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

    @rpc(pb.ReplayExperiencesRequest, returns="replayed")
    def replay(
        self,
        batches: int = 1,
        *,
        sampling: str | None = None,
        table: str | None = None,
        request_id: str | None = None,
    ) -> int:
        """Learn again from recent experiences, and return how many were replayed."""

    @rpc_listing(pb.ListQValuesRequest, returns="values")
    def values(self, state: Any = None, *, table: str | None = None) -> Iterator[QValue]:
        """Iterate over the Q-values of one state, or of all states."""

    @listing
    def experiences(
        self,
        *,
        table: str | None = None,
        task_type: str | None = None,
        ids: Iterable[str] | None = None,
    ) -> Feed[Experience]:
        """Iterate over the matching experiences of every agent, latest first."""
        wanted = None if ids is None else listed(ids) or [""]  # No ids must not mean all.
        return _experiences(table=table, task_type=task_type, ids=wanted)

    @listing
    def trajectory(self, episode: str, *, table: str | None = None) -> Feed[Experience]:
        """Iterate over the experiences of one episode, in order."""
        return _experiences(episode=_required("episode", episode or None), table=table)

    @rpc_listing(pb.ListTablesRequest, returns="tables")
    def tables(self) -> Iterator[Table]:
        """Iterate over this namespace's tables of Q-values."""

    @rpc(pb.DeleteTableRequest, returns="existed")
    def delete(self, table: str, *, request_id: str | None = None) -> bool:
        """Delete a table and its experiences from the disk, and return whether it existed."""


def _required(name: str, value: T | None) -> T:
    if value is None:
        raise InvalidArgument(f"{name} is missing.", "MISSING_FIELD")
    return value


def _experiences(**filters: Any) -> Feed[Experience]:
    request = build(pb.ListExperiencesRequest, **filters)
    return Feed(request, lambda page: (read(Experience, each) for each in page.experiences))

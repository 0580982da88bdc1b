"""One step of experience: checked from a request, stored, and read back."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import to_json
from hypnod._contract.text import one_line
from hypnod.v1 import learning_pb2 as pb
from hypnod_daemon.engine.rpc.messages import optional, stamp, time_of
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.learning.keys import Keyed
from hypnod_daemon.subjects.learning.q_values import QTable

# Sums of rewards stay finite and keep their precision within this.
_LARGEST_REWARD = 1e12
_MOST_LISTED = 100
_ANY_TASK = "general"
_UNDECIDED = -1
# A longer episode's earlier steps say little about its end.
_MOST_JUDGED = 200


@dataclass(frozen=True)
class Transition:
    """One checked step of experience: a state, an action, a reward and what followed."""

    state: Keyed
    action: Keyed
    reward: float
    next_state: Keyed | None
    done: bool
    # None for a step on the way, which is judged by its episode's end.
    succeeded: bool | None
    task_type: str
    episode: str
    decisions: list[str]
    patterns: list[str]
    errors: list[str]
    quality: float | None
    metadata: str
    at: int | None

    @classmethod
    def of(cls, request: pb.RecordExperienceRequest) -> Transition:
        if abs(request.reward) > _LARGEST_REWARD:
            raise InvalidArgument(
                f"reward must be within {_LARGEST_REWARD:g} of zero.", "BAD_VALUE"
            )
        if request.quality > 1:
            raise InvalidArgument("quality must be from 0 to 1.", "BAD_VALUE")
        state = Keyed.of(request.state_json)
        leads_on = bool(request.next_state_json)
        is_on_the_way = request.episode and leads_on and not request.done
        task_type = request.task_type
        if not task_type and not leads_on and isinstance(state.value, str):
            task_type = one_line(state.value, 120, mark="")
        return cls(
            state=state,
            action=Keyed.of(request.action_json),
            reward=request.reward,
            next_state=Keyed.of(request.next_state_json) if leads_on else None,
            done=request.done or not leads_on,
            succeeded=optional(
                request,
                "succeeded",
                None if is_on_the_way and not request.patterns else request.reward > 0,
            ),
            task_type=task_type or (_ANY_TASK if request.decisions or request.errors else ""),
            episode=request.episode,
            decisions=_texts("decisions", request.decisions),
            patterns=_texts("patterns", request.patterns),
            errors=_texts("errors", request.errors),
            quality=optional(request, "quality"),
            metadata=request.metadata_json,
            at=time_of(request, "at"),
        )

    @property
    def next_key(self) -> bytes | None:
        return self.next_state.key if self.next_state and not self.done else None

    @property
    def choices(self) -> list[str]:
        return _choices(self.task_type, self.decisions, self.action.value)


def _choices(task_type: str, decisions: list[str], action: object) -> list[str]:
    """What sleep may draw a pattern from."""
    if not decisions and task_type and isinstance(action, str):
        return [action] if action.strip() and len(action) <= limits.NAME_BYTES else []
    return decisions


def _texts(what: str, given: Sequence[str]) -> list[str]:
    limits.require_within(what, len(given), _MOST_LISTED, "items")
    limits.require_within(what, sum(len(text.encode()) for text in given), limits.JSON_BYTES)
    return list(dict.fromkeys(text.strip() for text in given if text.strip()))


def add(tx: Transaction, id: str, table: QTable, step: Transition, most: int) -> None:
    """Past the bound the oldest gives way. What it taught is in the Q-values and the patterns."""
    tx.insert(
        "experiences",
        id=id,
        q_table=table.seq,
        number=table.experiences,
        state_key=step.state.key,
        action_key=step.action.key,
        reward=step.reward,
        next_key=step.next_key,
        succeeded=_UNDECIDED if step.succeeded is None else step.succeeded,
        task_type=step.task_type,
        episode=step.episode,
        agent=tx.agent,
        at=tx.now if step.at is None else step.at,
        quality=step.quality,
        state=step.state.json,
        action=step.action.json,
        next_state=step.next_state.json if step.next_state else "",
        decisions=to_json(step.decisions),
        patterns=to_json(step.patterns),
        errors=to_json(step.errors),
        metadata=step.metadata,
    )
    tallies.drop_surplus(tx, "experiences", most, first="seq")


def judge_earlier(
    tx: Transaction, table: QTable, step: Transition
) -> list[tuple[str, str, list[str]]]:
    """Give an episode's steps the outcome of its last. Return their ids, task types and choices."""
    judged = tx.rows(
        "UPDATE experiences SET succeeded = :succeeded WHERE namespace = :namespace "
        "AND episode = :episode AND episode != '' AND +q_table = :table AND succeeded = :undecided "
        "RETURNING seq, id, task_type, decisions, action",
        succeeded=step.succeeded,
        episode=step.episode,
        table=table.seq,
        undecided=_UNDECIDED,
    )
    return [
        (id, task_type, _choices(task_type, json.loads(decisions), json.loads(action)))
        for _, id, task_type, decisions, action in sorted(judged)[-_MOST_JUDGED:]
    ]


def listed(
    view: View, request: pb.ListExperiencesRequest, last: int
) -> Iterator[tuple[tuple[int], pb.Experience]]:
    """`last` is the position of the last one seen, or zero."""
    is_in_order = bool(request.episode)
    conditions = {
        "e.namespace = :namespace": True,
        "t.name = :table": request.table,
        "task_type = :task_type": request.task_type,
        "episode = :episode AND episode != ''": request.episode,
        "id IN (SELECT value FROM json_each(:ids))": request.ids,
        f"e.seq {'>' if is_in_order else '<'} :last": last,
    }
    for row in view.scan(
        "SELECT e.seq, at, decisions, patterns, errors, id, agent, t.name, task_type, state, "
        "action, reward, next_state, next_key IS NULL, succeeded, episode, quality, metadata "
        "FROM experiences e CROSS JOIN q_tables t ON t.seq = q_table "
        f"WHERE {' AND '.join(sql for sql, wanted in conditions.items() if wanted)} "
        f"ORDER BY e.seq {'ASC' if is_in_order else 'DESC'}",
        table=request.table,
        task_type=request.task_type,
        episode=request.episode,
        ids=to_json(list(request.ids)),
        last=last,
    ):
        seq, at, decisions, patterns, errors, id, agent, table, task_type, *rest = row
        state, action, reward, next_state, done, succeeded, episode, quality, metadata = rest
        yield (
            (seq,),
            pb.Experience(
                id=id,
                namespace=view.namespace,
                agent=agent,
                table=table,
                task_type=task_type,
                state_json=state,
                action_json=action,
                reward=reward,
                next_state_json=next_state,
                done=bool(done),
                succeeded=succeeded == 1,
                episode=episode,
                decisions=json.loads(decisions),
                patterns=json.loads(patterns),
                errors=json.loads(errors),
                quality=quality,
                metadata_json=metadata,
                at=stamp(at),
            ),
        )

"""`h.later`: writes that return at once, and are applied when the daemon can take them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from hypnod import lenses
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.wire import build
from hypnod._runtime.calls import Calls, Mode, Steps, publish
from hypnod._runtime.rpc import CallDecorator, argument_binder
from hypnod._runtime.transport import address_to
from hypnod.v1 import (
    coding_pb2,
    data_pb2,
    learning_pb2,
    lessons_pb2,
    memory_pb2,
    session_memory_pb2,
)


@dataclass(frozen=True, slots=True)
class Spooled:
    """The receipt for a write that is in the spool, and that the daemon has yet to apply."""

    request_id: str
    tier: str = "spooled"


def _spooled(make_request: Callable[..., Any], series: str | None = None) -> CallDecorator:
    """Declare a call that appends a request to the spool, and sends nothing.

    Args:
        make_request: Builds the request from the method's arguments, given as keywords.
        series: The argument whose value names writes that keep their order across processes.
    """

    def decorate(method: Any) -> Any:
        bind = argument_binder(method)

        def steps(self: Calls[Any], /, *arguments: Any, **keywords: Any) -> Steps[Spooled]:
            scope, given = self._scope, bind(self, *arguments, **keywords)
            request = make_request(**given)
            address_to(scope, request)
            scope.transport.spool().append(request, given[series] if series else "")
            scope.transport.forward_spool(scope)
            yield from ()
            return Spooled(request.request_id)

        return publish(method, steps, "run")

    return decorate


def _remember_request(at: datetime | None, **fields: Any) -> Any:
    # Dated now, so that it does not replace a text that is written before it is applied.
    return build(memory_pb2.RememberRequest, at=at or datetime.now(UTC), **fields)


def _put_request(request_id: str | None, **fields: Any) -> Any:
    from hypnod._api.data import new_datum

    if fields["tier"] == "scratch":
        raise InvalidArgument("A spooled write cannot be for the scratch tier.", "BAD_VALUE")
    return build(data_pb2.PutDatumRequest, datum=new_datum(**fields), request_id=request_id)


def _message_request(session: str, request_id: str | None, **fields: Any) -> Any:
    pb = session_memory_pb2
    messages = [build(pb.SessionMessage, **fields)]
    return build(pb.AddMessagesRequest, session=session, messages=messages, request_id=request_id)


def _experience_request(reward: float | None, done: bool, **fields: Any) -> Any:
    if reward is None:
        raise InvalidArgument("reward is missing.", "MISSING_FIELD")
    return build(learning_pb2.RecordExperienceRequest, reward=reward, done=bool(done), **fields)


class Later(Calls[Mode]):
    """Writes that go to a local file and return at once, even while the daemon is down.

    The daemon applies them in order. `h.flush` waits for that, and raises if one was refused.
    """

    @_spooled(_remember_request)
    def remember(
        self,
        text: str,
        kind: str = "note",
        *,
        key: str | None = None,
        tags: Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        author: str | None = None,
        session: str | None = None,
        at: datetime | None = None,
        ttl: timedelta | None = None,
        parent: str | None = None,
        vector: Iterable[float] | None = None,
        if_version: int | None = None,
        force: bool = False,
        request_id: str | None = None,
    ) -> Spooled:
        """Spool a text to store as a memory. The arguments are those of `h.remember`."""

    @_spooled(_put_request)
    def put(
        self,
        content: Any,
        id: str | None = None,
        *,
        parent: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        ttl: timedelta | None = None,
        if_version: int | None = None,
        tier: str | None = None,
        content_addressed: bool = False,
        remember: bool = False,
        text: str | None = None,
        lens: lenses.Lens[Any] | None = None,
        request_id: str | None = None,
    ) -> Spooled:
        """Spool a datum to create or replace, as `h.data.put` does, in any tier but scratch."""

    @_spooled(_message_request)
    def add_message(
        self,
        session: str,
        role: str,
        text: str = "",
        *,
        payload: Any = None,
        author: str | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Spooled:
        """Spool a message for the session with this id, as `Session.add_message` adds one."""

    @_spooled(partial(build, lessons_pb2.RecordFailureRequest))
    def record_failure(
        self,
        error: str,
        attempted_fix: str | None = None,
        *,
        error_type: str | None = None,
        context: Mapping[str, Any] | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Spooled:
        """Spool an error and the fix that failed, as `h.lessons.record_failure` records them."""

    @_spooled(partial(build, lessons_pb2.RecordSuccessRequest))
    def record_success(
        self,
        error: str,
        fix: str,
        *,
        error_type: str | None = None,
        context: Mapping[str, Any] | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Spooled:
        """Spool an error and the fix that worked, as `h.lessons.record_success` records them."""

    @_spooled(_experience_request)
    def record_experience(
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
    ) -> Spooled:
        """Spool an action and its reward to learn from, as `h.learning.record` records them."""

    @_spooled(partial(build, coding_pb2.RecordStepRequest), series="session")
    def record_step(
        self,
        session: str,
        step: str,
        text: str | None = None,
        *,
        command: str | None = None,
        error: str | None = None,
        description: str | None = None,
        files: Iterable[str] | None = None,
        branch: str | None = None,
        model: str | None = None,
        shell: str | None = None,
        folder: str | None = None,
        before: str | None = None,
        after: str | None = None,
        parent: str | None = None,
        request_id: str | None = None,
    ) -> Spooled:
        """Spool a step of a coding session. Its steps keep their order across processes."""

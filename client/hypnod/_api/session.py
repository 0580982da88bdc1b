"""One session, as the agent that works in it sees it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self

from hypnod._api.session_records import Message, Observed, Pairs, SessionRecord, tasks_of, work_of
from hypnod._contract.errors import Error
from hypnod._contract.wire import build, read
from hypnod._runtime.calls import (
    Async,
    Calls,
    Feed,
    Mode,
    Scope,
    Steps,
    Sync,
    arguments_of,
    call,
    in_batches,
    listed,
    listing,
    send,
)
from hypnod.v1 import session_memory_pb2 as memory_pb
from hypnod.v1 import sessions_pb2 as pb


class Session(Calls[Mode]):
    """The calls of one session. As a context manager, it ends the session when the block exits.

    Attributes:
        context: For the prompt: what this model is to avoid, and the branch's open tasks.
        resumed: Whether the session existed before `start`.
    """

    def __init__(self, scope: Scope, id: str, context: str = "", resumed: bool = False) -> None:
        super().__init__(scope)
        self.id = id
        self.context = context
        self.resumed = resumed

    def __repr__(self) -> str:
        return f"<hypnod.Session {self.id}>"

    @call
    def update(
        self,
        *,
        decisions: Pairs | None = None,
        errors: Pairs | None = None,
        files: Iterable[str] | None = None,
        completed: Iterable[str] | None = None,
        tools: Iterable[str] | None = None,
        skills: Iterable[str] | None = None,
        agents: Iterable[str] | None = None,
        pending: Iterable[str] | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        request_id: str | None = None,
    ) -> Steps[None]:
        """Append to the session's lists, replace its pending tasks, and add to its tokens."""
        work = work_of(
            decisions,
            errors,
            files=files,
            completed=completed,
            tools=tools,
            skills=skills,
            agents=agents,
        )
        yield build(
            pb.UpdateSessionRequest,
            id=self.id,
            work=work,
            pending=tasks_of(pending),
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            request_id=request_id,
        )

    @call
    def end(
        self,
        *,
        tests_passing: bool | None = None,
        compliance: float | None = None,
        reverts: int | None = None,
        reworks: int | None = None,
        feedback: str | None = None,
        exception: str | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[SessionRecord]:
        """End the session and record how it went. Ending it again changes nothing."""
        outcome = build(
            pb.Outcome,
            tests_passing=tests_passing,
            compliance=compliance,
            reverts=reverts,
            reworks=reworks,
            feedback=feedback,
        )
        request = build(
            pb.EndSessionRequest,
            id=self.id,
            outcome=outcome,
            exception=exception,
            at=at,
            request_id=request_id,
        )
        return read(SessionRecord, (yield request).session)

    @call
    def add_message(
        self,
        role: str,
        text: str = "",
        *,
        payload: Any = None,
        author: str | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[str]:
        """Append a message to the session, and return the message's id.

        The text can be recalled. The payload is any JSON value, and is kept as given.
        """
        new = build(
            memory_pb.SessionMessage, role=role, text=text, payload=payload, author=author, at=at
        )
        return (yield from self._add_messages([new], request_id))[0]

    @call
    def add_messages(
        self, messages: Iterable[Mapping[str, Any]], *, request_id: str | None = None
    ) -> Steps[list[str]]:
        """Append messages, each a dict of `add_message`'s arguments, and return their ids."""
        new = [build(memory_pb.SessionMessage, **arguments_of(each)) for each in listed(messages)]
        return in_batches(new, request_id, self._add_messages)

    def _add_messages(self, batch: Sequence[Any], request_id: str | None) -> Steps[list[str]]:
        request = build(
            memory_pb.AddMessagesRequest, session=self.id, messages=batch, request_id=request_id
        )
        return list((yield request).ids)

    @listing
    def messages(self, last: int | None = None, *, near: str | None = None) -> Feed[Message]:
        """Iterate over the session's messages in the order written.

        Args:
            last: Only so many from the end.
            near: Begin three messages before the one with this id.
        """
        request = build(memory_pb.ListMessagesRequest, session=self.id, last=last, near=near)
        return Feed(request, lambda page: (read(Message, each) for each in page.messages))

    @call
    def pop_message(self, *, request_id: str | None = None) -> Steps[Message | None]:
        """Delete the session's last message and return it, or None if there is none."""
        request = build(memory_pb.PopMessageRequest, session=self.id, request_id=request_id)
        reply = yield from send(request, memory_pb.PopMessageResponse)
        return read(Message, reply.message) if reply.HasField("message") else None

    @call
    def clear_messages(self, *, request_id: str | None = None) -> Steps[int]:
        """Delete the session's messages from the disk, and return how many there were."""
        request = build(memory_pb.ClearMessagesRequest, session=self.id, request_id=request_id)
        return (yield from send(request, memory_pb.ClearMessagesResponse)).removed

    @call
    def observe(
        self,
        title: str,
        text: str = "",
        *,
        facts: Iterable[str] | None = None,
        concepts: Iterable[str] | None = None,
        files: Iterable[str] | None = None,
        kind: str | None = None,
        at: datetime | None = None,
        request_id: str | None = None,
    ) -> Steps[Observed]:
        """Store something found out in this session, and audit the style of its text."""
        request = build(
            memory_pb.ObserveRequest,
            session=self.id,
            title=title,
            text=text,
            facts=facts,
            concepts=concepts,
            files=files,
            kind=kind,
            at=at,
            request_id=request_id,
        )
        return read(Observed, (yield request))

    @call
    def _end_on_exit(self, exception: BaseException | None) -> Steps[None]:
        name = type(exception).__name__ if exception else None
        try:
            yield build(pb.EndSessionRequest, id=self.id, exception=name)
        except Error as error:
            if exception is None:
                raise
            exception.add_note(f"Session {self.id} could not be ended either: {error}")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self: Session[Sync], _: object, exception: BaseException | None, __: object
    ) -> None:
        self._end_on_exit(exception)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self: Session[Async], _: object, exception: BaseException | None, __: object
    ) -> None:
        await self._end_on_exit(exception)

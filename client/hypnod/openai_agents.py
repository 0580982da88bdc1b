"""A session for the OpenAI Agents SDK. Its items are the payloads of a session's messages."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

from hypnod import limits
from hypnod.client import AsyncClient, Client, blocking
from hypnod.errors import Error
from hypnod.extras import needing

with needing("HypnodSession", "openai-agents"):
    from agents.memory import SessionABC

if TYPE_CHECKING:
    from agents import TResponseInputItem
    from agents.memory import SessionSettings

# Where items of any type keep what a person could read.
_WORDS = ("content", "text", "refusal", "summary", "name", "arguments", "output")


class HypnodSession(SessionABC):
    """Pass it as `session` to the runner. Without a client, one is made from `options`."""

    def __init__(
        self,
        session_id: str,
        client: Client | AsyncClient | None = None,
        *,
        session_settings: SessionSettings | None = None,
        **options: Any,
    ) -> None:
        self.session_id = session_id
        self.session_settings = session_settings
        # Blocking and in a thread, since each `Runner.run_sync` may bring another event loop.
        self.client = blocking(client, options)
        self._session = self.client.sessions.open(session_id)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        messages = self._session.messages(None if limit is None else max(limit, 0))
        return await asyncio.to_thread(lambda: list(map(_item_of, messages)))

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        messages = [
            {
                "role": _role_of(item),
                "text": _text_of(item)[: limits.TEXT_BYTES // 4],
                "payload": item,
            }
            for item in items
        ]

        def add() -> None:
            try:
                self._session.add_messages(messages)
            except Error as error:
                if error.reason not in ("NO_SESSION", "SESSION_ENDED"):
                    raise
                self.client.sessions.start(self.session_id).add_messages(messages)

        await asyncio.to_thread(add)

    async def pop_item(self) -> TResponseInputItem | None:
        def pop() -> Any:
            # The reply to a retry has only the id, since the daemon keeps nothing that it erased.
            last = {each.id: each for each in self._session.messages(1)}
            popped = self._session.pop_message()
            return popped and _item_of(last.get(popped.id, popped))

        item: TResponseInputItem | None = await asyncio.to_thread(pop)
        return item

    async def clear_session(self) -> None:
        await asyncio.to_thread(self._session.clear_messages)


def _item_of(message: Any) -> Any:
    """One that was added by other means has no payload."""
    given = message.payload
    return {"role": message.role, "content": message.text} if given is None else given


def _role_of(item: Any) -> str:
    return str(item.get("role") or item.get("type") or "item")


def _text_of(value: Any) -> str:
    if isinstance(value, dict):
        value = [value.get(name) for name in _WORDS]
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text_of, value)))
    return value if isinstance(value, str) else ""

"""A session for the OpenAI Agents SDK. Its items are the payloads of a session's messages."""

from __future__ import annotations

import asyncio
import json
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from hypnod._api import readable
from hypnod._api.client import AsyncClient, Client, blocking
from hypnod._contract import limits
from hypnod._contract.errors import Error, InvalidArgument
from hypnod._contract.extras import needing
from hypnod._contract.redaction import redacts_secrets

with needing("HypnodSession", "openai-agents"):
    from agents.memory import SessionABC

if TYPE_CHECKING:
    from agents import TResponseInputItem
    from agents.memory import SessionSettings

T = TypeVar("T")

_log = logging.getLogger(__name__)

_LEFT_OUT = "[left out: too large to keep]"
# Where items of any type keep what a person could read.
_WORDS = ("content", "text", "refusal", "summary", "name", "arguments", "output")


class HypnodSession(SessionABC):
    """Pass it as `session` to the runner. Without a client, one is made from `options`."""

    def __init__(
        self,
        session_id: str,
        client: Client | AsyncClient | None = None,
        *,
        session_settings: SessionSettings | dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.session_id = session_id
        self.session_settings = _settings_of(session_settings)
        # Blocking and in a thread, since each `Runner.run_sync` may bring another event loop.
        self.client = blocking(client, options)
        self._session = self.client.sessions.open(session_id)
        self._secrets = redacts_secrets(self.client.paths)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if limit is None and (settings := _settings_of(self.session_settings)):
            limit = settings.limit
        return await asyncio.to_thread(self._last, None if limit is None else max(limit, 0))

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        def add() -> None:
            messages = [self._message_of(item) for item in items]
            try:
                self._session.add_messages(messages)
            except Error as error:
                if error.reason not in ("NO_SESSION", "SESSION_ENDED"):
                    raise
                self.client.sessions.start(self.session_id).add_messages(
                    messages[error.completed :]
                )

        await _settled(add)

    async def pop_item(self) -> TResponseInputItem | None:
        item: TResponseInputItem | None = await _settled(self._pop)
        return item

    async def clear_session(self) -> None:
        await _settled(self._session.clear_messages)

    def _message_of(self, given: Any) -> dict[str, Any]:
        item = _within_the_limit(readable.redacted(given, secrets=self._secrets))
        text = _text_of(item)[: limits.TEXT_BYTES // 4]
        return {"role": _role_of(item), "text": text, "payload": item}

    def _items(self, last: int | None = None) -> list[Any]:
        return list(map(_item_of, self._session.messages(last)))

    def _last(self, limit: int | None) -> list[Any]:
        items = self._items(limit)
        whole = _without_orphans(items)
        if len(whole) < len(items) and len(items) == limit:  # The call may be further back.
            return _without_orphans(self._items())[-len(items) :]
        return whole

    def _pop(self) -> Any:
        """The last item that `get_items` gives. What it leaves out after that one goes too."""
        # The reply to a retry has only the id, since the daemon keeps nothing that it erased.
        messages = list(self._session.messages(1))
        if messages and _call_answered_by(_item_of(messages[0])):
            messages = list(self._session.messages())
        items = {each.id: _item_of(each) for each in messages}
        shown = set(map(id, _without_orphans(list(items.values()))))
        while popped := self._session.pop_message():
            if popped.id not in items:  # Another writer has just added it.
                return _item_of(popped)
            if id(items[popped.id]) in shown:
                return items[popped.id]
        return None


async def _settled(write: Callable[[], T]) -> T:
    """Run it in a thread. If cancelled, still wait for it, or it could follow a later write."""
    done = asyncio.get_running_loop().run_in_executor(None, write)
    cancelled: asyncio.CancelledError | None = None
    while not done.done():
        try:
            await asyncio.wait([done])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled from done.exception()
    return done.result()


def _settings_of(given: SessionSettings | dict[str, Any] | None) -> SessionSettings | None:
    if not isinstance(given, dict):
        return given
    from agents.memory import SessionSettings  # The oldest SDK that is supported has none.

    if unknown := given.keys() - SessionSettings.__dataclass_fields__:
        raise InvalidArgument(f"session_settings has no {min(unknown)!r}.", "UNKNOWN_FIELD")
    return SessionSettings(**given)


def _call_answered_by(item: Any) -> Any:
    """For a tool's output or an approval, the id of what it answers."""
    type = str(item.get("type")) if isinstance(item, dict) else ""
    if type.endswith("_output"):
        return item.get("call_id")
    return item.get("approval_request_id") if type == "mcp_approval_response" else None


def _without_orphans(items: list[Any]) -> list[Any]:
    """The API refuses an output whose call is gone, and the reasoning that led to that call."""
    kept: list[Any] = []
    calls: set[Any] = set()
    for item in items:
        call = _call_answered_by(item)
        if not call or call in calls:
            kept.append(item)
            if isinstance(item, dict):
                calls.update(str(item[name]) for name in ("call_id", "id") if name in item)
            continue
        while kept and isinstance(kept[-1], dict) and kept[-1].get("type") == "reasoning":
            kept.pop()
    return kept


def _within_the_limit(item: Any) -> Any:
    """One oversized part must not cost the turn its other items, or a call its output."""
    while _size(item) > limits.PAYLOAD_BYTES:
        texts = (leaf for _, leaf in readable.leaves(item) if isinstance(leaf, str))
        largest = max(texts, key=len, default="")
        if len(largest) < limits.MIB:
            break  # It is all small parts, and the daemon says so.
        _log.warning("A part of %d characters is too large for a session's item.", len(largest))
        item = _without(item, largest)
    return item


def _without(value: Any, largest: str) -> Any:
    if isinstance(value, list):
        return [_without(each, largest) for each in value]
    if not isinstance(value, dict):
        if value is not largest:
            return value
        return _LEFT_OUT if readable.is_binary("", value) else value[: len(value) // 2] + _LEFT_OUT
    is_attachment = str(value.get("type")).startswith("input_") and "text" not in value
    if is_attachment and any(leaf is largest for _, leaf in readable.leaves(value)):
        return {"type": "input_text", "text": _LEFT_OUT}
    return {name: _without(inner, largest) for name, inner in value.items()}


def _size(item: Any) -> int:
    return len(json.dumps(item, ensure_ascii=False, default=str).encode(errors="backslashreplace"))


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
    return value if isinstance(value, str) and not readable.is_binary("", value) else ""

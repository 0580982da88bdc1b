"""Cuts listings into pages that are bounded in items and bytes."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from google.protobuf.message import Message

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.fields import is_repeated

Item = TypeVar("Item", bound=Message | str)
Reply = TypeVar("Reply", bound=Message)
Position = TypeVar("Position", bound=tuple[int | str, ...])

DEFAULT_ITEMS = 100
# Under the 4 MiB that gRPC clients take by default. A single larger item goes alone.
PAGE_BYTES = 3 * limits.MIB


def resume(request: Any, start: Position) -> Position:
    """Where the last page ended, or `start`, which also gives the shape of a position."""
    if not request.page_token:
        return start
    try:
        position = tuple(json.loads(base64.urlsafe_b64decode(request.page_token)))
        same_shape = [type(part) for part in position] == [type(part) for part in start]
        if same_shape and all(map(_is_bindable, position)):
            return position  # type: ignore[return-value]
    except (ValueError, TypeError, RecursionError):
        pass  # Refused just below, like any other token that is not ours.
    raise InvalidArgument("page_token did not come from this listing.", "BAD_PAGE_TOKEN")


def token_for(position: Sequence[int | str]) -> str:
    return base64.urlsafe_b64encode(json.dumps(position).encode()).decode()


def _is_bindable(part: int | str) -> bool:
    return abs(part) < 2**63 if isinstance(part, int) else len(part.encode()) <= limits.NAME_BYTES


def reply(
    reply_type: type[Reply], request: Any, entries: Iterable[tuple[Sequence[int | str], Any]]
) -> Reply:
    """A page as the reply of a listing, which has one list and a token."""
    items, token = page(request, entries)
    (name,) = (field.name for field in reply_type.DESCRIPTOR.fields if is_repeated(field))
    filled: dict[str, Any] = {name: items, "next_page_token": token}
    return reply_type(**filled)


def page(
    request: Any, entries: Iterable[tuple[Sequence[int | str], Item]], most_bytes: int = PAGE_BYTES
) -> tuple[list[Item], str]:
    """The first of `entries`, each with its position, and the token for the rest."""
    most = min(
        getattr(request, "page_size", limits.BATCH_ITEMS) or DEFAULT_ITEMS, limits.BATCH_ITEMS
    )
    items: list[Item] = []
    size = 0
    last: Sequence[int | str] = ()
    for position, item in entries:
        size += item.ByteSize() if isinstance(item, Message) else len(item)
        if items and (len(items) == most or size > most_bytes):
            return items, token_for(last)
        items.append(item)
        last = position
    return items, ""

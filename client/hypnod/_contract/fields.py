"""Reads what the proto files declare of each field, and redacts a message accordingly."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from hypnod._contract import limits
from hypnod._contract.errors import InvalidArgument
from hypnod._contract.json_text import parse_json, parse_object, to_json
from hypnod.v1 import options_pb2 as options

if TYPE_CHECKING:
    from hypnod._contract.redaction import Redactor

NAMES = (options.ID, options.PUBLIC, options.NAME, options.PLAIN_NAME, options.LABEL)
FREE_TEXT = (options.REMARK, options.PROSE, options.OUTPUT, options.QUERY)
_JSON = (options.METADATA, options.VALUE, options.STATE)
_AS_GIVEN = (
    options.ID,
    options.PUBLIC,
    options.NAME,
    options.QUERY,
    options.EXACT,
    options.LOCATION,
)
_MAX_BYTES = {
    **dict.fromkeys(NAMES, limits.NAME_BYTES),
    **dict.fromkeys((*_JSON, options.EXACT), limits.JSON_BYTES),
    options.REMARK: limits.REMARK_BYTES,
    options.PROSE: limits.TEXT_BYTES,
    options.OUTPUT: limits.OUTPUT_BYTES,
    options.QUERY: limits.QUERY_BYTES,
    options.LOCATION: 4 * limits.KIB,
}


@dataclass(frozen=True)
class Field:
    """A field's declaration, with the defaults filled in. options.proto explains it."""

    name: str
    is_repeated: bool
    # Whether it holds messages of hypnod's own, with fields to look at in turn.
    is_nested: bool
    # A value of `options.Content` for a string or bytes field, and None for any other.
    holds: int | None
    max_bytes: int
    max_items: int
    is_required: bool
    is_signed: bool


@cache
def declared(descriptor: Any) -> Field:
    """The declaration of the field with this descriptor."""
    given, inner = descriptor.GetOptions().Extensions, descriptor.message_type
    is_text = descriptor.type in (descriptor.TYPE_STRING, descriptor.TYPE_BYTES)
    holds = given[options.holds] or options.REMARK
    return Field(
        name=descriptor.name,
        is_repeated=is_repeated(descriptor),
        is_nested=bool(
            inner and inner.file.package == "hypnod.v1" and not inner.GetOptions().map_entry
        ),
        holds=holds if is_text else None,
        max_bytes=given[options.max_bytes] or _MAX_BYTES[holds],
        max_items=given[options.max_items] or limits.BATCH_ITEMS,
        is_required=given[options.required],
        is_signed=given[options.signed],
    )


def is_repeated(descriptor: Any) -> bool:
    """Whether a field is a list or a map."""
    modern = getattr(descriptor, "is_repeated", None)  # protobuf 7 dropped `label` for this.
    return bool(descriptor.label == descriptor.LABEL_REPEATED if modern is None else modern)


def is_spoolable(method: Any) -> bool:
    """Whether a client may leave calls of the RPC with this descriptor in the spool."""
    return bool(method.GetOptions().Extensions[options.spoolable])


def texts_in(message: Any, path: str = "") -> Iterator[tuple[str, Any, Field]]:
    """Each string or bytes field that is set, at any depth: where, its message, and itself."""
    for descriptor, value in message.ListFields():
        field = declared(descriptor)
        if field.holds is not None:
            yield path, message, field
        elif field.is_nested and field.is_repeated:
            for position, inner in enumerate(value):
                yield from texts_in(inner, f"{path}{field.name}[{position}].")
        elif field.is_nested:
            yield from texts_in(value, f"{path}{field.name}.")


def redact(message: Any, redactor: Redactor) -> dict[str, int]:
    """Redact a message in place. Return how many spans were replaced, by the path to each part."""
    counts: dict[str, int] = {}
    for path, owner, field in texts_in(message):
        if field.holds not in _AS_GIVEN:
            before, value = redactor.count, getattr(owner, field.name)
            what = path + field.name.removesuffix("_json")
            if field.is_repeated:
                value[:] = [_redacted(what, each, field, redactor) for each in value]
            else:
                setattr(owner, field.name, _redacted(what, value, field, redactor))
            if redactor.count > before:
                counts[path] = counts.get(path, 0) + redactor.count - before
    return counts


def _redacted(what: str, text: str, field: Field, redactor: Redactor) -> str:
    if field.holds == options.METADATA:
        metadata = redactor.value(parse_object(what, text))
        return to_json(metadata) if metadata else ""
    if field.holds == options.VALUE:
        return to_json(redactor.value(parse_json(what, text)))
    if field.holds == options.STATE:
        # Not sorted, since an action's effects apply in the order given.
        return json.dumps(
            redactor.value(parse_json(what, text), by_field=False), ensure_ascii=False
        )
    redacted = redactor.text(text)
    if field.holds == options.PLAIN_NAME and redacted != text:
        # Redacting it would give one name to all that have such a part.
        raise InvalidArgument(f"{what} holds private text or a secret; names cannot.", "BAD_VALUE")
    return redacted

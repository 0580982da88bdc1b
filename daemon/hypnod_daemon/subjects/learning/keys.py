"""One spelling for each state and action, however it was written."""

from __future__ import annotations

import hashlib
from typing import Any, NamedTuple

from hypnod._contract.errors import InvalidArgument
from hypnod._contract.redaction import Redactor
from hypnod_daemon.engine.rpc.intake import parse_json, to_json


class Keyed(NamedTuple):
    value: Any
    json: str
    key: bytes

    @classmethod
    def of(cls, what: str, given: str, redactor: Redactor) -> Keyed:
        if not given:
            raise InvalidArgument(f"{what} is missing. Give a string or any JSON.", "MISSING_FIELD")
        # Not by field: states that differ only in "has_token" must stay two.
        value = canonical(redactor.value(parse_json(what, given), by_field=False))
        spelling = to_json(value)
        return cls(value, spelling, key_of(spelling))


def key_of(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]


def canonical(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, list):
        return [canonical(item) for item in value]
    if isinstance(value, dict):
        return {name: canonical(item) for name, item in value.items()}
    return value

"""One spelling for each state and action, however it was written."""

from __future__ import annotations

import hashlib
import json
from typing import Any, NamedTuple

from hypnod._contract.json_text import to_json


class Keyed(NamedTuple):
    """A state or an action, with its canonical JSON and the key that it is stored under."""

    value: Any
    json: str
    key: bytes

    @classmethod
    def of(cls, given: str) -> Keyed:
        value = canonical(json.loads(given))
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

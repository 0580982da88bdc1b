"""Redacts what a person could read in another program's JSON, and keeps it fit for that program."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from hypnod._contract.redaction import REDACTED, Redactor
from hypnod._contract.secret_values import Suspicion, suspicion_of

_ID = re.compile(r"(?:^|[_-])(?:id|ids|uuid|cursor)$|[a-z](?:Id|ID)s?$")
_SEALED = re.compile(r"(?i)encrypted|cipher|signature$|(?:image|file)_(?:url|data)$|base64|b64")
_BINARY = re.compile(r"data:[\w/+.;=-]{0,128};base64,\S*+|[A-Za-z0-9+/]{512,}+={0,2}")
_WORD = re.compile(r"[^\s<]++")
# Their fields are named after a tool's arguments, and hold descriptions of them.
_SCHEMAS = ("input_schema", "output_schema", "inputSchema", "properties")


def is_binary(name: str, text: str) -> bool:
    """Whether a field's text is an image, a file or ciphertext, and so has no words."""
    return bool(_BINARY.fullmatch(text) or (_SEALED.search(name) and _WORD.fullmatch(text)))


def is_id(name: str, text: str) -> bool:
    """Whether a field holds an identifier, judging by its name and its lack of spaces."""
    return bool(_ID.search(name) and _WORD.fullmatch(text))


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each scalar of a JSON value, in order, with the name of its nearest field."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, str(key))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from leaves(inner, name)
    else:
        yield name, value


def with_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """Copy a JSON value, passing each scalar through `change`, in the order of `leaves`."""
    if isinstance(value, dict):
        return {key: with_leaves(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [with_leaves(inner, change) for inner in value]
    return change(value)


def redacted(value: Any, *, secrets: bool) -> Any:
    """Copy a JSON value without its secrets. Ids, images, ciphertext and keys are kept."""
    return _Walk(value, Redactor(secrets=secrets)).visit(value)


class _Walk:
    """One pass over one value."""

    def __init__(self, root: Any, redactor: Redactor) -> None:
        self._redactor = redactor
        # A private span may begin in one part of a message and end in another.
        texts = (leaf for _, leaf in leaves(root) if isinstance(leaf, str))
        self._ends_ahead = sum(_left_open(text) < 0 for text in texts)
        self._is_open = False

    def visit(self, value: Any, name: str = "", *, hide: bool = False, named: bool = True) -> Any:
        hide = hide or (named and self._redactor.hides(name, value))
        if isinstance(value, dict):
            named = named and name not in _SCHEMAS
            return {
                key: self.visit(inner, str(key), hide=hide, named=named)
                for key, inner in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.visit(inner, name, hide=hide, named=named) for inner in value]
        if hide and value and value is not True and not self._is_opaque(name, value):
            return REDACTED
        if not isinstance(value, str) or self._is_opaque(name, value):
            return value
        return self._text(value)

    def _is_opaque(self, name: str, value: Any) -> bool:
        if not isinstance(value, str) or suspicion_of(name) is Suspicion.STRONG:
            return False
        if name in ("type", "role", "status") and value.isidentifier():
            return True
        return is_binary(name, value) or is_id(name, value)

    def _text(self, text: str) -> str:
        was_open, left_open = self._is_open, _left_open(text)
        self._ends_ahead -= left_open < 0
        self._is_open = self._ends_ahead > 0 and left_open + was_open > 0
        if was_open:
            return self._redactor.text(f"<private>{text}")
        # A tool's arguments and results are JSON in a string, and must stay so.
        if (inner := _parsed(text)) is not None:
            after = _Walk(inner, self._redactor).visit(inner)
            return text if after == inner else json.dumps(after, ensure_ascii=False)
        count = self._redactor.count
        after = self._redactor.text(text)
        return text if self._redactor.count == count else after


def _left_open(text: str) -> int:
    """Count the `<private>` tags that a text opens, less those that it closes."""
    lower = text.lower() if "<" in text else ""
    return lower.count("<private>") - lower.count("</private>")


def _parsed(text: str) -> Any:
    """The object or array that a text spells, unless it is nested too deeply to walk."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    level = [value]
    for _ in range(64):
        level = [
            inner
            for each in level
            if isinstance(each, dict | list)
            for inner in (each.values() if isinstance(each, dict) else each)
        ]
    return None if level else value

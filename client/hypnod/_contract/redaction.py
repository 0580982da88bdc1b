"""Removes private spans, secrets and recalled blocks from text before it reaches a disk."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from hypnod._contract.frame import without_blocks
from hypnod._contract.paths import Paths, read_toml
from hypnod._contract.secret_shapes import Span, finders_for, is_secret_literal
from hypnod._contract.secret_values import Suspicion, suspicion_of
from hypnod._contract.text import clean

REDACTED = "[REDACTED]"
_ONLY_RECALLED = "[recalled memories]"

_PRIVATE_TAG = re.compile(r"<(/?)private(\s[^<>]{0,200})?>", re.IGNORECASE)
_HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie")


def redacts_secrets(paths: Paths) -> bool:
    """The daemon's `privacy.redact_secrets`, or its default where the home cannot be seen."""
    settings = read_toml(paths.config) if paths.config.is_file() else {}
    return settings.get("privacy", {}).get("redact_secrets") is not False


class Redactor:
    """Redacts the parts of one record, and counts the spans that it replaced."""

    def __init__(self, *, secrets: bool = True) -> None:
        self._secrets = secrets
        self.count = 0

    def text(self, text: str) -> str:
        text = self._without_recalled_blocks(clean(text))
        text = self._without(text, _private_spans(text))
        if self._secrets:
            for find in finders_for(text):
                text = self._without(text, find(text))
        return text

    def value(self, value: Any, *, by_field: bool = True) -> Any:
        """Redact every string in a JSON value, and `by_field` whatever is named like a secret."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item, by_field=by_field) for item in value]
        if isinstance(value, dict):
            if not by_field:
                return {self.text(k): self.value(v, by_field=False) for k, v in value.items()}
            return {self.text(name): self._field(name, item) for name, item in value.items()}
        return value

    def hides(self, name: str, value: Any) -> bool:
        """Whether a field's name gives its value away as a secret."""
        if not self._secrets or not value or value is True or value == REDACTED:
            return False
        if suspicion_of(name) is Suspicion.STRONG:
            return True
        if not isinstance(value, str):
            return False
        if name.lower() in _HEADERS:
            header = f"{name}: {value}"
            return Redactor().text(header) != header and Redactor().text(value) == value
        return is_secret_literal(name, value)

    def _field(self, name: str, value: Any) -> Any:
        if self.hides(name, value):
            self.count += 1
            return REDACTED
        return self.value(value)

    def _without_recalled_blocks(self, text: str) -> str:
        """Stored again, recalled text would outlive its erasure and crowd out what is new."""
        rest, blocks = without_blocks(text)
        self.count += blocks
        return (rest.strip() or _ONLY_RECALLED) if blocks else text

    def _without(self, text: str, spans: Iterable[Span]) -> str:
        kept, position = [], 0
        for start, end in spans:
            if start < end and text[start:end].rstrip("]") != REDACTED[:-1]:
                kept += [text[position:start], REDACTED]
                position = end
                self.count += 1
        return "".join(kept) + text[position:]


def _private_spans(text: str) -> Iterator[Span]:
    """Spans nest, and one that is never closed runs to the end: err towards hiding.

    What may be no tag opens a span only if a closing tag is left over for it.
    """
    spans: list[Span] = []
    doubtful: int | None = None
    depth = start = 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1] and _is_doubtful(tag):
            if doubtful is None and not depth:
                doubtful = tag.start()
        elif not tag[1]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                spans.append((start, tag.end()))
        elif doubtful is not None and not _is_quoted(tag):
            while spans and spans[-1][0] > doubtful:
                spans.pop()
            spans.append((doubtful, tag.end()))
            doubtful = None
    yield from spans
    if depth:
        yield start, len(text)


def _is_doubtful(tag: re.Match[str]) -> bool:
    """As "<private key>" in a sentence, the type `Key<Private>`, or the tag's name in backticks."""
    words = (tag[2] or "").strip()
    is_type = tag[0] == "<Private>" and tag.string[tag.start() - 1 : tag.start()].isalnum()
    return bool(words and "=" not in words) or words.endswith("/") or is_type or _is_quoted(tag)


def _is_quoted(tag: re.Match[str]) -> bool:
    return tag.string[tag.start() - 1 : tag.end() + 1] == f"`{tag[0]}`"

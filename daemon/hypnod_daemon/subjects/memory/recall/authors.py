"""Tells which of a namespace's authors a query names."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from itertools import islice

from hypnod_daemon.subjects.memory.recall.attributes import Codes

_WORDS = re.compile(r"[^\W_]+")


class Authors(Codes):
    """The authors of a namespace's memories, each with a number."""

    def __init__(self) -> None:
        super().__init__()
        self._by_first_word: dict[str, list[tuple[str, int]]] = {}

    def encode(self, values: Iterable[Hashable]) -> list[int]:
        known = len(self.of)
        codes = super().encode(values)
        for name, code in islice(reversed(self.of.items()), len(self.of) - known):
            if isinstance(name, str) and (words := _WORDS.findall(name.casefold())):
                self._by_first_word.setdefault(words[0], []).append((" ".join(words), code))
        return codes

    def named_in(self, query: str) -> set[int]:
        """The authors that a query names in full, or else by a capitalized first name."""
        words = _WORDS.findall(query) if self._by_first_word else []
        spaced = f" {' '.join(words).casefold()} "
        named: set[int] = set()
        for word in set(words):
            sharing = self._by_first_word.get(word.casefold(), [])
            in_full = {code for name, code in sharing if f" {name} " in spaced}
            named |= in_full or {code for _, code in sharing if word.istitle()}
        return named

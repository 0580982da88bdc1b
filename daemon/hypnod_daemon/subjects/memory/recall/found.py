"""A hit on its way to the reply."""

from __future__ import annotations

from dataclasses import dataclass

from hypnod_daemon.engine.search.arrays import Floats
from hypnod_daemon.engine.search.passages import PASSAGE_BYTES, passages_of
from hypnod_daemon.engine.search.terms import Term
from hypnod_daemon.subjects.memory.rows import Row, with_author


@dataclass
class Found:
    row: Row
    explanation: dict[str, float]
    similarity: float | None
    weak: bool
    # The query's terms that it holds, rarest first.
    terms: list[Term]
    # Of its first passage.
    vector: Floats | None
    # The number of the passage whose meaning is closest to the query's.
    best_passage: int

    @property
    def score(self) -> float:
        return sum(self.explanation.values())

    def excerpt(self) -> str:
        """The passage with the most telling keywords; between equals, the closest in meaning."""
        text = self.row.text
        if len(text.encode()) <= PASSAGE_BYTES:
            return text
        passages = passages_of(with_author(self.row.author, text))
        passages[0] = passages[0].removeprefix(with_author(self.row.author, ""))
        folded = [passage.casefold() for passage in passages]
        scores = [0.0] * len(passages)
        scores[min(self.best_passage, len(passages) - 1)] = 1 if self.vector is not None else 0
        for term in self.terms:
            # A stem may end otherwise than its word: "happi" for "happy".
            start = term.text if term.is_identifier or len(term.text) < 5 else term.text[:-1]
            holders = [number for number, passage in enumerate(folded) if start in passage]
            for number in holders:
                scores[number] += (3 if term.is_identifier else 0.9) / len(holders) ** 0.5
        return passages[scores.index(max(scores))].strip()

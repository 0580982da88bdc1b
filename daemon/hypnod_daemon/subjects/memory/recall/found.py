"""A hit on its way to the reply."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from hypnod_daemon.engine.search.arrays import Floats
from hypnod_daemon.engine.search.english import IRREGULAR_FORMS
from hypnod_daemon.engine.search.passages import PASSAGE_BYTES, passages_of
from hypnod_daemon.engine.search.terms import Term
from hypnod_daemon.subjects.memory.rows import MemoryRow, with_author


@dataclass(eq=False)
class Found:
    """A memory, and how it bears on a query."""

    row: MemoryRow
    cues: int = 0
    explanation: dict[str, float] = field(default_factory=dict)
    similarity: float | None = None
    # Nothing suggests that it answers the query.
    weak: bool = True
    # It is about the same as the query, whether or not it answers it.
    on_topic: bool = False
    # Whether the embedding model knows the memory's language.
    is_understood: bool = False
    # The query's terms that it holds, rarest first.
    terms: list[Term] = field(default_factory=list)
    # The unit vector of the memory's first passage.
    vector: Floats | None = None
    # The query's cosine with each passage, and with each sentence that has a vector.
    passage_cosines: list[float] = field(default_factory=list)
    sentence_cosines: list[float] = field(default_factory=list)
    # Given the words that are quoted of it, whether they say something that has been replaced.
    is_outdated: Callable[[str], bool] = lambda quoted: False
    # Shown after its words in a context, such as a correction.
    remark: str = ""

    @property
    def score(self) -> float:
        return sum(self.explanation.values())

    def excerpt(self) -> str:
        """The passage with the most telling keywords; between equals, the closest in meaning."""
        text = self.row.text
        if len(text.encode()) <= PASSAGE_BYTES:
            return text
        passages = self.passages()
        scores = self.keyword_scores(passages)
        if cosines := self.passage_cosines[: len(passages)]:
            scores[cosines.index(max(cosines))] += 1
        return passages[scores.index(max(scores))].strip()

    def passages(self) -> list[str]:
        """The text, cut as it was for its vectors."""
        passages = passages_of(with_author(self.row.author, self.row.text))
        passages[0] = passages[0].removeprefix(with_author(self.row.author, ""))
        return passages

    def keyword_scores(self, pieces: list[str]) -> list[float]:
        """For each piece of the text, about 1 for each of the query's terms that only it holds."""
        folded = [piece.casefold() for piece in pieces]
        scores = [0.0] * len(pieces)
        for term in self.terms:
            # A stem may end otherwise than its word: "happi" for "happy".
            start = term.text if term.is_identifier or len(term.text) < 5 else term.text[:-1]
            forms = [start, *IRREGULAR_FORMS.get(term.text, ())]
            holders = [n for n, piece in enumerate(folded) if any(each in piece for each in forms)]
            for number in holders:
                scores[number] += (3 if term.is_identifier else 0.9) / len(holders) ** 0.5
        return scores

"""A hit on its way to the reply."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from hypnod_daemon.engine.search.arrays import Floats
from hypnod_daemon.engine.search.english import IRREGULAR_FORMS
from hypnod_daemon.engine.search.passages import PASSAGE_BYTES, passages_of
from hypnod_daemon.engine.search.terms import Term
from hypnod_daemon.subjects.memory.rows import MemoryRow, with_author

_MARGIN = 0.001


class Point(NamedTuple):
    """Something that a memory says."""

    text: str
    # Given the words that are quoted of the memory, whether they say it.
    is_in: Callable[[str], bool]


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
    # Its statements that have been replaced, and those that still hold.
    outdated: list[Point] = field(default_factory=list)
    standing: list[Point] = field(default_factory=list)
    # Shown after its words in a context, such as a correction.
    remark: str = ""

    @property
    def score(self) -> float:
        return sum(self.explanation.values())

    def lift_over(self, older: Found) -> None:
        """Rank just above a hit that it has taken the place of, and count as answering as well."""
        if (lead := older.score - self.score) >= 0:
            self.explanation["newer"] = self.explanation.get("newer", 0) + lead + _MARGIN
            self.weak &= older.weak

    def is_outdated(self, quoted: str) -> bool:
        """Whether a quote of it says something that has been replaced, and nothing that holds."""
        return bool(_among(self.outdated, quoted) and not _among(self.standing, quoted))

    def with_remarks(self, quoted: str) -> str:
        """A quote of it and its remark. If only a part is outdated, that part is named."""
        if (replaced := _among(self.outdated, quoted)) and _among(self.standing, quoted):
            quoted += f" [earlier, since changed: {' '.join(replaced)}]"
        return f"{quoted} {self.remark}"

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


def _among(points: list[Point], quoted: str) -> list[str]:
    return [each.text for each in points if each.is_in(quoted)]

"""Ranks one namespace: add up the signals for its shortlist, and read the best rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.config import between
from hypnod_daemon.engine.search.arrays import Floats, Ints, best
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.recall import answers, signals
from hypnod_daemon.subjects.memory.recall.candidates import Candidates, Search
from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.shortlist import shortlist
from hypnod_daemon.subjects.memory.recall.support import Support


@dataclass(frozen=True)
class RecallSettings:
    """The table `[recall]` of config.toml."""

    # How many memories are scored in full. A namespace of up to four times as many is scored whole.
    shortlist: int = 500
    weak_similarity: float = between(0, 1, default=0.19)
    weak_coverage: float = between(0, 1, default=0.45)


class Ranking:
    """The scores of a search's candidates. A position is a number among those."""

    def __init__(self, view: View, search: Search, count: int, settings: RecallSettings) -> None:
        """Score enough candidates to give the best `count`."""
        self.view = view
        self._settings = settings
        self.candidates = c = Candidates(
            search, shortlist(search, max(settings.shortlist, 3 * count))
        )
        parts = {signal.__name__: signal(c) for signal in signals.MATCH}
        c.match = np.maximum(sum(parts.values()), 0)
        further = signals.CONVERSATION if search.has_conversations else []
        for signal in (*signals.CONTEXT, *further, *signals.PRIORS):
            parts[signal.__name__] = signal(c)
        self._names = list(parts)
        self._table = np.empty((len(parts), len(c.slots)), np.float32)
        for row, part in zip(self._table, parts.values(), strict=True):
            row[:] = part
        # A hair for being written later, so that ties always break the same way.
        self.scores: Floats = self._table.sum(axis=0, dtype=np.float64) + c.slots * 1e-13
        # Without a vector, a memory that shares nothing with the query is no hit at all.
        evidence = parts["keywords"] + parts["date"] + parts["graph"] + parts.get("correction", 0)
        self._eligible = np.flatnonzero(search.allowed[c.slots] & (c.has_vector | (evidence > 0)))

    def best(self, count: int) -> Ints:
        """The positions of the best hits, best first."""
        chosen = self._eligible[best(self.scores[self._eligible], count)]
        return chosen[np.argsort(-self.scores[chosen])]

    def describe(self, chosen: Ints) -> list[Found]:
        """The hits at some positions."""
        c, settings = self.candidates, self._settings
        search, slots = c.search, c.slots[chosen]
        support = Support(c, chosen, settings.weak_similarity, settings.weak_coverage)
        openings = search.vectors.openings(slots) if search.vectors else None
        table, held = self._table[:, chosen].T.tolist(), (c.counts[:, chosen] > 0).T.tolist()
        found, fits = self.read(slots.tolist()), answers.fits(search.query.text)
        for n, (hit, position) in enumerate(zip(found, chosen.tolist(), strict=True)):
            parts = zip(self._names, table[n], strict=True)
            hit.explanation = {name: part for name, part in parts if part}
            hit.terms = [t for t, has in zip(search.keywords.terms, held[n], strict=True) if has]
            hit.weak, hit.on_topic = not support.answers[n], bool(support.on_topic[n])
            if fits and not hit.weak and hit.row.kind == Kind.MESSAGE:
                hit.weak = not fits(hit.row.text, hit.cues)
            if openings is not None and c.has_vector[position]:
                hit.similarity, hit.vector = float(c.similarity[position]), openings[n]
                hit.is_understood = bool(c.is_understood[position])
                hit.passage_cosines, hit.sentence_cosines = c.cosines_of(position)
        return found

    def read(self, slots: Sequence[int]) -> list[Found]:
        """The memories in some slots, whether or not they are candidates, with no scores."""
        index = self.candidates.index
        documents, cues = index["document"][slots].tolist(), index["cues"][slots].tolist()
        by_document = rows.by_documents(self.view, documents)
        return [Found(by_document[each], its) for each, its in zip(documents, cues, strict=True)]

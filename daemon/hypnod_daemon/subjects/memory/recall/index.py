"""One namespace's memories in RAM: a slot for each version, and an array for each attribute."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.search.array_file import Mapped
from hypnod_daemon.engine.search.arrays import Ints, Mask, positions_of, with_room
from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.search.postings import Postings
from hypnod_daemon.engine.search.snapshots import Frozen
from hypnod_daemon.engine.search.vectors import Vectors
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.memory.cues import BY_ASSISTANT
from hypnod_daemon.subjects.memory.filters import Filter
from hypnod_daemon.subjects.memory.recall.attributes import Attributes, Codes
from hypnod_daemon.subjects.memory.recall.authors import Authors
from hypnod_daemon.subjects.memory.rows import CORPUS

KINDS = [kind.value for kind in Kind]
KIND_CODES = {kind: code for code, kind in enumerate(KINDS)}

# Where a message has no neighbour.
NOBODY = -1

_SELECT = f"""
    SELECT d.id, d.terms, v.at, v.author, iif(m.kind = 'message', v.session, ''), v.cues,
        v.language, v.template, iif(d.model = :model, d.vectors, NULL),
        iif(d.model = :model, d.sentences, NULL), m.kind, coalesce(v.until, {FOREVER}),
        iif(m.hidden = '', coalesce(m.expires_at, {FOREVER}), -{FOREVER}),
        m.relevance, iif(m.cherished OR m.lasting, -1, m.anchor_day),
        iif(v.until IS NULL, m.confirmed_at, v.at),
        min(coalesce(m.expires_at, {FOREVER}),
            CASE m.hidden WHEN 'forgotten' THEN -{FOREVER} WHEN 'merged' THEN m.hidden_since
            ELSE {FOREVER} END),
        v.standing
    FROM documents d
    CROSS JOIN memory_versions v ON v.document = d.id
    CROSS JOIN memories m ON m.seq = v.memory
"""
# How many of those columns never change.
_FIXED = 8
_ROWS_AT_ONCE = 4096
_TIMES = ("at", "said_at")

_COLUMNS = {
    "document": np.int64,
    "at": np.int64,
    # When it was last said, which a repeat moves on.
    "said_at": np.int64,
    "until": np.int64,
    # When it expires; in the far past if it is hidden or deleted.
    "visible_until": np.int64,
    # When it expires or was merged away. What is forgotten is hidden from the past too.
    "held_until": np.int64,
    "length": np.float32,
    "author": np.int32,
    # Zero for all but the messages of a session.
    "session": np.int32,
    "previous": np.int32,
    "following": np.int32,
    "cues": np.uint16,
    "language": np.uint8,
    "template": np.uint32,
    "kind": np.int8,
    "relevance": np.float32,
    # Negative for a memory that does not fade.
    "anchor_day": np.int32,
    # 1 if it holds a fact that stands, and -1 if only facts that were replaced.
    "standing": np.int8,
    "is_deleted": np.bool_,
}
# Those that say something of a memory, and so are cleared before a deleted one reaches the disk.
_TELLING = ("at", "said_at", "length", "author", "session", "cues", "language", "template")


class Visible(NamedTuple):
    """The slots that a recall may see, with the totals that keyword scoring needs."""

    mask: Mask
    memories: int
    # How many keywords they have in all.
    keywords: int
    # How many of them an assistant said, and the keywords of those.
    by_assistant: int
    assistants_keywords: int


class MemoryIndex:
    """The keywords, vectors and attributes of a namespace's memory versions, in RAM."""

    corpus: ClassVar[str] = CORPUS

    def __init__(self, space: Space | None, capacity: int) -> None:
        self.space = space
        self.size = 0
        self.postings = Postings()
        self.vectors = Vectors(space.dimension, capacity) if space else None
        self.sentences = Vectors(space.dimension, 0) if space else None
        self.authors = Authors()
        self.sessions = Codes()
        self._attributes = Attributes()
        self._columns: dict[str, Any] = {
            name: np.zeros(capacity, dtype) for name, dtype in _COLUMNS.items()
        }
        self._visible: tuple[Visible, range] | None = None

    def __getitem__(self, column: str) -> Any:
        return self._columns[column][: self.size]

    @property
    def nbytes(self) -> int:
        vectors = (self.vectors, self.sentences)
        parts = (self.postings, *vectors, self.authors, self.sessions, self._attributes)
        per_slot = sum(column.itemsize for column in self._columns.values())
        return self.size * per_slot + sum(part.nbytes for part in parts if part is not None)

    @property
    def needs_rebuilding(self) -> bool:
        return bool(np.count_nonzero(self["is_deleted"]) > 1000 + self.size // 3)

    @classmethod
    def load(cls, view: View, space: Space | None) -> Self:
        here = f"d.namespace = :namespace AND d.corpus = '{CORPUS}'"
        count = view.value(f"SELECT count(*) FROM documents d WHERE {here}")
        index = cls(space, count + count // 4)
        rows = view.scan(f"{_SELECT} WHERE {here} ORDER BY d.id", model=space and space.id)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            index._append(batch)
        index._link(np.flatnonzero(index["session"]))
        return index

    def refresh(self, view: View, documents: Collection[int]) -> None:
        """Read these documents again: they are new, changed or gone."""
        stale = np.sort(np.fromiter(documents, np.int64, len(documents)))
        regrouped: set[int] = set()
        for start in range(0, len(stale), _ROWS_AT_ONCE):
            batch = stale[start : start + _ROWS_AT_ONCE]
            rows = view.rows(
                f"{_SELECT} WHERE d.id IN (SELECT value FROM json_each(:ids)) ORDER BY d.id",
                ids=str(batch.tolist()),
                model=self.space and self.space.id,
            )
            moved = self._apply(batch, rows)
            regrouped.update(self["session"][moved].tolist())
            self._update_visible(moved, view.now)
        if sessions := list(regrouped - {0}):
            self._link(np.flatnonzero(np.isin(self["session"], sessions)))

    def freeze(self) -> Frozen:
        """The index as it is now, with nothing left of what was deleted."""
        is_deleted = self["is_deleted"]
        deleted = np.flatnonzero(is_deleted)
        for name in _TELLING:
            self[name][deleted] = 0
        arrays = {
            "columns": {name: self[name].copy() for name in _COLUMNS},
            "postings": self.postings.freeze(is_deleted),
            "authors": self.authors.freeze(self["author"]),
            "sessions": self.sessions.freeze(self["session"]),
        }
        for name, vectors in (("vectors", self.vectors), ("sentences", self.sentences)):
            if vectors:
                arrays[name] = vectors.freeze(self.size, deleted)
        return Frozen(arrays, int(self["document"].max(initial=0)), self.space)

    @classmethod
    def thaw(cls, saved: Mapped, space: Space | None, earlier: Self | None) -> Self:
        index, columns = cls(space, 0), saved.part("columns")
        index.size = len(columns["document"])
        index._columns = {name: columns.with_room(name) for name in _COLUMNS}
        index.postings = Postings.thaw(saved.part("postings"))
        index.authors = Authors.thaw(saved.part("authors"))
        index.sessions = Codes.thaw(saved.part("sessions"))
        if space:
            index.vectors = Vectors.thaw(saved.part("vectors"))
            index.sentences = Vectors.thaw(saved.part("sentences"))
        if earlier and np.array_equal(earlier["document"][: index.size], index["document"]):
            # Reading the filters' columns again would take seconds.
            index._attributes = earlier._attributes.cut_to(index.size)
        return index

    def visible(self, now: int, as_of: int | None = None) -> Visible:
        """The slots that a recall can see: current versions, or those that held at `as_of`."""
        ends = self["visible_until"]
        if as_of is not None:
            held_until = np.minimum(self["until"], self["held_until"])
            mask = (self["at"] <= as_of) & (as_of < held_until)
            return Visible(mask, *self._totals(slice(None), mask))
        if self._visible is None or now not in self._visible[1]:
            mask = (self["until"] == FOREVER) & (ends > now)
            visible = Visible(mask, *self._totals(slice(None), mask))
            self._visible = visible, range(now, ends.min(where=mask, initial=FOREVER))
        return self._visible[0]

    def _update_visible(self, slots: Ints, now: int) -> None:
        """Take in a change to a few slots, without looking at the others again."""
        if self._visible is None or now not in self._visible[1]:
            self._visible = None
        elif len(slots):
            (old, period), ends = self._visible, self["visible_until"][slots]
            mask = np.pad(old.mask, (0, self.size - len(old.mask)))
            was, has_become = mask[slots], (self["until"][slots] == FOREVER) & (ends > now)
            mask[slots] = has_become
            totals = zip(
                old[1:], self._totals(slots, was), self._totals(slots, has_become), strict=True
            )
            visible = Visible(mask, *(total - lost + gained for total, lost, gained in totals))
            self._visible = visible, range(now, ends.min(where=has_become, initial=period.stop))

    def _totals(self, slots: Ints | slice, mask: Mask) -> tuple[int, int, int, int]:
        """The totals of `Visible`, over those of some slots that a mask picks."""
        lengths, theirs = self["length"][slots], mask & (self["cues"][slots] & BY_ASSISTANT > 0)
        count, by_assistant = int(np.count_nonzero(mask)), int(np.count_nonzero(theirs))
        keywords, of_theirs = (int((lengths * it).sum(dtype=np.float64)) for it in (mask, theirs))
        return count, keywords, by_assistant, of_theirs

    def passing(self, view: View, wanted: Filter, visible: Mask) -> Mask:
        mask = visible
        if wanted.kinds:
            mask = mask & np.array([kind in wanted.kinds for kind in KINDS]).take(self["kind"])
        if (wanted.since, wanted.until) != (-FOREVER, FOREVER):
            first, last = ((wanted.since <= self[n]) & (self[n] < wanted.until) for n in _TIMES)
            mask = mask & (first | last)
        for attribute, test in wanted.tests:
            mask = mask & self._attributes.passing(view, self["document"], attribute, test)
        return mask

    def _apply(self, stale: Ints, rows: Sequence[Any]) -> Ints:
        """Take in the rows of stale documents. Return the slots whose visibility may differ."""
        known = self["document"]
        newest = known[-1] if self.size else 0
        slots = positions_of(stale, known)
        before = self["visible_until"][slots], self["until"][slots]

        self["visible_until"][slots] = self["held_until"][slots] = -FOREVER
        changed = [row for row in rows if row[0] <= newest]
        self["is_deleted"][slots] = True
        if changed:
            columns = list(zip(*changed, strict=True))
            self._update(known.searchsorted(columns[0]), columns)
        moved = (self["visible_until"][slots] != before[0]) | (self["until"][slots] != before[1])

        old_size = self.size
        if added := rows[len(changed) :]:
            self._append(added)
        return np.concatenate([slots[moved], np.arange(old_size, self.size)])

    def _append(self, rows: Sequence[Any]) -> None:
        columns = list(zip(*rows, strict=True))
        document, terms, at, author, session, cues, language, template = columns[:_FIXED]
        new = slice(self.size, self.size + len(rows))
        self.size = new.stop
        for name, column in self._columns.items():
            self._columns[name] = with_room(column, self.size)
        self["document"][new] = document
        self["length"][new] = self.postings.append(new.start, terms)
        self["at"][new] = at
        self["author"][new] = self.authors.encode(author)
        self["session"][new] = self.sessions.encode(session)
        self["cues"][new] = cues
        self["language"][new] = language
        self["template"][new] = template
        self["previous"][new] = self["following"][new] = NOBODY
        self._update(np.arange(new.start, new.stop), columns)

    def _update(self, slots: Ints, columns: Sequence[Any]) -> None:
        """Set what can change in a slot's life."""
        passages, sentences, kinds, *plain = columns[_FIXED:]
        self["is_deleted"][slots] = False
        self["kind"][slots] = [KIND_CODES[kind] for kind in kinds]
        names = ("until", "visible_until", "relevance", "anchor_day", "said_at", "held_until")
        for name, values in zip((*names, "standing"), plain, strict=True):
            self[name][slots] = values
        for vectors, blobs in ((self.vectors, passages), (self.sentences, sentences)):
            if vectors:
                vectors.add_missing(self.size, slots, blobs)

    def _link(self, slots: Ints) -> None:
        """Chain the messages of whole sessions in order, passing over those that are gone."""
        self["previous"][slots] = self["following"][slots] = NOBODY
        slots = slots[(self["until"][slots] == FOREVER) & (self["visible_until"][slots] > -FOREVER)]
        slots = slots[np.lexsort((self["at"][slots], self["session"][slots]))]
        together = self["session"][slots[:-1]] == self["session"][slots[1:]]
        earlier, later = slots[:-1][together], slots[1:][together]
        self["previous"][later] = earlier
        self["following"][earlier] = later

"""Chooses what a context may show of one namespace, and what must be shown with it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from hypnod_daemon.engine.search.arrays import Ints
from hypnod_daemon.subjects.memory import cues
from hypnod_daemon.subjects.memory.recall import changes
from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.index import NOBODY
from hypnod_daemon.subjects.memory.recall.ranking import Ranking
from hypnod_daemon.subjects.memory.recall.repeats import Repeats

# A retraction this many turns after a statement may still be about it.
_RETRACTION_REACH = 6


@dataclass(eq=False)
class Entry:
    """A hit, with the memories without which it would mislead."""

    hit: Found
    # Its rank among the entries of all namespaces.
    score: float
    # How many memories it stands for, which differ at most in their numbers and dates.
    times: int = 1
    # The turn that it answers or takes back.
    prompt: Found | None = None
    # What was said later, and changes it or takes it back.
    changes: list[Entry] = field(default_factory=list)

    def later(self) -> list[Entry]:
        """Its changes, and the last of what changed those in turn, oldest first."""
        found: dict[Entry, None] = {}
        waiting = list(self.changes)
        while waiting:
            if (each := waiting.pop()) not in found and each is not self:
                found[each] = None
                waiting += each.changes
        in_order = sorted(found, key=lambda each: (each.hit.row.said_at, each.hit.row.document))
        return [each for each in in_order if each in self.changes or each is in_order[-1]]


def select(ranking: Ranking, count: int) -> list[Entry]:
    """The best `count` entries, best first."""
    repeats = Repeats(ranking)
    places = repeats.best(count)
    chosen = np.array([place.position for place in places], np.intp)
    changed = changes.by_meaning(ranking, chosen)
    further = {later for each in changed.values() for later in each} - set(chosen.tolist())
    positions = [*chosen.tolist(), *further]
    hits = dict(zip(positions, ranking.describe(np.array(positions, np.intp)), strict=True))

    entries = {position: Entry(hit, hit.score) for position, hit in hits.items()}
    for place in places:
        entries[place.position].score, entries[place.position].times = place.score, place.times
    for position, later in changed.items():
        entries[position].changes = [entries[each] for each in later]
    _add_changes_by_words(ranking, entries, chosen[: changes.LEADERS + 1].tolist())
    _add_turns(ranking, entries)
    return [entries[place.position] for place in places]


def _add_changes_by_words(ranking: Ranking, entries: dict[int, Entry], best: list[int]) -> None:
    c = ranking.candidates
    by_slot = {int(c.slots[position]): entry for position, entry in entries.items()}
    for position in best:
        entry = entries[position]
        for slot, word in changes.by_rare_words(c, int(c.slots[position]), entry.hit):
            if slot not in by_slot:
                by_slot[slot] = Entry(ranking.read([slot])[0], 0)
                by_slot[slot].hit.terms.append(word)  # So that the sentence with it is quoted.
            if by_slot[slot] not in entry.changes:
                entry.changes.append(by_slot[slot])


def _add_turns(ranking: Ranking, entries: dict[int, Entry]) -> None:
    """Give entries the turns that they answer, and the retractions that follow them."""
    c, talk = ranking.candidates, _Talk(ranking)
    slots = {position: int(c.slots[position]) for position in entries}
    prompts = {position: talk.prompt_of(position) for position in entries}
    retractions = {position: talk.retraction_of(slot) for position, slot in slots.items()}
    antecedents = {
        slot: talk.taken_back_by(slot) for slot in retractions.values() if slot != NOBODY
    }
    found = {slots[position]: entry.hit for position, entry in entries.items()}
    needed = {*prompts.values(), *retractions.values(), *antecedents.values()}
    unread = list(needed - found.keys() - {NOBODY})
    found |= zip(unread, ranking.read(unread), strict=True)
    for position, entry in entries.items():
        entry.prompt = found.get(prompts[position])
        if (slot := retractions[position]) != NOBODY:
            entry.changes.append(Entry(found[slot], 0, prompt=found.get(antecedents[slot])))


class _Talk:
    """Finds the turns around a memory. Each answer is a slot that the filter passes, or NOBODY."""

    def __init__(self, ranking: Ranking) -> None:
        self._c = c = ranking.candidates
        self._allowed = c.search.allowed
        self._cues: Ints = c.index["cues"]
        self._links = {-1: c.index["previous"], 1: c.index["following"]}

    def prompt_of(self, position: int) -> int:
        """The turn without which a candidate cannot be understood."""
        c, slot = self._c, int(self._c.slots[position])
        if self._retracts(slot):
            return self.taken_back_by(slot)
        previous = int(self._links[-1][slot])
        if previous == NOBODY or not self._allowed[previous]:
            return NOBODY
        if self._cues[slot] & cues.BY_ASSISTANT:
            return NOBODY  # It was found for answering the query, which the reader has.
        was_asked = self._cues[previous] & cues.ASKS
        if self._cues[slot] & cues.LEANS_BACK and (was_asked or self._cues[slot] & cues.PICKS):
            return previous
        return previous if was_asked and c.previous_match[position] > c.match[position] else NOBODY

    def retraction_of(self, slot: int) -> int:
        """The turn soon after a statement in which a person takes something back."""
        return next(filter(self._retracts, self._around(slot, 1)), NOBODY)

    def taken_back_by(self, slot: int) -> int:
        """The last thing that a person said or asked for before a retraction."""
        turns = self._around(slot, -1)
        return next((each for each in turns if not self._cues[each] & cues.BY_ASSISTANT), NOBODY)

    def _retracts(self, slot: int) -> bool:
        return bool(self._cues[slot] & (cues.RETRACTS | cues.BY_ASSISTANT) == cues.RETRACTS)

    def _around(self, slot: int, direction: int) -> Iterator[int]:
        return filter(
            self._allowed.__getitem__, islice(self._walk(slot, direction), _RETRACTION_REACH)
        )

    def _walk(self, slot: int, direction: int) -> Iterator[int]:
        """Along the session, and past its end to the one memory that was stored next."""
        links, sessions = self._links[direction], self._c.index["session"]
        while (linked := int(links[slot])) != NOBODY:
            yield (slot := linked)
        while 0 <= (slot := slot + direction) < len(links):
            if (
                sessions[slot]
                and links[slot - direction] != slot
                and self._links[-direction][slot] != NOBODY
            ):
                return  # That is the middle of another session.
            yield slot
            if not self._cues[slot] & cues.BY_ASSISTANT:
                return

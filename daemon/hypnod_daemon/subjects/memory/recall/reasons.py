"""Says why each line of a context is there, and why other memories are not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum

from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.selection import Entry
from hypnod_daemon.subjects.memory.rows import MemoryRow

_MOST_MISSED = 10


class Reason(StrEnum):
    """Why a memory is in a context, or is not."""

    MATCHES = "It matches the prompt."
    NEAREST = "It is a weak match, and there was room."
    CHERISHED = "It is cherished, so it is in every context."
    IS_ANSWERED = "It is the turn that a match answers."
    CHANGES = "It was said later than a match, and may change it."

    OFF_TOPIC = "Nothing stored is on this topic."
    UNRELATED = "It has nothing to do with the prompt."
    FILLER = "It is an assistant's reply that adds nothing."
    ONLY_ASKS = "It only asks the same thing."
    ONLY_STEERS = "It only steers the conversation."
    CORRECTED = "A later correction stands in for it."
    REPEATS = "Another line says the same."
    NO_ROOM = "It did not fit the budget."


Considered = tuple[Found, Reason]


def of_lines(
    ids: Sequence[str], entries: Sequence[Entry], cherished: Sequence[MemoryRow]
) -> list[Considered]:
    """The reason for each of the memories with these ids. A match outranks the other reasons."""
    ranked = [(each.hit, Reason.NEAREST) for each in entries]
    ranked += [(each.prompt, Reason.IS_ANSWERED) for each in _with_changes(entries) if each.prompt]
    ranked += [(later.hit, Reason.CHANGES) for each in entries for later in each.later()]
    ranked += [(Found(row), Reason.CHERISHED) for row in cherished]
    ranked += [(each.hit, Reason.MATCHES) for each in entries if not each.hit.weak]
    by_id = {hit.row.id: (hit, reason) for hit, reason in ranked}
    return [by_id[id] for id in ids]


def of_misses(ids: Sequence[str], left_out: Mapping[Entry, Reason]) -> list[Considered]:
    """The best of the entries that were left out, and are not among `ids` for another reason."""
    shown = set(ids)
    missed = [each for each in left_out if each.hit.row.id not in shown]
    best = sorted(missed, key=lambda each: -each.score)[:_MOST_MISSED]
    return [(each.hit, left_out[each]) for each in best]


def _with_changes(entries: Sequence[Entry]) -> list[Entry]:
    return [each for entry in entries for each in (entry, *entry.later())]

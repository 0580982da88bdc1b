"""Proposes to merge entities whose names are alike.

Each new name is compared only with its neighbours in two sorted orders, read forwards and
backwards, and with its own short forms. A variant of a name keeps its start or its end.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, SleepStep
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.graph import claimed, entities, merging, names
from hypnod_daemon.subjects.graph.entities import Entity
from hypnod_daemon.subjects.graph.sleep.likeness import Likeness, likeness
from hypnod_daemon.subjects.proposals import Bookmark, Finding, Queue, is_known

KIND = "same_entity"

_STEP = "same entity"
_WINDOW = 6
_NAMES_AT_ONCE = 500
_MOST_NAMES = 20_000
_MOST_PROPOSALS = 100
# A name that is like more than this many is no clue to any of them.
_MOST_MATCHES = 3

_NAMES = "SELECT phrase, entity FROM entity_names WHERE namespace = :namespace AND"
_NEARBY = " UNION ".join(
    [
        f"SELECT * FROM ({_NAMES} {column} {side} :{column} AND {column} > '' "
        f"ORDER BY {column} {order} LIMIT {_WINDOW})"
        for column in ("phrase", "backwards")
        for side, order in ((">=", "ASC"), ("<", "DESC"))
    ]
    + [f"{_NAMES} phrase IN (SELECT value FROM json_each(:short_forms))"]
)


class SameEntity:
    action = "Merge the first into the second, with its names and relations."

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._bookmark = Bookmark(queue, _STEP)

    def step(self) -> SleepStep:
        return SleepStep(_STEP, self._run, self._queue.undo)

    async def _run(self, cycle: Cycle) -> None:
        new = await cycle.read(partial(_names_after, await self._bookmark.resume(cycle)))
        if not new:
            return
        findings: dict[str, tuple[int, Finding]] = {}
        done, most = 0, min(len(new), _MOST_NAMES)
        while done < most and len(findings) < _MOST_PROPOSALS:
            some = new[done : min(done + _NAMES_AT_ONCE, most)]
            done += await cycle.read(partial(_find, some, findings))
        ranked = sorted(findings.values(), key=lambda found: -found[1].confidence)
        await cycle.apply(ranked, self._file)
        if done < len(new):
            await cycle.leave_unfinished("there were too many new or similar names for one cycle")
        await cycle.set_mark(new[done - 1][0])

    def _file(self, tx: Transaction, found: tuple[int, Finding]) -> Iterator[Change]:
        position, finding = found
        if self.still_holds(tx, finding.plan):
            yield from self._bookmark.file(tx, finding, position)

    def quote(self, view: View, subject: str) -> str:
        entity = entities.by_id(view, subject)
        return entities.text_of(view, entity) if entity else ""

    def still_holds(self, view: View, plan: Any) -> bool:
        drop, keep = (entities.by_id(view, id) for id in plan)
        return bool(drop and keep and _may_merge(drop, keep))

    def apply(self, tx: Transaction, plan: Any) -> Any:
        merging.merge(tx, *(entities.require(tx, id).entity for id in plan))
        return plan

    def revert(self, tx: Transaction, undo: Any) -> bool:
        drop, keep = (entities.by_id(tx, id) for id in undo)
        if not drop or not keep or drop.merged_into != keep.seq:
            return False
        merging.split(tx, drop)
        return True


def _names_after(mark: int, view: View) -> list[tuple[int, str, int, str]]:
    """Oldest first."""
    return view.rows(
        "SELECT n.seq, phrase, entity, e.id FROM entity_names n CROSS JOIN entities e "
        "ON e.seq = entity WHERE n.seq > :mark AND +n.namespace = :namespace AND phrase != '' "
        "ORDER BY n.seq LIMIT :limit",
        mark=mark,
        limit=_MOST_NAMES + 1,
    )


def _find(
    new: list[tuple[int, str, int, str]], findings: dict[str, tuple[int, Finding]], view: View
) -> int:
    """Add to the findings until there are enough, and return how many names that took."""
    for done, (position, phrase, seq, id) in enumerate(new):
        if len(findings) >= _MOST_PROPOSALS:
            return done
        for finding in _matches(view, phrase, seq, id):
            if not is_known(view, finding.signature):
                findings.setdefault(finding.signature, (position, finding))
    return len(new)


def _matches(view: View, phrase: str, seq: int, id: str) -> Iterator[Finding]:
    words = phrase.split()
    short_forms = [words[:1], words[-1:], words[:2], words[-2:], [words[0], words[-1]]]
    nearby = view.rows(
        _NEARBY,
        phrase=phrase,
        backwards=phrase[::-1],
        short_forms=json.dumps([" ".join(form) for form in short_forms]),
    )
    alike = {
        other: (its, how)
        for its, other in nearby
        if other != seq and (how := likeness(phrase, its))
    }
    if 0 < len(alike) <= _MOST_MATCHES and (entity := entities.by_id(view, id)):
        for other_seq, (its, how) in alike.items():
            other = entities.at(view, other_seq)
            # What John says of John Lennon shows that they are two.
            if _may_merge(entity, other) and not claimed.joins(view, seq, other_seq):
                # The fuller name stays; of two as full, the one that came first.
                sizes = {entity: len(words), other: len(its.split())}
                drop, keep = sorted(sizes, key=lambda each: (sizes[each], -each.seq))
                yield _finding(drop, keep, how)


def _finding(drop: Entity, keep: Entity, how: Likeness) -> Finding:
    return Finding(
        kind=KIND,
        signature=f"{KIND} {' '.join(sorted((drop.id, keep.id)))}",
        confidence=how.confidence,
        summary=f"Two entities may be one: {how.reason}.",
        evidence=[drop.id, keep.id],
        plan=[drop.id, keep.id],
    )


def _may_merge(one: Entity, other: Entity) -> bool:
    types = {names.fold(each.type) for each in (one, other)} - {""}
    return len(types) <= 1 and not one.merged_into and not other.merged_into

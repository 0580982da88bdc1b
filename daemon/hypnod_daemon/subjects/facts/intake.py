"""Takes in a statement: as a new fact or one more mention of an old one, and as a replacement."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from hypnod._contract.json_text import to_json
from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.facts import keys, proposal, rows
from hypnod_daemon.subjects.facts.extraction import Statement
from hypnod_daemon.subjects.facts.ledger import Ledger
from hypnod_daemon.subjects.facts.replacement import Said, Verdict, judge, repeats
from hypnod_daemon.subjects.facts.rows import FACTS, SOURCES, FactRow
from hypnod_daemon.subjects.facts.topics import Topic
from hypnod_daemon.subjects.facts.when import last_date_in
from hypnod_daemon.subjects.memory import MemoryRow, is_assistant, memories
from hypnod_daemon.subjects.proposals import Queue

REPLACED = "fact replaced"
# A fact keeps its first mention and its latest, up to this many in all.
_MOST_MENTIONS = 100
# An author who has only a role is the same person as no author.
_NAMELESS = ("user", "human")
_WHY_KEPT = {
    Topic.IDENTITY: "it says who someone is",
    Topic.PEOPLE: "it is about someone's people",
    Topic.TASTE: "it is a taste",
    Topic.RULE: "it is a rule or a decision",
    Topic.PLAN: "it is a plan",
    Topic.DETAIL: "it says how something stands",
    Topic.EVENT: "it tells what someone did",
}


@dataclass(frozen=True)
class Told:
    """A statement, with the memories that say it and its vector, if there is a model."""

    statement: Statement
    sources: Sequence[MemoryRow]
    origin: str
    space: Space | None = None
    vector: bytes | None = None

    @property
    def at(self) -> int:
        return max(row.said_at for row in self.sources)

    @property
    def by_assistant(self) -> bool:
        return not self._by_people

    @property
    def said(self) -> Said:
        author = (self._by_people or self.sources)[-1].author
        speaker = "" if author.lower() in _NAMELESS else author
        return Said(speaker, self.statement.topic, self.statement.text)

    @property
    def _by_people(self) -> list[MemoryRow]:
        return [row for row in self.sources if not is_assistant(row.author, row.metadata)]

    def closeness(self, fact: FactRow) -> float | None:
        """From 0 for unrelated to 1 for the same, or None if either has no vector."""
        if not (self.space and self.vector and fact.vector and fact.model == self.space.id):
            return None
        pair = np.frombuffer(self.vector + fact.vector, np.int8).reshape(2, -1).astype(np.int32)
        (ours, shared), (_, theirs) = np.inner(pair, pair).tolist()
        return self.space.closeness(float(shared / math.sqrt(ours * theirs)))


class Intake:
    """Turns statements into facts. Each change that it yields can be given to `undo`."""

    def __init__(self, ledger: Ledger, queue: Queue) -> None:
        self._ledger = ledger
        self._queue = queue

    def take(self, tx: Transaction, told: Told) -> tuple[FactRow, list[Change]]:
        """The fact that a statement is, and what changed. Taking it twice changes nothing."""
        said = told.said
        signature = rows.signature_of(said.speaker, said.text)
        alike = list(SOURCES.select(tx, "signature = :signature", signature=signature))
        for source in alike:
            if (source.memory, source.at) == (told.sources[-1].id, told.at) and source.is_valid:
                return self._complete(tx, rows.among(tx, [source.fact])[0], told)
        related = keys.related(tx, said.text)
        twins = rows.among(tx, {source.fact for source in alike})
        twins += [each for each in related if _is_repeated(each, told)]
        if twin := next((each for each in twins if _takes_a_mention(tx, each, told.at)), None):
            mention = _add_mention(tx, twin.seq, told, signature)
            twin = self._ledger.change(tx, twin, "confirmed")
            undo = ["mention", twin.id, mention]
            return twin, [Change("fact confirmed", twin.id, "it was said again", undo)]
        fact = self._create(tx, told, signature)
        learned = Change("fact learned", fact.id, _WHY_KEPT[Topic(fact.topic)], ["fact", fact.id])
        changes = [learned, *self._compare(tx, fact, told, related)]
        return FACTS.require(tx, fact.id), changes

    def undo(self, tx: Transaction, record: list[Any]) -> bool:
        """Reverse a change, unless a person has had a say in that fact since."""
        what, id, *details = record
        if what == "proposal":
            return self._queue.undo(tx, details)
        if (fact := FACTS.get(tx, id)) is None:
            return False
        if what == "replacement":
            return self._undo_replacement(tx, fact, *details)
        mention = details[0] if what == "mention" else 1
        sources = rows.sources_of(tx, fact.seq)
        made = [each for each in sources if each.mention == mention]
        if not made or (len(made) == len(sources) and (fact.corrected or fact.rejected)):
            return False
        self._ledger.drop_mentions(tx, made[:1])
        return True

    def _undo_replacement(
        self, tx: Transaction, fact: FactRow, successor: str, former: str = "", reason: str = ""
    ) -> bool:
        new = FACTS.get(tx, successor)
        # A corrected fact outlasts the undo, and no later cycle would compare it again.
        if fact.successor != successor or fact.rejected or (new and new.corrected):
            return False
        if FACTS.get(tx, former) and not rows.leads_to(tx, former, fact.id):
            self._ledger.change(tx, fact, "updated", successor=former, reason=reason)
        else:
            self._ledger.reinstate(tx, fact)
        return True

    def _create(self, tx: Transaction, told: Told, signature: int) -> FactRow:
        seq = tx.insert(
            "facts",
            id=_free_id(tx, told.sources[-1].id),
            **told.said._asdict(),
            by_assistant=told.by_assistant,
            origin=told.origin,
            **dict.fromkeys(("at", "said_at"), told.at),
            **dict.fromkeys(("mentions", "corrected", "rejected", "is_live"), 0),
            **dict.fromkeys(("successor", "reason", "replaced_by", "outdated"), ""),
            model=told.space and told.space.id,
            vector=told.vector,
        )
        _add_mention(tx, seq, told, signature)
        fact = rows.among(tx, [seq])[0]
        keys.index(tx, fact)
        return self._ledger.change(tx, fact, "learned")

    def _complete(self, tx: Transaction, fact: FactRow, told: Told) -> tuple[FactRow, list[Change]]:
        """A fact that was made without the model gets its vector, and a second look."""
        if fact.vector or not (told.space and told.vector) or fact.corrected or fact.rejected:
            return fact, []
        fact = rows.update(tx, fact, model=told.space.id, vector=told.vector)
        related = [each for each in keys.related(tx, fact.text) if each.seq != fact.seq]
        return fact, list(self._compare(tx, fact, told, related))

    def _compare(
        self, tx: Transaction, fact: FactRow, told: Told, related: list[FactRow]
    ) -> Iterator[Change]:
        """Settle what a new fact replaces, and what replaces it if it arrived late."""
        place = fact.at, fact.seq
        earlier: list[tuple[float, FactRow, Verdict]] = []
        later: list[tuple[FactRow, Verdict]] = []
        for other in related:
            closeness = told.closeness(other)
            if (other.said_at, other.seq) > place:
                if verdict := _verdict(fact, other, closeness):
                    later.append((other, verdict))
            elif _stood(tx, other, fact.at) and (verdict := _verdict(other, fact, closeness)):
                earlier.append((closeness or 0, other, verdict))
        earlier.sort(key=lambda each: (each[2].is_sure, each[0], each[1].at), reverse=True)
        # A hidden fact may come back, so it is settled too, but not in place of one that shows.
        best = {other.is_live: other for _, other, _ in reversed(earlier)}
        for _, other, verdict in earlier:
            if other is best[other.is_live] or not verdict.is_exclusive:
                yield from self._settle(tx, other, fact, verdict)
        if later:
            yield from self._settle(tx, fact, *max(later, key=lambda each: each[1].is_sure))

    def _settle(
        self, tx: Transaction, old: FactRow, new: FactRow, verdict: Verdict
    ) -> Iterator[Change]:
        old = FACTS.require(tx, old.id)
        if old.successor == new.id or rows.leads_to(tx, new.id, old.id):
            return
        if verdict.is_sure and not is_cherished(tx, old):
            undo = ["replacement", old.id, new.id, old.successor, old.reason]
            self._ledger.replace(tx, old, new.id, verdict)
            yield Change(REPLACED, old.id, verdict.reason, undo)
        elif old.counts and new.counts and not old.replaced_by:
            for change in self._queue.file(tx, proposal.finding(old, new, verdict)):
                yield change._replace(undo=change.undo and ["proposal", "", *change.undo])


def is_cherished(view: View, fact: FactRow) -> bool:
    """Whether any of a fact's sources is."""
    found = (memories.by_id(view, each.memory) for each in rows.sources_of(view, fact.seq))
    return any(row and row.cherished for row in found)


def _stood(view: View, fact: FactRow, at: int) -> bool:
    """Whether a fact had not been set aside by then."""
    is_replaced = fact.replaced_by and FACTS.require(view, fact.replaced_by).at <= at
    return not (fact.rejected or is_replaced)


def _verdict(old: FactRow, new: FactRow, closeness: float | None) -> Verdict | None:
    if new.by_assistant and not old.by_assistant:
        return None
    return judge(old.said, new.said, closeness)


def _is_repeated(fact: FactRow, told: Told) -> bool:
    is_same_side = bool(fact.by_assistant) == told.by_assistant
    said = told.said
    if rows.signature_of(fact.speaker, fact.text) == rows.signature_of(said.speaker, said.text):
        return is_same_side  # A corrected fact's words are in none of its sources.
    is_a_repeat = is_same_side and repeats(fact.said, said, told.closeness(fact))
    return is_a_repeat and last_date_in(fact.text) == last_date_in(said.text)


def _takes_a_mention(view: View, fact: FactRow, at: int) -> bool:
    """Said again after it was replaced, it is news. What a person has set right never is."""
    if fact.rejected or fact.corrected or not fact.replaced_by:
        return True
    return at < FACTS.require(view, fact.replaced_by).at


def _add_mention(tx: Transaction, fact: int, told: Told, signature: int) -> int:
    statement, known = told.statement, rows.sources_of(tx, fact)
    mention = max((each.mention for each in known), default=0) + 1
    prompt = memories.by_id(tx, statement.prompt) if statement.prompt else None
    for row in [*told.sources, prompt] if prompt else told.sources:
        tx.insert(
            "fact_sources",
            fact=fact,
            mention=mention,
            memory=row.id,
            is_prompt=row is prompt,
            checksum=rows.checksum_of(row.text),
            is_valid=True,
            at=told.at,
            text=statement.text,
            triples="" if statement.triples is None else to_json(statement.triples),
            signature=signature,
        )
    for surplus in list(dict.fromkeys(each.mention for each in known))[1 : 2 - _MOST_MENTIONS]:
        rows.drop_mention(tx, fact, surplus)
    return mention


def _free_id(view: View, memory: str) -> str:
    """It follows from the source, so a dry run, a revision and another machine give the same."""
    ids = (hashlib.sha256(f"{memory} {n}".encode()).hexdigest()[:24] for n in count())
    return next(id for id in ids if FACTS.get(view, id) is None)

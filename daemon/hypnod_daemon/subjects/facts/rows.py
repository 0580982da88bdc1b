"""The SQL of facts and their sources."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from hypnod._contract.json_text import to_json
from hypnod_daemon.engine.store.table import Table
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.facts.replacement import Said
from hypnod_daemon.subjects.memory import plain_form

RULES, LLM, ADDED = "rules", "llm", "added"
COUNTS = "is_live AND NOT rejected"
STANDS = f"{COUNTS} AND replaced_by = ''"


class FactRow(NamedTuple):
    """A fact, as it is stored."""

    seq: int
    namespace: str
    id: str
    speaker: str
    by_assistant: bool
    topic: str
    origin: str
    text: str
    at: int
    said_at: int
    mentions: int
    corrected: bool
    rejected: bool
    is_live: bool
    successor: str
    reason: str
    replaced_by: str
    outdated: str
    model: int | None
    vector: bytes | None

    @property
    def counts(self) -> bool:
        """Whether it is part of the present or of history."""
        return bool(self.is_live and not self.rejected)

    @property
    def is_reworded(self) -> bool:
        """Whether its words may be other than its sources'."""
        return bool(self.corrected or self.origin != RULES)

    @property
    def said(self) -> Said:
        return Said(self.speaker, self.topic, self.text)


class SourceRow(NamedTuple):
    """One memory's part in one mention of a fact."""

    namespace: str
    fact: int
    mention: int
    memory: str
    is_prompt: bool
    checksum: int
    is_valid: bool
    at: int
    text: str
    triples: str
    signature: int


FACTS = Table("facts", FactRow, "fact")
SOURCES = Table("fact_sources", SourceRow, "source")


def at(view: View, seq: int) -> FactRow | None:
    """The fact with this `seq`, if it is still there."""
    return FACTS.first(view, "seq = :seq", seq=seq)


def among(view: View, seqs: Iterable[int]) -> list[FactRow]:
    """The facts with these `seq`s, oldest first."""
    sql = "SELECT f.* FROM json_each(:seqs) CROSS JOIN facts f ON seq = value ORDER BY at, seq"
    return list(map(FactRow._make, view.scan(sql, seqs=to_json(list(seqs)))))


def predecessors(view: View, id: str) -> list[FactRow]:
    """The facts that this one was judged to replace."""
    return list(FACTS.select(view, "successor = :id AND successor != ''", id=id))


def replaced(view: View, id: str) -> list[FactRow]:
    """The facts that this one replaces, also by way of some that are hidden or rejected."""
    found, waiting, seen = [], predecessors(view, id), {id}
    while waiting:
        if (earlier := waiting.pop()).id not in seen:
            seen.add(earlier.id)
            found += [earlier] if earlier.counts else []
            waiting += [] if earlier.counts else predecessors(view, earlier.id)
    return sorted(found, key=lambda each: (each.at, each.seq))


def leads_to(view: View, id: str, other: str) -> bool:
    """Whether a fact is the other, or has it among its successors, and so cannot replace it."""
    seen = set()
    while id != other and id not in seen and (fact := FACTS.get(view, id)):
        seen.add(id)
        id = fact.successor
    return id == other


def update(tx: Transaction, fact: FactRow, **changes: Any) -> FactRow:
    """Write those columns that differ."""
    if changed := {name: value for name, value in changes.items() if getattr(fact, name) != value}:
        tx.update("facts", fact.seq, **changed)
    return fact._replace(**changed)


def sources_of(view: View, fact: int) -> list[SourceRow]:
    """A fact's sources, valid or not, oldest first."""
    return list(SOURCES.select(view, "fact = :fact ORDER BY at, rowid", fact=fact))


def citing(view: View, memories: Iterable[str]) -> list[SourceRow]:
    """The sources that are any of these memories."""
    condition = "memory IN (SELECT value FROM json_each(:ids))"
    return list(SOURCES.select(view, condition, ids=to_json(list(memories))))


def telling(sources: list[SourceRow]) -> list[SourceRow]:
    """Of a fact's sources, those that say it, in mentions whose memories are all visible."""
    broken = {each.mention for each in sources if not each.is_valid}
    return [each for each in sources if each.mention not in broken and not each.is_prompt]


def drop_mention(tx: Transaction, fact: int, mention: int) -> bool:
    """Delete a mention's rows, and return whether it had any."""
    sql = "DELETE FROM fact_sources WHERE fact = :fact AND mention = :mention"
    return tx.execute(sql, fact=fact, mention=mention) > 0


def signature_of(speaker: str, text: str) -> int:
    """A hash that is equal for the same words from the same speaker."""
    return checksum_of(f"{speaker}\0{plain_form(text)}")


def checksum_of(text: str) -> int:
    """48 bits, which JSON carries exactly."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest())


def text_of(view: View, id: str) -> str:
    """A fact's text, or '' if it is gone or hidden."""
    fact = FACTS.get(view, id)
    return fact.text if fact and fact.counts else ""


def replaced_among(view: View, memories: Iterable[str]) -> set[str]:
    """The ids of those memories of which every fact has been replaced."""
    sources = [each for each in citing(view, memories) if each.is_valid]
    standing = {f.seq for f in among(view, {each.fact for each in sources}) if not f.replaced_by}
    return {each.memory for each in sources} - {s.memory for s in sources if s.fact in standing}


def has_any(view: View, memory: str) -> bool:
    """Whether a fact was drawn from the memory with this id."""
    return any(each.is_valid for each in citing(view, [memory]))

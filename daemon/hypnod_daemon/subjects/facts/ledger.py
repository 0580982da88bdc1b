"""Keeps all that follows from a fact in step with it: what it replaced, recall, and the graph."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.facts import keys, rows
from hypnod_daemon.subjects.facts.claims import words_in
from hypnod_daemon.subjects.facts.extraction import Triple
from hypnod_daemon.subjects.facts.replacement import Verdict
from hypnod_daemon.subjects.facts.rows import FACTS, FactRow, SourceRow
from hypnod_daemon.subjects.facts.triples import triples_in
from hypnod_daemon.subjects.graph import Claims, Span
from hypnod_daemon.subjects.memory import memories
from hypnod_daemon.subjects.proposals import erase_citing


class Ledger:
    """Every change to a fact or to its sources ends in one of these methods."""

    def __init__(self, claims: Claims) -> None:
        self._claims = claims

    def change(self, tx: Transaction, fact: FactRow, event: str, **columns: Any) -> FactRow:
        """Set some columns, and emit `fact.<event>`."""
        tx.emit(f"fact.{event}", fact.id, parent=columns.get("successor", ""))
        changed = rows.update(tx, fact, **columns)
        if (changed.text, changed.is_reworded) != (fact.text, fact.is_reworded):
            changed = _reindex(tx, changed)
        return self.refresh(tx, changed)

    def replace(self, tx: Transaction, old: FactRow, new_id: str, verdict: Verdict) -> FactRow:
        """Make a fact history."""
        outdated = " ".join(sorted(verdict.outdated))
        return self.change(
            tx, old, "replaced", successor=new_id, reason=verdict.reason, outdated=outdated
        )

    def reinstate(self, tx: Transaction, fact: FactRow) -> FactRow:
        """Let a rejected or replaced fact stand."""
        cleared = dict.fromkeys(("successor", "reason", "outdated"), "")
        return self.change(tx, fact, "restored", rejected=False, **cleared)

    def refresh(self, tx: Transaction, fact: FactRow) -> FactRow:
        """Work out again what follows from a fact's sources and its successors."""
        fact = self._refresh_one(tx, fact)
        waiting, seen = rows.predecessors(tx, fact.id), {fact.id}
        while waiting:
            earlier = waiting.pop()
            if earlier.id not in seen:
                seen.add(earlier.id)
                # One that does not count is passed over, so those before it are affected too.
                if not self._refresh_one(tx, earlier).counts:
                    waiting += rows.predecessors(tx, earlier.id)
        return fact

    def restate(self, tx: Transaction, id: str) -> None:
        """Leave in the graph only what a fact says now, if there is one with this id."""
        if fact := FACTS.get(tx, id):
            self._refresh_one(tx, fact)

    def drop_mentions(self, tx: Transaction, sources: Iterable[SourceRow]) -> None:
        """Delete the mentions that these sources are part of, and facts that have no other."""
        for source in sources:
            if fact := rows.at(tx, source.fact):
                before = rows.sources_of(tx, fact.seq)
                rows.drop_mention(tx, fact.seq, source.mention)
                if all(each.mention == source.mention for each in before):
                    self.delete(tx, fact)
                else:
                    self.change(tx, fact, "updated")
                _rate(tx, before)

    def delete(self, tx: Transaction, fact: FactRow) -> None:
        """Remove a fact for good. What it replaced passes to its successor, or stands again."""
        sources = rows.sources_of(tx, fact.seq)
        tx.emit("fact.deleted", fact.id)
        tx.delete("facts", fact.seq)
        self._claims.set(tx, fact.id, [])
        erase_citing(tx, fact.id)
        journal.erase(tx, fact.id)
        _rate(tx, sources)
        for earlier in rows.predecessors(tx, fact.id):
            if fact.successor:
                self.change(tx, earlier, "updated", successor=fact.successor)
            else:
                self.change(tx, earlier, "updated", successor="", reason="", outdated="")

    def _refresh_one(self, tx: Transaction, fact: FactRow) -> FactRow:
        sources = rows.sources_of(tx, fact.seq)
        telling = rows.telling(sources)
        first, last = (telling or sources)[0], (telling or sources)[-1]
        replacer = _replacer(tx, fact)
        text_before = fact.text
        fact = rows.update(
            tx,
            fact,
            text=fact.text if fact.corrected else first.text,
            at=first.at,
            said_at=last.at,
            mentions=len({each.mention for each in telling}),
            is_live=bool(telling),
            replaced_by=replacer.id if replacer else "",
        )
        if fact.text != text_before:
            fact = _reindex(tx, rows.update(tx, fact, model=None, vector=None))
        _rate(tx, sources)
        # In an import, a successor may be yet to come, and the graph is already as it will be.
        if fact.counts and not fact.corrected and _lacks_successor(tx, fact):
            return fact
        until = max(replacer.at, fact.at + 1) if replacer else None
        triples = _triples(tx, fact, first) if fact.counts else []
        self._claims.set(tx, fact.id, [Span(*each, fact.at, until) for each in triples])
        return fact


def _reindex(tx: Transaction, fact: FactRow) -> FactRow:
    """Keep nothing of a fact's former words, whose source may be erased."""
    keys.index(tx, fact)
    outdated = words_in(fact.text).intersection(fact.outdated.split())
    return rows.update(tx, fact, outdated=" ".join(sorted(outdated)))


def _replacer(view: View, fact: FactRow) -> FactRow | None:
    seen = {fact.id}
    while fact.successor not in seen and (later := FACTS.get(view, fact.successor)):
        if later.counts:
            return later
        seen.add((fact := later).id)
    return None


def _lacks_successor(view: View, fact: FactRow) -> bool:
    return bool(fact.successor) and FACTS.get(view, fact.successor) is None


def _triples(view: View, fact: FactRow, source: SourceRow) -> list[Triple]:
    if source.triples and not fact.corrected:
        return [Triple(*each) for each in json.loads(source.triples)]
    return list(triples_in(fact.text, fact.speaker or "user", view.namespace))


def _rate(tx: Transaction, sources: Iterable[SourceRow]) -> None:
    """Tell recall which of these memories hold a fact that stands."""
    for memory in {each.memory for each in sources if not each.is_prompt}:
        standing = tx.value(
            "SELECT max(iif(replaced_by = '', 1, -1)) FROM fact_sources s CROSS JOIN facts f "
            "ON f.seq = s.fact "
            f"WHERE memory = :id AND is_valid AND NOT is_prompt AND {rows.COUNTS}",
            id=memory,
        )
        memories.set_standing(tx, memory, standing or 0)

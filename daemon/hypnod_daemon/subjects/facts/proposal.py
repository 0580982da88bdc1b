"""The proposal that one fact replaces another, for when sleep is unsure or may not decide."""

from __future__ import annotations

from typing import Any

from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.facts.ledger import Ledger
from hypnod_daemon.subjects.facts.replacement import Verdict
from hypnod_daemon.subjects.facts.rows import FACTS, FactRow, leads_to
from hypnod_daemon.subjects.proposals import Finding

KIND = "replacement"

_IF_CHERISHED, _IF_UNSURE = 0.8, 0.5


def finding(old: FactRow, new: FactRow, verdict: Verdict) -> Finding:
    """The proposal for a pair. A verdict that is sure means that the old one is cherished."""
    doubt = "A cherished fact" if verdict.is_sure else "A fact"
    return Finding(
        kind=KIND,
        signature=f"{old.id} {new.id}",
        confidence=_IF_CHERISHED if verdict.is_sure else _IF_UNSURE,
        summary=f"{doubt} may be out of date: {verdict.reason}.",
        evidence=[old.id, new.id],
        plan=[old.id, new.id, verdict.reason],
    )


class Replacement:
    """Carries out the proposal, and takes it back."""

    action = "Keep the first as history, replaced by the second."

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def quote(self, view: View, subject: str) -> str:
        return quote(view, subject)

    def still_holds(self, view: View, plan: Any) -> bool:
        old, new = (FACTS.get(view, id) for id in plan[:2])
        if not (old and new and old.counts and new.counts):
            return False
        return not (old.replaced_by or leads_to(view, new.id, old.id))

    def apply(self, tx: Transaction, plan: Any) -> Any:
        old, new, reason = plan
        self._ledger.replace(tx, FACTS.require(tx, old), new, Verdict(reason))
        return [old, new]

    def revert(self, tx: Transaction, undo: Any) -> bool:
        old = FACTS.get(tx, undo[0])
        if old is None or old.successor != undo[1] or old.rejected:
            return False
        self._ledger.reinstate(tx, old)
        return True


def quote(view: View, id: str) -> str:
    """What a fact says now, or '' if it is gone."""
    fact = FACTS.get(view, id)
    if fact is None or not fact.is_live:
        return ""
    return f"{fact.speaker}: {fact.text}" if fact.speaker else fact.text

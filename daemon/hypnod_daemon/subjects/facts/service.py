"""FactService."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hypnod._contract import limits
from hypnod._contract.errors import Conflict, FailedPrecondition, InvalidArgument, NotFound
from hypnod._contract.kinds import Kind
from hypnod.v1 import facts_pb2 as pb
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.rpc.calls import Call, Service
from hypnod_daemon.engine.rpc.messages import stamp, time_of
from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.facts import profile, rows
from hypnod_daemon.subjects.facts.extraction import Statement
from hypnod_daemon.subjects.facts.intake import Intake, Told
from hypnod_daemon.subjects.facts.ledger import Ledger
from hypnod_daemon.subjects.facts.rows import FACTS, FactRow
from hypnod_daemon.subjects.facts.sleep import FactSettings, with_vector
from hypnod_daemon.subjects.facts.topics import Topic, topic_of
from hypnod_daemon.subjects.memory import Draft, MemoryRow, Writing, memories, require_visible

_LARGEST_BUDGET = 200_000


class FactService(Service):
    """Answers the calls that list, add and set right facts, and the one for a profile."""

    proto = pb.DESCRIPTOR

    def __init__(
        self, model: Model, writing: Writing, ledger: Ledger, intake: Intake, settings: FactSettings
    ) -> None:
        self._model = model
        self._writing = writing
        self._ledger = ledger
        self._intake = intake
        self._settings = settings

    async def list_facts(self, call: Call, request: pb.ListFactsRequest) -> pb.ListFactsResponse:
        def entries(view: View, at: int, seq: int) -> Iterator[tuple[tuple[int, int], pb.Fact]]:
            found = FACTS.select(
                view,
                f"{_wanted(request)} AND (at, seq) < (:at, :seq) ORDER BY at DESC, seq DESC",
                at=at,
                seq=seq,
                as_of=time_of(request, "as_of"),
                source=request.source,
            )
            return (((fact.at, fact.seq), _presented(view, fact)) for fact in found)

        return await call.page(pb.ListFactsResponse, (FOREVER, 0), entries)

    async def get_fact(self, call: Call, request: pb.GetFactRequest) -> pb.GetFactResponse:
        def get(view: View) -> pb.GetFactResponse:
            fact = FACTS.get(view, request.id)
            return pb.GetFactResponse(
                fact=_presented(view, fact) if fact and fact.is_live else None
            )

        return await call.read(get)

    async def add_fact(self, call: Call, request: pb.AddFactRequest) -> pb.AddFactResponse:
        text = " ".join(request.text.split())
        await self._model.settle()
        told = Told(Statement(text, _topic(request.topic, text)), [], rows.ADDED)
        told = await asyncio.to_thread(with_vector, self._model, told)
        draft = None if request.sources else Draft.of(text, kind=Kind.FACT.value)

        def add(tx: Transaction) -> pb.AddFactResponse:
            sources = [_source(tx, id) for id in dict.fromkeys(request.sources)]
            sources += [self._writing.remember(tx, draft)] if draft else []
            fact, _ = self._intake.take(tx, replace(told, sources=sources))
            # Twice the bound, since sleep brings the count back to that.
            tallies.require_within(tx, "facts", 2 * self._settings.max_facts, "facts.max_facts")
            if fact.rejected:
                raise FailedPrecondition(
                    f"That is fact {fact.id}, which was rejected. Restore it first.", "REJECTED"
                )
            return pb.AddFactResponse(fact=_presented(tx, fact))

        return await call.write(add)

    async def correct_fact(
        self, call: Call, request: pb.CorrectFactRequest
    ) -> pb.CorrectFactResponse:
        text = " ".join(request.text.split())
        told = await asyncio.to_thread(
            with_vector, self._model, Told(Statement(text, Topic.DETAIL), [], rows.ADDED)
        )
        columns: dict[str, Any] = {"model": told.space and told.space.id, "vector": told.vector}

        def correct(tx: Transaction) -> pb.CorrectFactResponse:
            fact = _require(tx, request.id)
            if request.if_text not in ("", fact.text):
                raise Conflict(
                    "The fact has other words by now. Read it again.", "VERSION_MISMATCH"
                )
            fact = self._ledger.change(
                tx, fact, "corrected", text=text, corrected=True, rejected=False, **columns
            )
            return pb.CorrectFactResponse(fact=_presented(tx, fact))

        return await call.write(correct)

    async def reject_fact(self, call: Call, request: pb.RejectFactRequest) -> pb.RejectFactResponse:
        def reject(tx: Transaction) -> pb.RejectFactResponse:
            fact = _require(tx, request.id)
            if not fact.rejected:
                fact = self._ledger.change(tx, fact, "rejected", rejected=True)
            return pb.RejectFactResponse(fact=_presented(tx, fact))

        return await call.write(reject)

    async def restore_fact(
        self, call: Call, request: pb.RestoreFactRequest
    ) -> pb.RestoreFactResponse:
        def restore(tx: Transaction) -> pb.RestoreFactResponse:
            fact = _require(tx, request.id)
            if fact.rejected:
                fact = self._ledger.change(tx, fact, "restored", rejected=False)
            elif fact.replaced_by:
                fact = self._ledger.reinstate(tx, fact)
            return pb.RestoreFactResponse(fact=_presented(tx, fact))

        return await call.write(restore)

    async def get_profile(self, call: Call, request: pb.GetProfileRequest) -> pb.GetProfileResponse:
        budget = request.budget or profile.DEFAULT_BUDGET
        limits.require_within("budget", budget, _LARGEST_BUDGET, "tokens")
        return await call.read(lambda view: profile.for_a_prompt(view, budget, request.speaker))


def _wanted(request: pb.ListFactsRequest) -> str:
    """The SQL condition for a listing."""
    conditions = ["is_live AND rejected" if request.rejected else rows.COUNTS]
    if request.source:
        conditions.append("seq IN (SELECT fact FROM fact_sources WHERE memory = :source)")
    is_all = request.history or request.rejected
    if request.HasField("as_of"):
        conditions.append("at <= :as_of")
        ends = (
            "(SELECT at FROM facts o WHERE o.namespace = :namespace AND o.id = facts.replaced_by)"
        )
        conditions += [] if is_all else [f"(replaced_by = '' OR {ends} > :as_of)"]
    elif not is_all:
        conditions.append("replaced_by = ''")
    return " AND ".join(conditions)


def _require(view: View, id: str) -> FactRow:
    fact = FACTS.require(view, id)
    if not fact.is_live:
        raise NotFound(
            f"Fact {id} is gone with the memories that it came from. Restore those to get it back.",
            "NO_FACT",
        )
    return fact


def _source(view: View, id: str) -> MemoryRow:
    row = memories.require(view, id)
    require_visible(view, row)
    if row.expires_at is not None:
        raise FailedPrecondition(f"Memory {id} has a ttl, so a fact cannot rest on it.", "HAS_TTL")
    return row


def _topic(given: str, text: str) -> Topic:
    if not given:
        found = topic_of(text, is_note=True)
        return found if found and found != Topic.EVENT else Topic.DETAIL
    if given not in list(Topic):
        raise InvalidArgument(f"topic must be one of {', '.join(Topic)}.", "BAD_VALUE")
    return Topic(given)


def _presented(view: View, fact: FactRow) -> pb.Fact:
    sources = rows.telling(rows.sources_of(view, fact.seq))
    return pb.Fact(
        id=fact.id,
        text=fact.text,
        at=stamp(fact.at),
        said_at=stamp(fact.said_at),
        sources=dict.fromkeys(each.memory for each in sources),
        replaced_by=fact.replaced_by,
        reason=fact.reason if fact.replaced_by else "",
        speaker=fact.speaker,
        topic=fact.topic,
        origin=fact.origin,
        corrected=bool(fact.corrected),
        rejected=bool(fact.rejected),
        replaces=[each.id for each in rows.replaced(view, fact.id) if fact.counts],
    )

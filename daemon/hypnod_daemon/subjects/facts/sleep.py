"""The step of sleep that reads what is new, and keeps the statements that will matter later."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from hypnod_daemon.engine.search.model import Model
from hypnod_daemon.engine.search.vectors import quantize
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle, SleepStep
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.facts import keys, proposal, rows
from hypnod_daemon.subjects.facts.claims import claim_of
from hypnod_daemon.subjects.facts.extraction import (
    Statement,
    Turn,
    is_a_source,
    is_lasting,
    statements_in,
)
from hypnod_daemon.subjects.facts.intake import REPLACED, Intake, Told
from hypnod_daemon.subjects.facts.ledger import Ledger
from hypnod_daemon.subjects.facts.rows import FACTS
from hypnod_daemon.subjects.memory import memories

STEP = "learn facts"
_BATCH = 64

# Gives the statements in each turn. If it stops short, the remaining turns wait for a later cycle.
Extractor = Callable[[Cycle, Sequence[Turn]], Awaitable[list[list[Statement]]]]


@dataclass(frozen=True)
class FactSettings:
    """The settings under [facts]."""

    # How many memories one cycle reads.
    max_read: int = 5000
    max_facts: int = 100_000


async def extract_by_rules(cycle: Cycle, turns: Sequence[Turn]) -> list[list[Statement]]:
    """The extractor that needs no LLM."""
    return await cycle.each(turns, lambda _, turn: statements_in(*turn))


class Learning:
    """Works through a namespace's memories in the order in which they were stored."""

    def __init__(
        self,
        model: Model,
        ledger: Ledger,
        intake: Intake,
        settings: FactSettings,
        extract: Extractor,
        origin: str,
    ) -> None:
        self._model = model
        self._ledger = ledger
        self._intake = intake
        self._settings = settings
        self._extract = extract
        self._origin = origin

    def step(self) -> SleepStep:
        return SleepStep(STEP, self._run, self._undo, _quote)

    async def _run(self, cycle: Cycle) -> None:
        await self._model.settle()
        start = mark = await cycle.mark()
        unread, why_left = self._settings.max_read, ""
        while not why_left:
            turns, count, last = await cycle.read(
                partial(self._next, mark, min(_BATCH, max(unread, 1)))
            )
            if not count:
                break
            if not unread:
                why_left = f"a cycle reads {self._settings.max_read:,} memories for facts"
            elif self._model.state == "downloading":
                why_left = "facts are read once the model is here"
            else:
                done = await self._learn(cycle, turns)
                mark, unread = (
                    turns[done].row.document - 1 if turns[done:] else last,
                    unread - count,
                )
                why_left = "the LLM has not read everything yet" if turns[done:] else ""
                if done:
                    await cycle.set_mark(mark)
        if mark != start:
            await cycle.set_mark(mark)
        if why_left:
            await cycle.leave_unfinished(why_left)
        await cycle.apply(await cycle.read(self._surplus), self._drop)

    async def _learn(self, cycle: Cycle, turns: list[Turn]) -> int:
        """Return how many of the turns were read."""
        found = await self._extract(cycle, turns) if turns else []
        telling = [(turn, its) for turn, its in zip(turns, found, strict=False) if its]
        telling.sort(key=lambda pair: pair[0].row.said_at)
        told = await cycle.each(telling, self._with_vectors)
        # Fills the cache of claims, so that other writes do not wait for the parsing.
        related = await cycle.each(chain.from_iterable(found), _related_texts)
        await cycle.each(set().union(*related), lambda _, text: claim_of(text))
        await cycle.apply(told, self._take)
        return len(found)

    def _with_vectors(
        self, view: View, item: tuple[Turn, list[Statement]]
    ) -> tuple[Turn, list[Told]]:
        turn, statements = item
        told = (Told(each, [turn.row], self._origin) for each in statements)
        return turn, [with_vector(self._model, each) for each in told]

    def _next(self, mark: int, limit: int, view: View) -> tuple[list[Turn], int, int]:
        """Of the next memories: the turns to read, how many there are in all, and the new mark."""
        found = memories.stored_after(view, mark, limit)
        cited = [each for each in rows.citing(view, (row.id for row in found)) if each.is_valid]
        origins = {each.seq: each.origin for each in rows.among(view, {s.fact for s in cited})}
        # Only the rules give the same words again. Anything else would make twins.
        done = {s.memory for s in cited if {origins[s.fact], self._origin} != {rows.RULES}}
        wanted = (row for row in found if is_a_source(row) and row.id not in done)
        turns = [Turn(row, memories.before(view, row)) for row in wanted]
        return turns, len(found), found[-1].document if found else mark

    def _take(self, tx: Transaction, item: tuple[Turn, list[Told]]) -> Iterator[Change]:
        turn, statements = item
        for told in statements:
            if is_unchanged(tx, turn, told):
                for change in self._intake.take(tx, told)[1]:
                    yield change._replace(undo=change.undo and [turn.row.document - 1, change.undo])

    def _undo(self, tx: Transaction, record: list[Any]) -> bool:
        """Also rewind, so that a later cycle reads the memory again."""
        before, made = record
        journal.set_mark(tx, STEP, min(before, journal.mark(tx, STEP)))
        return self._intake.undo(tx, made)

    def _surplus(self, view: View) -> list[str]:
        """Past the bound, history and events go first, and the oldest of those."""
        excess = tallies.count(view, "facts") - self._settings.max_facts
        condition = (
            f"NOT (corrected OR rejected OR origin = '{rows.ADDED}') ORDER BY replaced_by = '', "
            "topic != 'event', EXISTS (SELECT 1 FROM facts o WHERE o.namespace = :namespace "
            "AND o.successor = facts.id AND o.successor != ''), said_at LIMIT :excess"
        )
        return (
            [each.id for each in FACTS.select(view, condition, excess=excess)] if excess > 0 else []
        )

    def _drop(self, tx: Transaction, id: str) -> Iterator[Change]:
        if fact := FACTS.get(tx, id):
            self._ledger.delete(tx, fact)
            reason = f"the namespace has over {self._settings.max_facts:,} facts"
            yield Change("fact dropped", id, reason)


def with_vector(model: Model, told: Told) -> Told:
    """The statement with its vector, if there is a model."""
    if model.embedder is None:
        return told
    vector = model.embedder.passage(told.statement.text)
    return Told(told.statement, told.sources, told.origin, model.space, quantize(vector))


def is_unchanged(view: View, turn: Turn, told: Told) -> bool:
    """Whether the memories that a statement comes from are still as they were read."""
    needed = [turn.row, turn.previous] if turn.previous and told.statement.prompt else [turn.row]
    found = ((was, memories.by_id(view, was.id)) for was in needed)
    return all(row and row.document == was.document and is_lasting(row) for was, row in found)


def _related_texts(view: View, statement: Statement) -> set[str]:
    return {fact.text for fact in keys.related(view, statement.text)}


def _quote(view: View, action: str, id: str) -> str:
    fact = FACTS.get(view, id)
    text = proposal.quote(view, id)
    if action == REPLACED and fact and text and fact.replaced_by:
        return f"{text} → {FACTS.require(view, fact.replaced_by).text}"
    return text

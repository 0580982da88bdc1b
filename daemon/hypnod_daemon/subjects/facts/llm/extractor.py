"""Has the LLM read each turn, and decides what happens when it cannot."""

from __future__ import annotations

import asyncio
import hashlib
from collections.abc import Iterator, Sequence

from hypnod._contract.redaction import Redactor
from hypnod.v1.admin_pb2 import GetStatusResponse
from hypnod_daemon.engine.dispatch import PrivacySettings
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.sleep import journal
from hypnod_daemon.engine.sleep.journal import Change
from hypnod_daemon.engine.sleep.steps import Cycle
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.engine.subject import Contribution
from hypnod_daemon.subjects.facts.extraction import READ_CHARACTERS, Statement, Turn, statements_in
from hypnod_daemon.subjects.facts.llm.allowance import Allowance, spent_today
from hypnod_daemon.subjects.facts.llm.failures import NoAnswer, Unusable
from hypnod_daemon.subjects.facts.llm.grounding import grounded
from hypnod_daemon.subjects.facts.llm.settings import LlmSettings, read_settings
from hypnod_daemon.subjects.facts.llm.wording import SCHEMA, Draft, Passage, drafts_in, messages_for
from hypnod_daemon.subjects.facts.when import with_dates
from hypnod_daemon.subjects.memory import local_date

_PART = "llm"
# A namespace's marks: the document that the LLM last failed on, and in how many cycles.
_STUCK_AT, _FAILURES = "llm_stuck_at", "llm_failures"
_TRIES = 3
_EASY = Passage("I live in Oslo.")
_PREVIOUS_CHARACTERS = 500
_MOST_KEPT = 2000


def configured_llm(engine: Engine) -> LlmExtractor | None:
    """The extractor that [llm] describes, or None if it names no endpoint."""
    settings = read_settings(engine.config)
    return LlmExtractor(engine, settings) if settings.url else None


class LlmExtractor:
    """Finds statements with an LLM.

    Each request shows one turn and the end of the one before. So a fact cannot rest on any other,
    even in other words, and erasing a memory reaches all that came from it.
    """

    def __init__(self, engine: Engine, settings: LlmSettings) -> None:
        # Only a daemon that has an LLM pays for importing an HTTP client.
        from hypnod_daemon.subjects.facts.llm.endpoint import Endpoint

        self._settings = settings
        self._health = engine.health
        self._redacts_secrets = engine.config.section("privacy", PrivacySettings()).redact_secrets
        self._allowance = Allowance(engine.store, settings.daily_tokens)
        self._endpoint = Endpoint(settings, self._allowance, SCHEMA)
        # Recent answers, so that what a dry run or a woken cycle paid for is not bought again.
        self._answers: dict[bytes, list[Draft]] = {}
        self.contribution = Contribution(
            status=[self._add_to_status],
            before_erasing=[self._forget_answers],
            after_erasing=[self._forget_answers],
        )

    async def extract(self, cycle: Cycle, turns: Sequence[Turn]) -> list[list[Statement]]:
        """The statements of each turn, up to the first that has to wait."""
        found: list[list[Statement]] = []
        changes: list[Change] = []
        before, dropped = self._allowance.total, 0
        try:
            for turn in turns:
                drafts = await self._drafts_for(cycle, turn)
                if isinstance(drafts, Change):
                    changes.append(drafts)
                    found.append(await asyncio.to_thread(statements_in, *turn))
                else:
                    found.append(await asyncio.to_thread(self._checked, drafts, turn))
                    dropped += len(drafts) - len(found[-1])
                self._health.clear(_PART)
        except NoAnswer as failure:
            self._health.report(_PART, _waiting(str(failure)))
            changes.append(Change("waited for the LLM", "", str(failure)))
        if tokens := self._allowance.total - before:
            reason = f"{tokens:,} tokens for {len(found):,} text(s)"
            reason += f"; dropped {dropped:,} fact(s) that the source did not bear out" * (
                dropped > 0
            )
            changes.append(Change("asked the LLM", "", reason))
        await cycle.apply(changes, lambda _, change: [change])
        return found

    async def _drafts_for(self, cycle: Cycle, turn: Turn) -> list[Draft] | Change:
        """The model's facts; or, once it is clear that it cannot read this turn, a note of that."""
        passage, document = _passage_of(turn), turn.row.document
        key = hashlib.sha256(repr((turn.row.id, passage)).encode()).digest()
        if key in self._answers:
            return self._answers[key]

        def failures(view: View) -> int:
            return journal.mark(view, _FAILURES) if journal.mark(view, _STUCK_AT) == document else 0

        def note_failure(tx: Transaction, count: int) -> Iterator[Change]:
            journal.set_mark(tx, _STUCK_AT, document)
            journal.set_mark(tx, _FAILURES, count)
            yield from ()

        tries = await cycle.read(failures) + 1
        if tries >= _TRIES:
            await self._ask(_EASY)  # If this fails too, the turn is not at fault, and waits.
        try:
            drafts = await self._ask(passage)
        except Unusable as failure:
            if tries >= _TRIES:
                reason = f"The LLM failed on it {_TRIES} times, though not on other text. {failure}"
                return Change("read without the LLM", turn.row.id, reason)
            await cycle.apply([tries], note_failure)
            raise
        if len(self._answers) >= _MOST_KEPT:
            del self._answers[next(iter(self._answers))]
        self._answers[key] = drafts
        return drafts

    async def _ask(self, passage: Passage) -> list[Draft]:
        return drafts_in(await self._endpoint.complete(messages_for(passage)))

    def _checked(self, drafts: list[Draft], turn: Turn) -> list[Statement]:
        row, passage = turn.row, _passage_of(turn)
        statements: dict[str, Statement] = {}
        for draft in drafts:
            if statement := grounded(
                draft,
                passage,
                speaker="user" if row.author.lower() in ("", "user", "human") else row.author,
                previous_id=turn.previous.id if turn.previous else "",
                redactor=Redactor(secrets=self._redacts_secrets),
            ):
                text = with_dates(statement.text, local_date(row.at, None))
                statements.setdefault(text, statement._replace(text=text))
        return list(statements.values())

    async def _forget_answers(self, namespace: str) -> None:
        self._answers.clear()

    def _add_to_status(self, view: View, status: GetStatusResponse) -> None:
        status.llm_model = self._settings.model or ""
        status.llm_tokens_today = spent_today(view)
        status.llm_daily_tokens = self._settings.daily_tokens
        if (cause := self._endpoint.key_problem) and _waiting(cause) not in status.degraded:
            status.degraded.append(_waiting(cause))


def _passage_of(turn: Turn) -> Passage:
    previous = turn.previous.text[-_PREVIOUS_CHARACTERS:] if turn.previous else ""
    return Passage(turn.row.text[:READ_CHARACTERS], previous)


def _waiting(cause: str) -> str:
    return f"New facts wait for the LLM, which a later sleep asks again. {cause}"

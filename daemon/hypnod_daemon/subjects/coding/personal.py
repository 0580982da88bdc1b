"""Carries what a person says of all their projects into the personal namespace."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from hypnod._contract.kinds import Kind
from hypnod._contract.namespaces import PERSONAL_NAMESPACE
from hypnod_daemon.engine.engine import Engine
from hypnod_daemon.engine.jobs.hooks import Hook
from hypnod_daemon.engine.search.sentences import sentences_of
from hypnod_daemon.engine.store.event_log import EventRow
from hypnod_daemon.engine.store.transaction import Transaction
from hypnod_daemon.subjects.memory import Draft, Memory, MemoryRow, memories

RULE_STATED = "session.rule_stated"

_EVERYWHERE = re.compile(
    r"(?i)\b(?:in|for|across|on) (?:(?:all|any) (?:of )?(?:my|our)|every(?: one of my)?|all)"
    r" (?:repos?|repositor(?:y|ies)|projects?|codebases?)\b(?! (?:that|which|where|under|in|of)\b)"
)
# It tells how to work, and is no task such as "search for it in all my repos".
_IS_A_RULE = re.compile(
    r"(?i)\b(?:always|never|use|prefer|avoid|don'?t|do not|keep|want|must|should|no|write)\b"
)
# A longer message has pasted text in it, which may be anyone's.
_READ_CHARACTERS = 2000


def rules_in(text: str) -> str:
    """The sentences of a person's message that are meant for all their projects."""
    if len(text) > _READ_CHARACTERS or not _EVERYWHERE.search(text):
        return ""
    own = "\n".join(line for line in text.split("```")[0].splitlines() if not line.startswith(">"))
    return " ".join(
        sentence
        for sentence in map(str.strip, sentences_of(own))
        if _EVERYWHERE.search(sentence) and _IS_A_RULE.search(sentence) and sentence[-1] != "?"
    )


class PersonalRules:
    """Keeps a copy of each such rule for as long as its message is neither forgotten nor erased."""

    def __init__(self, engine: Engine, memory: Memory) -> None:
        self._engine = engine
        self._memory = memory

    def hook(self) -> Hook:
        types = (RULE_STATED, "memory.forgotten", "memory.restored", "memory.erased")
        return Hook("personal-rules", types, self._handle, self._rebuild)

    async def _handle(self, events: Sequence[EventRow]) -> None:
        store = self._engine.store
        for event in (each for each in events if each.namespace != PERSONAL_NAMESPACE):
            key = f"said in {event.subject}"
            copy = store.peek(PERSONAL_NAMESPACE, partial(memories.by_key, key=key))
            if copy or event.type == RULE_STATED:
                source = store.peek(event.namespace, partial(memories.by_id, id=event.subject))
                follow = partial(self._follow, key, source)
                write = partial(store.write, PERSONAL_NAMESPACE, follow, agent=event.agent)
                erase = partial(self._engine.erasing.run, PERSONAL_NAMESPACE, write, wait=False)
                await (write() if source else erase())

    def _follow(self, key: str, source: MemoryRow | None, tx: Transaction) -> None:
        lifecycle, copy = self._memory.lifecycle, memories.by_key(tx, key)
        if copy and not source:
            lifecycle.erase(tx, copy.id)
        elif copy and source and not copy.cherished:
            (lifecycle.forget if source.hidden else lifecycle.restore)(tx, copy)
        elif not copy and source and not source.hidden and (rules := rules_in(source.text)):
            draft = Draft.of(rules, kind=Kind.CONVENTION.value, key=key, at=source.at)
            self._memory.writing.remember(tx, draft)

    async def _rebuild(self) -> None:
        """The copies that exist stay, and can be erased like any memory."""

"""The banned patterns of a namespace: the built-in ones, overlaid with its own."""

from __future__ import annotations

import re
from typing import NamedTuple

from hypnod._contract.errors import NotFound
from hypnod.v1 import style_pb2 as pb
from hypnod_daemon.engine.ids import new_id
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.style.built_in import BUILT_IN, EXAMPLES
from hypnod_daemon.subjects.style.settings import StyleSettings

CATEGORIES = ("filler", "hedge", "verbosity", "structure", "compliance")
SEVERITIES = ("low", "medium", "high")


class Pattern(NamedTuple):
    """A banned phrase or regular expression."""

    id: str
    pattern: str
    is_expression: bool
    category: str
    severity: str
    hint: str
    confidence: float = 1
    model: str = ""

    @property
    def label(self) -> str:
        """The pattern in quotes, for a sentence. A built-in expression is shown by an example."""
        return EXAMPLES.get(self.id, self.pattern).join('""')

    @property
    def advice(self) -> str:
        return f"Avoid {'wording like ' * (self.id in EXAMPLES)}{self.label}. {self.hint}".strip()


def _unwrapped(expression: str) -> str:
    """Let a space outside brackets stand for any, so that a line may break there."""
    return re.sub(r"(\[[^]]*\])| (?!\?)", lambda found: found[1] or r"\s+", expression)


_BUILT_IN = {
    id: Pattern(id, _unwrapped(expression), True, category, severity, hint)
    for (category, severity), group in BUILT_IN.items()
    for id, _, expression, hint in group
}


class Patterns:
    """Reads and changes a namespace's banned patterns, including the built-in ones."""

    def __init__(self, settings: StyleSettings) -> None:
        self._settings = settings

    def every(self, view: View) -> dict[str, Pattern]:
        sql = (
            f"SELECT {', '.join(Pattern._fields)} FROM banned_patterns WHERE namespace = :namespace"
        )
        own = map(Pattern._make, view.rows(f"{sql} ORDER BY seq"))
        return _BUILT_IN | {
            each.id: _BUILT_IN.get(each.id, each)._replace(confidence=each.confidence)
            for each in own
        }

    def active(self, view: View) -> dict[str, Pattern]:
        return {id: each for id, each in self.every(view).items() if self.is_active(each)}

    def applying_to(self, view: View, model: str) -> list[Pattern]:
        return [each for each in self.active(view).values() if each.model in ("", model)]

    def is_active(self, pattern: Pattern) -> bool:
        return pattern.confidence >= self._settings.active_from

    def message(self, pattern: Pattern) -> pb.BannedPattern:
        fields = pattern._replace(is_expression=bool(pattern.is_expression))._asdict()
        return pb.BannedPattern(
            active=self.is_active(pattern), built_in=pattern.id in _BUILT_IN, **fields
        )

    def add(self, tx: Transaction, new: Pattern) -> Pattern:
        same = (each.id for each in self.every(tx).values() if _identity(each) == _identity(new))
        pattern = new._replace(id=next(same, new_id(tx.now)))
        self._save(tx, "style.pattern_added", pattern)
        tallies.require_within(
            tx, "banned_patterns", self._settings.max_patterns, "style.max_patterns"
        )
        return pattern

    def doubt(self, tx: Transaction, id: str) -> Pattern:
        if not (pattern := self.every(tx).get(id)):
            raise NotFound(f"There is no banned pattern {id!r}.", "NO_PATTERN")
        pattern = pattern._replace(
            confidence=pattern.confidence * self._settings.false_positive_factor
        )
        self._save(tx, "style.false_positive", pattern)
        return pattern

    def delete(self, tx: Transaction, id: str) -> bool:
        if id in _BUILT_IN:
            self._save(tx, "style.pattern_deleted", _BUILT_IN[id]._replace(confidence=0))
            return True
        if tx.execute(
            "DELETE FROM banned_patterns WHERE namespace = :namespace AND id = :id", id=id
        ):
            tx.emit("style.pattern_deleted", id)
            return True
        return False

    def _save(self, tx: Transaction, event: str, pattern: Pattern) -> None:
        tx.emit(event, pattern.id)
        sql = "SELECT seq FROM banned_patterns WHERE namespace = :namespace AND id = :id"
        if seq := tx.value(sql, id=pattern.id):
            tx.update("banned_patterns", seq, agent=tx.agent, **pattern._asdict())
        else:
            tx.insert("banned_patterns", agent=tx.agent, **pattern._asdict())


def _identity(pattern: Pattern) -> tuple[str, bool, str]:
    text = pattern.pattern if pattern.is_expression else pattern.pattern.casefold()
    return text, bool(pattern.is_expression), pattern.model

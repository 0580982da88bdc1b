"""The default tools. Each public method is one, and its docstring is what the model reads."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Literal

from hypnoctl.mcp.declaration import adds, alters, reads
from hypnoctl.terminal import one_line

if TYPE_CHECKING:
    import hypnod

# Each result is one line, so that stored text cannot pose as a further result.
line = partial(one_line, width=1000)

_MOST_HITS, _RELATIONS, _MENTIONS = 50, 30, 5


def listing(lines: Iterable[str], empty: str) -> str:
    return "\n".join(map(line, lines)) or empty


def _label(memory: hypnod.Memory) -> str:
    return f"[{memory.id} {memory.kind} {memory.at.astimezone().date()}]"


def _relation(relation: hypnod.Relation) -> str:
    since = relation.valid_from.astimezone().date()
    return f"{relation.source} {relation.type} {relation.target} (since {since})"


class Tools:
    def __init__(self, h: hypnod.Client) -> None:
        self._h = h


class Everyday(Tools):
    @adds
    def remember(
        self,
        text: str,
        kind: Literal[
            "note", "fact", "preference", "decision", "convention", "mistake", "insight", "context"
        ] = "note",
        key: str = "",
        tags: tuple[str, ...] = (),
    ) -> str:
        """Store one fact that makes sense by itself. A later text with the same key replaces it.
        Kind context fades in weeks."""
        memory = self._h.remember(text, kind, key=key or None, tags=tags)
        redacted = f", with {memory.redactions} secret(s) redacted" if memory.redactions else ""
        return f"Remembered {_label(memory)}{redacted}"

    @reads
    def recall(self, query: str, limit: int = 5, tags: tuple[str, ...] = ()) -> str:
        """Search memories by meaning, keyword or identifier, best first. Ask in plain words."""
        hits = self._h.recall(query, min(limit, _MOST_HITS), tags=tags)
        found = (
            f"{_label(hit.memory)}{' (weak match)' if hit.weak else ''} {hit.excerpt}"
            for hit in hits
        )
        warning = f"\nNote: {hits.degraded}" if hits.degraded else ""
        return listing(found, "Nothing found.") + warning

    @alters
    def revise(self, id: str, text: str) -> str:
        """Correct a memory. Its old text goes into its history."""
        return f"Revised {_label(self._h.memories.revise(id, text))}"

    @alters
    def forget(self, id: str) -> str:
        """Hide a memory that is wrong or no longer wanted. A person can restore it."""
        return f"Forgot {_label(self._h.forget(id))}"

    @reads
    def context(self, query: str, budget: int = 1000) -> str:
        """Get standing beliefs and what bears on a task, within a budget of tokens."""
        context = self._h.context(query, budget)
        warning = f"\nNote: {context.degraded}" if context.degraded else ""
        return (context.text or "Nothing found.") + warning

    @adds
    def relate(self, source: str, type: str, target: str, exclusive: bool = False) -> str:
        """Record a relation between two named things, such as Ann, works_at, Acme. Exclusive ends
        the source's other relations of this type."""
        return line(_relation(self._h.graph.relate(source, type, target, exclusive=exclusive)))

    @reads
    def look_up_entity(self, name: str) -> str:
        """Get a named thing's current relations, and the memories that mention it."""
        graph = self._h.graph
        if not (entity := graph.get(name)):
            close = [hit.entity.name for hit in graph.search(name, _MENTIONS)]
            return line(f"There is no such entity. The closest: {', '.join(close) or 'none'}.")
        relations = chain(graph.relations(entity.id), graph.relations(target=entity.id))
        found = list(map(_relation, islice(relations, _RELATIONS + 1)))
        return listing(
            [
                f"[{entity.id} {entity.type or 'entity'}] {entity.name} {entity.description or ''}",
                *found[:_RELATIONS],
                *(["(It has more relations.)"] if len(found) > _RELATIONS else []),
                *(f"{_label(m)} {m.text}" for m in islice(graph.memories(entity.id), _MENTIONS)),
            ],
            "",
        )

    @adds
    def report_failure(self, error: str, attempted_fix: str = "") -> str:
        """Record a failure, from the tool's raw output, and what was tried in vain."""
        lesson = self._h.lessons.record_failure(error, attempted_fix or None)
        return (
            f"Recorded [{lesson.id}], seen {lesson.frequency} time(s).\n{self.suggest_fix(error)}"
        )

    @adds
    def report_fix(self, error: str, fix: str) -> str:
        """Record what made an error go away, so that nobody has to solve it again."""
        return f"Recorded [{self._h.lessons.record_success(error, fix).id}]"

    @reads
    def suggest_fix(self, error: str) -> str:
        """Get what has fixed this error before, and what has not. Give the raw output."""
        return listing(
            (
                f"[{each.lesson_id} {'same' if each.exact else 'similar'} error, worked "
                f"{each.successes} of {each.successes + each.failures} times] "
                f"{'Avoid: ' if each.avoid else ''}{each.fix}"
                for each in self._h.lessons.suggest(error, 5)
            ),
            "No fix is known.",
        )

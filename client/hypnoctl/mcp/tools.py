"""The default tools. Each public method is one, and its docstring is what the model reads."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Literal

from hypnoctl.mcp.declaration import Refusal, adds, alters, reads
from hypnoctl.terminal import one_line
from hypnod._contract.namespaces import PERSONAL_NAMESPACE

if TYPE_CHECKING:
    import hypnod

# Each result is one line, so that stored text cannot pose as a further result.
_WIDTH = 1000
line = partial(one_line, width=_WIDTH)

_MOST_HITS, _RELATIONS, _MENTIONS = 50, 30, 5
_FACTS = 40
# In characters. Agents cut a tool's result that is much longer.
_PAGE = 10_000


def listing(lines: Iterable[str], empty: str) -> str:
    return "\n".join(map(line, lines)) or empty


def _label(memory: hypnod.Memory) -> str:
    return f"[{memory.id} {memory.kind} {memory.at.astimezone().date()}]"


def _shown(memory: hypnod.Memory, part: str, remark: str = "") -> str:
    """A memory as a line of a listing, which says so if it has only a part of the text."""
    head, said = _label(memory) + remark, f"{memory.author}: {part}" if memory.author else part
    is_whole = part.split() == memory.text.split() and len(head) + len(said) < _WIDTH
    return f"{head}{'' if is_whole else ' (in part: read_memory has all)'} {said}"


def _fact(fact: hypnod.Fact) -> str:
    said = f"{fact.speaker}: {fact.text}" if fact.speaker else fact.text
    return f"[{fact.id} {fact.topic} {fact.at.astimezone().date()}] {said}"


def _relation(relation: hypnod.Relation) -> str:
    since = relation.valid_from.astimezone().date()
    return f"{relation.source} {relation.type} {relation.target} (since {since})"


class Tools:
    def __init__(self, h: hypnod.Client, *, writes_files: bool) -> None:
        self._h = h
        self._writes_files = writes_files

    def _own(self) -> list[hypnod.Client]:
        """The namespaces that a model may change: the project's, and the personal one if any."""
        beside = PERSONAL_NAMESPACE in self._h.also
        return [self._h, self._h.scoped(PERSONAL_NAMESPACE)] if beside else [self._h]

    def _find(
        self, id: str, places: Iterable[hypnod.Client]
    ) -> tuple[hypnod.Client, hypnod.Memory | hypnod.Fact]:
        """The memory or fact with this id, and a client for its namespace."""
        searched = []
        for h in places:
            if found := h.memories.get(id) or h.facts.get(id):
                return h, found
            searched.append(repr(h.namespace))
        raise Refusal(f"There is no memory or fact {id!r} in {' or '.join(searched)}.")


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
        personal: bool = False,
    ) -> str:
        """Store one fact that makes sense by itself. A later text with the same key replaces it.
        Kind context fades in weeks. Personal is for what holds in all the user's projects."""
        h = self._own()[-1] if personal else self._h
        if personal and h.namespace != PERSONAL_NAMESPACE:
            raise Refusal("This server has no personal namespace. Leave personal out.")
        memory = h.remember(text, kind, key=key or None, tags=tags)
        redacted = f", with {memory.redactions} secret(s) redacted" if memory.redactions else ""
        return f"Remembered {_label(memory)}{redacted}"

    @reads
    def recall(self, query: str, limit: int = 5, tags: tuple[str, ...] = ()) -> str:
        """Search memories by meaning, keyword or identifier, best first. Ask in plain words."""
        hits = self._h.recall(query, min(limit, _MOST_HITS), tags=tags)
        found = (_shown(hit.memory, hit.excerpt, " (weak match)" * hit.weak) for hit in hits)
        warning = f"\nNote: {hits.degraded}" if hits.degraded else ""
        return listing(found, "Nothing found.") + warning

    @reads
    def read_memory(self, id: str, offset: int = 0) -> str:
        """Get a memory's whole text, or a fact with the memories that say it."""
        from hypnod import Fact

        h, found = self._find(id, [self._h, *map(self._h.scoped, self._h.also)])
        if isinstance(found, Fact):
            sources = filter(None, map(h.memories.get, found.sources[-_MENTIONS:]))
            state = "Rejected." if found.rejected else "Replaced." if found.replaced_by else ""
            said = (_shown(memory, memory.text) for memory in sources)
            return listing([_fact(found), f"{state} It comes from:", *said], "")
        if found.hidden:
            raise Refusal(f"The memory {id} is {found.hidden}.")
        if not 0 <= offset < len(found.text):
            raise Refusal(f"offset must be from 0 to {len(found.text) - 1}.")
        end = offset + _PAGE
        more = f" (it goes on: call again with offset {end})" if end < len(found.text) else ""
        return f"{_label(found)}{more}\n{found.text[offset:end]}"

    @alters
    def revise(self, id: str, text: str) -> str:
        """Correct a memory or a fact. A memory's old text goes into its history."""
        from hypnod import Fact

        h, found = self._find(id, self._own())
        if isinstance(found, Fact):
            return line(f"Revised {_fact(h.facts.correct(id, text))}")
        return f"Revised {_label(h.memories.revise(id, text))}"

    @alters
    def forget(self, id: str) -> str:
        """Hide a memory or a fact that is wrong or no longer wanted. A person can restore it."""
        from hypnod import Fact

        h, found = self._find(id, self._own())
        if isinstance(found, Fact):
            return line(f"Forgot {_fact(h.facts.reject(id))}")
        return f"Forgot {_label(h.forget(id))}"

    @reads
    def profile(self, budget: int = 300) -> str:
        """Get who the user is and what they prefer, within a budget of tokens."""
        parts = []
        for h in self._own():
            if budget > 0 or h is self._h:
                profile = h.profile(budget)
                budget -= profile.tokens
                parts.append(profile.text)
        return "\n".join(filter(None, parts)) or "Nothing is known yet. Try recall."

    @reads
    def list_facts(self, containing: str = "") -> str:
        """List the standing facts that were drawn from memories, latest first, with their ids."""
        words = containing.casefold().split()
        lines = (_fact(fact) for h in self._own() for fact in h.facts.list())
        wanted = (each for each in lines if all(word in each.casefold() for word in words))
        found = list(islice(wanted, _FACTS + 1))
        more = ["(There are more: narrow it with containing.)"] if len(found) > _FACTS else []
        return listing([*found[:_FACTS], *more], "No such facts.")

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
                *(_shown(m, m.text) for m in islice(graph.memories(entity.id), _MENTIONS)),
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

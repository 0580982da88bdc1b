"""Lets any unique prefix stand for an id."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from hypnoctl.terminal import one_line

if TYPE_CHECKING:
    from hypnod import Client
    from hypnod._api.admin import IdMatch

_LISTED = 10
# An id that a program made up: one of hypnod's, a digest or a UUID.
_GENERATED = re.compile("[0-9a-f-]{12,}")


@dataclass(frozen=True)
class Id(click.ParamType):  # type: ignore[type-arg]
    """The type of a parameter that names a record. `Command` completes it before it runs.

    Attributes:
        records: What it may be the id of, as `admin.find_ids` calls them.
        whole_names: An id that a person chose must be typed in full, since "run-1" may be meant
            as it stands, and not as "run-10".
        open_ended: Some are not in the database, so the command judges what matches nothing.
    """

    records: tuple[str, ...]
    whole_names: bool = False
    open_ended: bool = False
    name = "id"

    def complete(self, h: Client, given: str) -> str:
        """Return the one id that begins with `given`, or fail and say why."""
        found = self._matches(h, given)
        if any(each.id == given for each in found):
            return given
        usable = [each for each in found if not self.whole_names or _GENERATED.fullmatch(each.id)]
        if len(usable) == len(found) == 1:
            return found[0].id
        if self.open_ended and not usable:
            return given
        noun = self.records[0]
        if len(found) > 1:
            problem = f"More than one {noun} has an id that begins with {given!r}:"
        else:
            problem = f"There is no {noun} {given!r} in the namespace {h.namespace!r}."
            problem += " Give this one's id in full:" if found else self._elsewhere(h, given)
        lines = [f"  {each.id}  {one_line(each.summary, 80)}".rstrip() for each in found[:_LISTED]]
        more = ["  and more"] if len(found) > _LISTED else []
        raise click.ClickException("\n".join([problem, *lines, *more]))

    def _matches(self, h: Client, given: str) -> list[IdMatch]:
        if not given.strip():
            return []
        found = {each.id: each for kind in self.records for each in h.admin.find_ids(kind, given)}
        return list(found.values())

    def _elsewhere(self, h: Client, given: str) -> str:
        """A recall also shows what other namespaces hold, and people copy its ids."""
        other = next((name for name in h.also if self._matches(h.scoped(name), given)), None)
        return f" There is one in {other!r}: add -n {other}." if other else ""


class _Entity(Id):
    def complete(self, h: Client, given: str) -> str:
        """A name or an alias comes first, even one that reads like the start of an id."""
        if not re.fullmatch("[0-9a-f]{4,}", given) or h.graph.get(given):
            return given
        return super().complete(h, given)


class _Conversation(Id):
    """A session, or the name that memories were given for one that was never started."""

    def _matches(self, h: Client, given: str) -> list[IdMatch]:
        # A command with --also filters what several namespaces hold.
        options = click.get_current_context().params
        found: dict[str, IdMatch] = {}
        for name in (h.namespace, *((options["also"] or h.also) if "also" in options else ())):
            found |= {each.id: each for each in super()._matches(h.scoped(name), given)}
        return list(found.values())


MEMORY = Id(("memory",))
FACT = Id(("fact",))
LESSON = Id(("lesson",))
OBSERVATION = Id(("observation",))
PATTERN = Id(("pattern",))
PLAN = Id(("plan",))
PROPOSAL = Id(("proposal",))
SLEEP_CYCLE = Id(("sleep cycle",))
WORKFLOW = Id(("workflow",))
SESSION = Id(("session",))
SESSION_TO_DELETE = Id(("session",), whole_names=True)
CONVERSATION = _Conversation(("conversation",))
ENTITY = _Entity(("entity",), open_ended=True)
DATUM = Id(("datum",), whole_names=True, open_ended=True)
DATUM_OR_MEMORY = Id(("datum", "memory"), whole_names=True, open_ended=True)
STYLE_PATTERN = Id(("style pattern",), whole_names=True, open_ended=True)

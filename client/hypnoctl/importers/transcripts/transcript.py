"""A conversation as every reader gives it, and which of its turns are worth keeping."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from hypnoctl.agents import words
from hypnoctl.importers import times
from hypnoctl.importers.target import Item
from hypnod._contract.frame import without_blocks
from hypnod._contract.wire import EPOCH

USER, ASSISTANT = "user", "assistant"


class Entry(NamedTuple):
    """Something that stands in the user's or the assistant's turn, whoever put it there."""

    role: str
    text: str
    at: datetime | None
    # The assistant went on to call a tool, so this was not its answer.
    is_mid_turn: bool = False


@dataclass
class Transcript:
    """One session of an agent, or one chat."""

    session: str
    # Where the agent worked, if that is known.
    folder: str = ""
    # For a subagent, the session that started it.
    parent: str = ""
    branch: str = ""
    model: str = ""
    title: str = ""
    entries: list[Entry] = field(default_factory=list)

    def add(self, role: str, text: str, time: Any) -> None:
        if text.strip():
            self.entries.append(Entry(role, text, _moment(time)))

    def note_tool_call(self) -> None:
        for index in reversed(range(len(self.entries))):
            if self.entries[index].role == USER or self.entries[index].is_mid_turn:
                break
            self.entries[index] = self.entries[index]._replace(is_mid_turn=True)

    def note_new_turn(self) -> None:
        """Keep an answer from passing for narration when a notice sets the agent going again."""
        self.entries.append(Entry(USER, "", None))

    def turns(self, undated: datetime) -> Iterator[dict[str, Any]]:
        """Yield the person's words and the agent's conclusions, as the daemon takes them."""
        at = next((entry.at for entry in self.entries if entry.at), undated)
        moments: Counter[str] = Counter()
        said: Counter[tuple[str, str]] = Counter()
        for entry in self.entries:
            at = entry.at or at
            moments[moment := f"{entry.role} {at.isoformat()}"] += 1
            if text := self._worth_keeping(entry):
                yield {
                    "id": f"{moment} {moments[moment]}",
                    "role": entry.role,
                    "text": text,
                    "at": at,
                    "repeats": said[entry.role, text],
                }
                said[entry.role, text] += 1

    def _worth_keeping(self, entry: Entry) -> str:
        text = without_blocks(entry.text)[0].strip()
        if entry.role == USER:
            return "" if self.parent else words.typed_in(text)  # A subagent's user is an agent.
        return text if not entry.is_mid_turn or words.is_conclusion(text) else ""


class Reading(NamedTuple):
    """A file that is being read."""

    path: Path
    encoding: str | None
    # Is told of a part that cannot be read.
    report: Callable[[Item], None]
    # Is told the share of the file that is done.
    progress: Callable[[float], None]

    def bad(self, table: str, place: str, reason: str) -> None:
        self.report(Item(table, place, [], reason, is_bad=True))


def _moment(time: Any) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if time and 1970 < (at := EPOCH + timedelta(0, 0, times.microseconds(time))).year < 9999:
            return at
    return None

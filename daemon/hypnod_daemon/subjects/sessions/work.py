"""What was done in a session or on a branch: decisions, errors, files, tasks and tools."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from hypnod._contract import limits
from hypnod._contract.errors import ResourceExhausted
from hypnod._contract.json_text import to_json
from hypnod.v1 import sessions_pb2 as pb
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.lessons import Failure

Owner = Literal["session", "branch"]

DECISIONS, ERRORS, COMPLETED, TOOLS, SKILLS, AGENTS = (
    "decisions",
    "errors",
    "completed",
    "tools",
    "skills",
    "agents",
)
_PLAIN = ("files", COMPLETED, TOOLS, SKILLS, AGENTS)
KINDS = (DECISIONS, ERRORS, *_PLAIN)
_COLUMNS = ("sort", "text", "detail", "digest")

# All of it is read for each addition, and has to fit in one reply.
_MOST_ENTRIES, _MOST_CHARACTERS = 10_000, 2 * limits.MIB


class Entry(NamedTuple):
    """One thing that was done: a decision, an error, a file, a task or a tool."""

    kind: str
    text: str
    detail: str = ""
    digest: bytes | None = None


class Checked(NamedTuple):
    """A caller's report of work, as entries and the errors that were resolved."""

    entries: list[Entry]
    # Each error, with its fix.
    errors: list[tuple[Failure, str]]


def checked(given: pb.Work) -> Checked:
    errors = [(Failure.of(each.error), each.fix.strip()) for each in given.errors]
    entries = [
        *(Entry(DECISIONS, each.text.strip(), each.reasoning.strip()) for each in given.decisions),
        *(Entry(ERRORS, failure.error, fix, failure.digest) for failure, fix in errors),
        *(Entry(kind, text.strip()) for kind in _PLAIN for text in getattr(given, kind)),
    ]
    return Checked([entry for entry in entries if entry.text], errors)


def checked_tasks(given: pb.Tasks) -> str:
    tasks = to_json([task.strip() for task in given.tasks if task.strip()])
    limits.require_within("pending", len(tasks.encode()), limits.JSON_BYTES)
    return tasks


def of(view: View, owner: Owner, seq: int) -> list[Entry]:
    sql = f"SELECT {', '.join(_COLUMNS)} FROM work WHERE {owner} = :seq ORDER BY seq"
    return list(map(Entry._make, view.scan(sql, seq=seq)))


def texts(entries: Iterable[Entry], kind: str) -> list[str]:
    return [entry.text for entry in entries if entry.kind == kind]


def append(tx: Transaction, owner: Owner, seq: int, entries: Sequence[Entry]) -> None:
    """Add to a session's or a branch's work the entries that it does not have yet."""
    known = set(of(tx, owner, seq)) if entries else set()
    new = [entry for entry in dict.fromkeys(entries) if entry not in known]
    size = sum(len(entry.text) + len(entry.detail) for entry in (*known, *new))
    if len(known) + len(new) > _MOST_ENTRIES or size > _MOST_CHARACTERS:
        raise ResourceExhausted(
            f"A {owner} holds at most {_MOST_ENTRIES:,} entries and 2 MiB of work. Start another.",
            "LIMIT_EXCEEDED",
        )
    for entry in new:
        tx.insert("work", **{owner: seq}, **dict(zip(_COLUMNS, entry, strict=True)))


def message(entries: Sequence[Entry]) -> pb.Work:
    work = pb.Work()
    for kind, text, detail, _ in entries:
        if kind == DECISIONS:
            work.decisions.add(text=text, reasoning=detail)
        elif kind == ERRORS:
            work.errors.add(error=text, fix=detail)
        else:
            getattr(work, kind).append(text)
    return work

"""Reads notes by section, and applies a diff to them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hypnod._contract.json_text import to_json
from hypnod_daemon.engine.clock import FOREVER
from hypnod_daemon.engine.store.transaction import Transaction, View, only
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.drafts import Draft
from hypnod_daemon.subjects.memory.lifecycle import Lifecycle
from hypnod_daemon.subjects.memory.rows import MemoryRow
from hypnod_daemon.subjects.memory.sameness import plain_form
from hypnod_daemon.subjects.memory.writing import Writing

USUAL_SECTIONS = (
    "Key Topics",
    "Important Facts",
    "People & Entities",
    "Ongoing Threads",
    "File Knowledge",
)
START = ("", FOREVER)


def section_named(name: str) -> str:
    """A section's name, with one spelling for the usual ones, as models vary their case."""
    name = " ".join(name.split())
    return next((usual for usual in USUAL_SECTIONS if usual.lower() == name.lower()), name)


def notes(view: View, section: str = "", after: tuple[str, int] = START) -> Iterator[MemoryRow]:
    """The notes by section, newest first, from after a section and document."""
    return rows.versions(
        view,
        "v.namespace = :namespace AND v.section != '' AND v.section >= max(:section, :last) "
        "AND :section IN ('', v.section) AND (v.section > :last OR v.document < :document) "
        f"AND v.until IS NULL AND {rows.VISIBLE} ORDER BY v.section, v.document DESC",
        section=section,
        last=after[0],
        document=after[1],
    )


def any_is_a_note(view: View, ids: Sequence[str]) -> bool:
    condition = "m.id IN (SELECT value FROM json_each(:ids)) AND v.section != '' LIMIT 1"
    return only(rows.current(view, condition, ids=to_json(ids))) is not None


@dataclass(frozen=True)
class Diff:
    """The notes to add and remove in one call."""

    additions: list[Draft]
    # Each a section, or '' for any, and a whole text or an id.
    removals: list[tuple[str, str]]
    replace_section: str


def apply(
    tx: Transaction, diff: Diff, writing: Writing, lifecycle: Lifecycle
) -> tuple[list[MemoryRow], list[str], list[int]]:
    """Return the notes added, the ids removed, and the positions of removals that found nothing."""
    present = list(notes(tx)) if diff.removals or diff.replace_section else []
    called: dict[str, list[MemoryRow]] = {}
    for row in present:
        for name in (row.id, plain_form(row.text)):
            called.setdefault(name, []).append(row)

    doomed = {row.id: row for row in present if row.section == diff.replace_section}
    unmatched = []
    for position, (section, name) in enumerate(diff.removals):
        found = [row for row in called.get(plain_form(name), ()) if section in ("", row.section)]
        doomed |= {row.id: row for row in found}
        if not found:
            unmatched.append(position)

    added = [writing.remember(tx, draft) for draft in diff.additions]
    for row in added:
        doomed.pop(row.id, None)
    return added, [lifecycle.forget(tx, row).id for row in doomed.values()], unmatched

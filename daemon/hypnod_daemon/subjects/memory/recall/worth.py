"""Leaves out of a context what would only take room, or mislead."""

from __future__ import annotations

import re

from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.search.terms import terms_of
from hypnod_daemon.subjects.memory import cues
from hypnod_daemon.subjects.memory.analysis import is_figure
from hypnod_daemon.subjects.memory.recall.found import Found
from hypnod_daemon.subjects.memory.recall.intent import only_steers
from hypnod_daemon.subjects.memory.recall.query import Query
from hypnod_daemon.subjects.memory.recall.reasons import Reason
from hypnod_daemon.subjects.memory.recall.restatements import LIGHT_WORDS
from hypnod_daemon.subjects.memory.recall.selection import Entry

# Numbers, and names that do not open a sentence.
_VALUES = re.compile(r"\d(?:[\d:.,/-]*\d)?|(?<=[a-z,] )[A-Z][\w-]+")
_OWNS = re.compile(r"(?i)\b(?:my|our) (\w+)")
_NAMES = re.compile(r"(?<=[a-z,] )[A-Z][\w-]+|\b[A-Z]\w+(?=['’]s)")
# An assistant that reports an outcome or gives advice adds to what it repeats.
_NEWS = re.compile(
    r"(?i)\b(?:fail\w*|errors?|broke\w*|crashed|passed|succeeded|fixed|finished|rolled back|cannot"
    r"|could not|recommend|suggest|go with|choose)\b|(?:^|[.!] )(?:use|pick|avoid|try)\b"
)
_HAS_FORGOTTEN = re.compile(r"(?i)\b(?:lost|forg[eo]t\w*|again|remember|remind)\b")
_READ_CHARACTERS = 600
# A correction stands in for a statement if it repeats this share of its words.
_RESTATED = 0.6
# Only the best hits say whether a query is on topic. Among many, one is close by chance.
_WITNESSES = 10
# Under this closeness, a memory without a keyword of the query has nothing to do with it.
_UNRELATED, _UNRELATED_NOTE = 0.0, 0.12


def worth_showing(entries: list[Entry], query: Query) -> tuple[list[Entry], dict[Entry, Reason]]:
    """Of entries that are in order: those to show, and why each of the others is left out."""
    if query.wants.nothing or not any(entry.hit.on_topic for entry in entries[:_WITNESSES]):
        return [], dict.fromkeys(entries, Reason.OFF_TOPIC)
    stated = [entry.hit for entry in entries if _is_stated(entry.hit) and not entry.hit.weak]
    values = {value for hit in stated for value in _values(hit)}

    def fault_of(entry: Entry) -> Reason | None:
        hit = entry.hit
        if hit.cues & cues.BY_ASSISTANT:
            is_answered = bool(stated) and (query.wants.personal or bool(hit.cues & cues.ONLY_ASKS))
            if not query.wants.the_assistants_words and _is_filler(hit, values, is_answered):
                return Reason.FILLER
        elif _is_an_asking(hit, query):
            return Reason.ONLY_ASKS
        elif not entry.prompt and _only_steers(hit):
            return Reason.ONLY_STEERS
        return Reason.UNRELATED if _is_unrelated(entry, query) else None

    shown: list[Entry] = []
    left_out: dict[Entry, Reason] = {}
    for entry in entries:
        entry.changes = [each for each in entry.changes if not _is_an_asking(each.hit, query)]
        if fault := fault_of(entry):
            left_out[entry] = fault
        elif not query.wants.the_past and (correction := _correction_of(entry)):
            left_out[entry] = Reason.CORRECTED
            shown.append(Entry(correction.hit, entry.score, changes=correction.changes))
        else:
            shown.append(entry)
    return shown, left_out


def _is_stated(hit: Found) -> bool:
    return not hit.cues & (cues.BY_ASSISTANT | cues.ONLY_ASKS)


def _values(hit: Found) -> set[str]:
    return set(_VALUES.findall(hit.row.text[:_READ_CHARACTERS]))


def _is_filler(hit: Found, values: set[str], is_answered: bool) -> bool:
    """Whether an assistant's message is beside the point, or only repeats what a person said."""
    if hit.weak or len(hit.row.text) > _READ_CHARACTERS:
        return hit.weak
    own = _values(hit)
    return own <= values and not _NEWS.search(hit.row.text) if own else is_answered


def _is_an_asking(hit: Found, query: Query) -> bool:
    """Whether a message asks what the query asks, and tells nothing on the way."""
    if hit.row.kind != Kind.MESSAGE or query.wants.own_questions:
        return False
    if not hit.cues & cues.ONLY_ASKS:
        rest, forgot = _HAS_FORGOTTEN.subn("", hit.row.text[:_READ_CHARACTERS])
        return bool(forgot) and set() < _words(rest) <= {term.hash for term in query.terms}
    asked = query.text.casefold()
    told = (*_values(hit), *_OWNS.findall(hit.row.text))
    return all(each.casefold() in asked for each in told)


def _only_steers(hit: Found) -> bool:
    text = hit.row.text
    return hit.row.kind == Kind.MESSAGE and len(text) < 80 and only_steers(cues.words_of(text))


def _is_unrelated(entry: Entry, query: Query) -> bool:
    hit = entry.hit
    if hit.on_topic or hit.terms or entry.prompt or hit.similarity is None or not query.space:
        return False
    least = _UNRELATED if hit.row.kind == Kind.MESSAGE else _UNRELATED_NOTE
    return not hit.is_understood or query.space.closeness(hit.similarity) < least


def _correction_of(entry: Entry) -> Entry | None:
    """A later statement in which its speaker says that this one was wrong, and restates it."""
    row = entry.hit.row
    for change in reversed(entry.changes):
        is_correction = change.hit.cues & (cues.CORRECTS | cues.RETRACTS) == cues.CORRECTS
        if is_correction and change.hit.row.author == row.author and _values(change.hit):
            text, held = row.text[:_READ_CHARACTERS], _words(change.hit.row.text[:_READ_CHARACTERS])
            said = _words(_VALUES.sub("", text)) - LIGHT_WORDS
            names = [name for name in _NAMES.findall(text) if not is_figure(name.lower())]
            needed = {term.hash for term in entry.hit.terms} - LIGHT_WORDS | _words(" ".join(names))
            if needed and needed <= held and len(said & held) >= _RESTATED * len(said):
                return change
    return None


def _words(text: str) -> set[int]:
    return {term.hash for term in terms_of(text)}

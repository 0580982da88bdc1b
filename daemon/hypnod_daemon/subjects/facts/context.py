"""What facts add to recall and to a context: leads, marks on what is outdated, and what is new."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from hypnod_daemon.engine.search.terms import terms_of
from hypnod_daemon.engine.store import tallies
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.facts import keys, rows
from hypnod_daemon.subjects.facts.claims import Words, claim_of, words_in
from hypnod_daemon.subjects.facts.replacement import Said, gives_another_figure, judge
from hypnod_daemon.subjects.facts.rows import FACTS, FactRow
from hypnod_daemon.subjects.facts.topics import Topic
from hypnod_daemon.subjects.memory import Entry, Found, Lead, Point, Query, memories

# A quote shows a statement if it has this share of its words.
_SHOWN = 0.6
# A reworded fact leads to its sources if it has this share of the query's words.
_ASKED_FOR = 0.5
_QUERY_WORDS, _MOST_LEADS = 24, 5
_LONGEST_HISTORY = 50
# A hit that is this much behind another, in standard deviations, answers about as well.
_AS_GOOD = 1.0
# Stands in for the closeness of two lines, of which all that is known is that one query found both.
_BOTH_FOUND = 0.15
_LEADERS, _SAID_IN_PASSING = 4, 300
_SEVERAL = re.compile(r"(?i)\b(?:are|all|each|every|list|total|times|days|dates|average)\b")


class _OldValue(NamedTuple):
    """A value that was replaced, by which other mentions of it are known."""

    words: Words
    fact: FactRow
    until: int


def leads(view: View, query: Query) -> Iterator[Lead]:
    """The sources of the facts that match a query in words which those sources may not have."""
    words = words_in(query.text)
    if tallies.count(view, "facts") and len(words) <= _QUERY_WORDS:
        for seq, shared in keys.reworded_with(view, words).most_common(_MOST_LEADS):
            fact = rows.at(view, seq)
            if fact and fact.counts and shared >= _ASKED_FOR * len(words):
                found = (memories.by_id(view, each.memory) for each in _telling(view, fact)[-3:])
                documents = [row.document for row in found if row]
                yield Lead([], shared / len(words), documents=documents)


def annotate(view: View, query: Query, entries: list[Entry]) -> None:
    """Mark what has been replaced, put the latest word with it, and show corrections."""
    if not tallies.count(view, "facts"):
        return
    everything = [each for entry in entries for each in (entry, *entry.later())]
    by_memory = _facts_by_memory(view, {each.hit.row.id for each in everything})
    known = {fact.id: fact for facts in by_memory.values() for fact, _ in facts}
    for fact in list(known.values()):
        known |= {each.id: each for each in rows.predecessors(view, fact.id) if each.counts}
    old_values = [
        _OldValue(frozenset(fact.outdated.split()), fact, FACTS.require(view, fact.replaced_by).at)
        for fact in known.values()
        if fact.replaced_by and fact.outdated
    ]
    by_id = {each.hit.row.id: each for each in everything}
    answers = [
        (entry, fact)
        for entry in entries[:_LEADERS]
        for fact, _ in by_memory.get(entry.hit.row.id, [])
        if not (fact.replaced_by or entry.hit.weak or fact.topic == Topic.EVENT)
    ]
    stand_ins: dict[Entry, Entry] = {}
    for entry in dict.fromkeys(everything):
        hit, own = entry.hit, by_memory.get(entry.hit.row.id, [])
        outdated = [(fact, words_in(said)) for fact, said in own if _is_overtaken(fact, own)]
        if outdated:
            hit.standing = [_point(f, words_in(said)) for f, said in own if not f.replaced_by]
        if not own:
            outdated += [(each.fact, each.words) for each in _mentioned(hit, old_values)]
        if not outdated:
            outdated += _outdated_by(answers, entry, [fact for fact, _ in own], query)
        if outdated:
            hit.outdated = [_point(fact, words) for fact, words in outdated]
        for fact, _ in outdated:
            latest = _latest_word(view, query, fact, by_id)
            is_needed = latest is not entry and not hit.weak
            if latest and is_needed and latest not in entry.changes:
                entry.changes.append(latest)
            if latest and own and len(outdated) == len(own) and fact.replaced_by:
                stand_ins[entry] = latest
        hit.remark = " ".join(_remark(fact, hit) for fact, _ in own if fact.is_reworded).strip()
    if query.wants.the_past:
        return
    if query.wants.a_suggestion:
        # Elsewhere an old value explains the new one. A former taste would only mislead.
        for rank, entry in enumerate(entries):
            if latest := stand_ins.get(entry):
                entries[rank] = Entry(latest.hit, entry.score, prompt=latest.prompt)
    # What is both outdated and beside the point would only take the room that its mark needs.
    entries[:] = [each for each in entries if not (each in stand_ins and _is_a_long_shot(each))]


def lift_successors(view: View, query: Query, hits: list[Found]) -> None:
    """Where a hit says little but what has been replaced, put the latest word just above it."""
    if query.wants.the_past or query.periods or query.as_of is not None:
        return
    strong = [hit for hit in hits if not hit.weak and len(hit.row.text) <= _SAID_IN_PASSING]
    if not (strong and tallies.count(view, "facts")):
        return
    by_memory = _facts_by_memory(view, {hit.row.id for hit in strong})
    known = {hit.row.id: Entry(hit, hit.score) for hit in hits}
    for hit in strong:
        own = by_memory.get(hit.row.id, [])
        if not all(_is_overtaken(fact, own) for fact, _ in own):
            continue
        for fact, said in own:
            latest = _latest_word(view, query, fact, known)
            if latest and _asks_what_holds(query, hit, words_in(said), fact, latest.hit):
                latest.hit.lift_over(hit)
                if latest.hit not in hits:
                    hits.append(latest.hit)


def _asks_what_holds(query: Query, old: Found, said: Words, fact: FactRow, new: Found) -> bool:
    """Whether a query found a memory for its replaced statement, and not by the old value."""
    asked, words = words_in(query.text), words_in(old.row.text)
    names_the_old = asked.intersection(fact.outdated.split()) - words_in(new.row.text)
    return len(said & words) >= _SHOWN * len(words) and asked & words <= said and not names_the_old


def _is_a_long_shot(entry: Entry) -> bool:
    return entry.hit.weak and not (entry.hit.on_topic or entry.hit.terms or entry.changes)


def _is_overtaken(fact: FactRow, beside: list[tuple[FactRow, str]]) -> bool:
    """Whether it was replaced, and not by something that the same memory goes on to say."""
    return fact.replaced_by not in ("", *(each.id for each, _ in beside))


def _outdated_by(
    answers: list[tuple[Entry, FactRow]], entry: Entry, own: list[FactRow], query: Query
) -> Iterator[tuple[FactRow, Words]]:
    """The facts among the best hits that overrule a line, each with the words that it overrules.

    Sleep cannot see these: the line was said in passing, or only the query shows that two figures
    are for the same thing.
    """
    row = entry.hit.row
    if row.cherished or any(each.topic == Topic.EVENT or each.is_reworded for each in own):
        return
    for answer, fact in answers:
        if row.said_at >= fact.at or len(row.text) > _SAID_IN_PASSING or fact.by_assistant:
            continue
        claim = claim_of(fact.text)
        if not (claim.endings or claim.attributes or claim.figures):
            continue
        speaker = fact.speaker if row.author == answer.hit.row.author else row.author
        earlier = Said(speaker, Topic.DETAIL, own[0].text if len(own) == 1 else row.text)
        verdict = None if own else judge(earlier, fact.said, _BOTH_FOUND)
        if verdict and verdict.is_sure and verdict.outdated:
            yield fact, verdict.outdated
        elif (
            answer.score >= entry.score - _AS_GOOD
            and not (entry.hit.weak or _SEVERAL.search(query.text))
            and {*entry.hit.terms} & {*answer.hit.terms}
            and gives_another_figure(earlier, fact.said)
        ):
            yield fact, words_in(" ".join(each.value for each in claim_of(earlier.text).figures))


def _facts_by_memory(view: View, ids: set[str]) -> dict[str, list[tuple[FactRow, str]]]:
    """For each memory, its facts with its own words for them. A repeat counts as its latest."""
    sources = [each for each in rows.citing(view, ids) if each.is_valid and not each.is_prompt]
    facts = {each.seq: each for each in rows.among(view, {each.fact for each in sources})}
    latest = {(each.memory, each.signature): each for each in sorted(sources, key=lambda s: s.at)}
    found: dict[str, list[tuple[FactRow, str]]] = {}
    for source in latest.values():
        if facts[source.fact].counts:
            found.setdefault(source.memory, []).append((facts[source.fact], source.text))
    return found


def _mentioned(hit: Found, old_values: list[_OldValue]) -> list[_OldValue]:
    """The old values that a memory repeats, as an assistant does, from before they changed."""
    earlier = [each for each in old_values if hit.row.said_at < each.until]
    words = words_in(hit.row.text[:2000]) if earlier else frozenset()
    return [each for each in earlier if each.words <= words and _names_it(each, words)]


def _names_it(value: _OldValue, words: Words) -> bool:
    """A bare number could be anything's, so it needs another word of the fact beside it."""
    is_a_name = any(word.isalpha() and not word.endswith("day") for word in value.words)
    return is_a_name or bool(words & (words_in(value.fact.text) - value.words))


def _point(fact: FactRow, words: Words) -> Point:
    return Point(fact.text, lambda quote: len(words & words_in(quote)) >= _SHOWN * len(words))


def _latest_word(view: View, query: Query, fact: FactRow, known: dict[str, Entry]) -> Entry | None:
    """The entry for the memory that says what stands in a replaced fact's place."""
    for _ in range(_LONGEST_HISTORY):
        if fact.replaced_by:
            fact = FACTS.require(view, fact.replaced_by)
    ids = [each.memory for each in _telling(view, fact)]
    if shown := next((known[id] for id in reversed(ids) if id in known), None):
        return shown
    row = memories.by_id(view, ids[-1]) if ids else None
    if row is None or not query.filter.passes(row):
        return None
    hit = Found(row, terms=terms_of(fact.text))  # So that its sentence is the one quoted.
    hit.remark = _remark(fact, hit) if fact.is_reworded else ""
    return known.setdefault(row.id, Entry(hit, 0))


def _remark(fact: FactRow, hit: Found) -> str:
    if fact.corrected:
        return f"[corrected to: {fact.text}]"
    says_more = words_in(fact.text) - words_in(memories.with_author(hit.row.author, hit.row.text))
    return f"[that is: {fact.text}]" if says_more else ""


def _telling(view: View, fact: FactRow) -> list[rows.SourceRow]:
    return rows.telling(rows.sources_of(view, fact.seq))

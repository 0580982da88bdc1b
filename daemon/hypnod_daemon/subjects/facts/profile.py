"""Chooses the standing facts that matter most, and writes them for a prompt or as Markdown."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator

from hypnod.v1 import facts_pb2 as pb
from hypnod_daemon.engine import markdown
from hypnod_daemon.engine.clock import DAY
from hypnod_daemon.engine.store.transaction import View
from hypnod_daemon.subjects.facts import rows
from hypnod_daemon.subjects.facts.claims import SPEAKER, Words, claim_of, name_in, words_in
from hypnod_daemon.subjects.facts.replacement import gives_another_figure
from hypnod_daemon.subjects.facts.rows import FACTS, FactRow
from hypnod_daemon.subjects.facts.topics import Topic
from hypnod_daemon.subjects.facts.when import last_date_in
from hypnod_daemon.subjects.memory import estimate_tokens, framed, local_date, one_line

FILE = "profile.md"
DEFAULT_BUDGET = 300
_FILE_BUDGET = 3000

# In the order in which they are shown, each with its heading and what a fact is worth for it.
_GROUPS = {
    Topic.IDENTITY: ("About", 2.0),
    Topic.PEOPLE: ("People", 1.4),
    Topic.RULE: ("Rules and decisions", 2.4),
    Topic.TASTE: ("Tastes", 1.3),
    Topic.DETAIL: ("Details", 1.0),
    Topic.PLAN: ("Plans", 0.9),
}
_READ_FOR_A_GROUP = 300
# A plan without a date is taken to be over after this long.
_PLAN_LASTS = 30 * DAY
# Each fact of a group that is chosen lowers the next one's worth by this much.
_CROWDING = 0.15
# A fact that has this share of its words in one that is chosen adds nothing.
_REPEATED = 0.7
# A fact that is worth less is left out, even if there is room.
_LEAST_WORTH = 0.5
_DECIDED = re.compile(r"(?i)\b(?:decided|chosen?) to\b")


def for_a_prompt(view: View, budget: int, speaker: str = "") -> pb.GetProfileResponse:
    """The profile within a budget of tokens, framed as data."""
    chosen, omitted = _choose(view, budget, speaker)
    text = framed("".join(_lines(chosen, "{}:\n", one_line)))
    return pb.GetProfileResponse(
        text=text, tokens=estimate_tokens(text), ids=[each.id for each in chosen], omitted=omitted
    )


def standing(view: View, budget: int, beside: set[str]) -> list[FactRow]:
    """The profile's facts, less those from the memories whose ids are `beside` it already."""
    known = {each.fact for each in rows.citing(view, beside)}
    return _choose(view, budget, "", known)[0]


def as_markdown(view: View) -> str:
    """The text of profile.md, or '' if there are no facts."""
    chosen, _ = _choose(view, _FILE_BUDGET, "")
    lines = _lines(chosen, "\n## {}\n\n", lambda text: markdown.inline(text, 2500))
    return "# Profile\n" + "".join(lines) if chosen else ""


def _choose(
    view: View, budget: int, speaker: str, known: Container[int] = ()
) -> tuple[list[FactRow], int]:
    """The facts that fit, in the order in which they are shown, and how many did not."""
    ranked = [each for each in _ranked(view, speaker) if each.seq not in known]
    named = len({each.speaker for each in ranked}) > 1
    room, omitted = budget - estimate_tokens(framed("\n")), 0
    chosen: list[FactRow] = []
    # The words of those, by their speaker and figures.
    said: defaultdict[object, list[Words]] = defaultdict(list)
    for fact in ranked:
        cost = estimate_tokens(f"- {one_line(_text(fact, named=named))}\n")
        if all(each.topic != fact.topic for each in chosen):
            cost += estimate_tokens(f"{_GROUPS[Topic(fact.topic)][0]}:\n")
        if cost > room:
            omitted += 1
            continue
        words, alike = words_in(fact.text), said[fact.speaker, claim_of(fact.text).figures]
        if not any(0 < _REPEATED * len(words) <= len(words & each) for each in alike):
            chosen.append(fact)
            alike.append(words)
            room -= cost
    order = list(_GROUPS)
    chosen.sort(key=lambda fact: (order.index(Topic(fact.topic)), fact.speaker, fact.at))
    return chosen, omitted


def _ranked(view: View, speaker: str) -> list[FactRow]:
    worth: dict[FactRow, float] = {}
    for topic, (_, base) in _GROUPS.items():
        found = FACTS.select(
            view,
            f"topic = :topic AND {rows.STANDS} AND :speaker IN ('', speaker) "
            "ORDER BY said_at DESC LIMIT :limit",
            topic=topic,
            speaker=speaker,
            limit=_READ_FOR_A_GROUP,
        )
        current = _without_older_figures([each for each in found if not _is_over(each, view.now)])
        scores = {each: base + _merit(each, place) for place, each in enumerate(current)}
        taken: Counter[str] = Counter()
        worthy = (each for each in scores if scores[each] >= _LEAST_WORTH or each.is_reworded)
        for fact in sorted(worthy, key=lambda each: -scores[each]):
            worth[fact] = scores[fact] - _CROWDING * taken[fact.speaker]
            taken[fact.speaker] += 1
    return sorted(worth, key=lambda each: -worth[each])


def _without_older_figures(latest_first: list[FactRow]) -> list[FactRow]:
    """Two figures that may be for the same thing would confuse. Leaving one out misleads less."""
    kept: list[FactRow] = []
    by_word: dict[str, FactRow] = {}
    for fact in latest_first:
        claim = claim_of(fact.text)
        words = claim.held if claim.figures and fact.topic == Topic.DETAIL else ()
        later = (
            by_word[word]
            for word in words
            if word in by_word and word == claim_of(by_word[word].text).head
        )
        if fact.is_reworded or not any(
            gives_another_figure(fact.said, each.said) for each in later
        ):
            kept.append(fact)
            by_word = dict.fromkeys(words, fact) | by_word
    return kept


def _merit(fact: FactRow, newer: int) -> float:
    """What speaks for a fact within its group, in which `newer` others were said after it."""
    claim = claim_of(fact.text)
    merits = {
        "a person vouched for it": 1.5 * (fact.corrected or fact.origin == rows.ADDED),
        "it is said often": 0.3 * math.log2(fact.mentions),
        "it gives a value": 0.8 * bool(claim.attributes or claim.tastes),
        "it names something": 0.5 * bool(name_in(fact.text[1:])),
        "it was a passing decision": -1.2 * bool(_DECIDED.search(fact.text)),
        "it is an exclamation": -0.4 * fact.text.endswith("!"),
        "it says next to nothing": -1.5 * (not claim.held),
        "it is about its speaker": 0.2 * (claim.subject == SPEAKER),
        "it is recent": 0.3 / (1 + newer / 10),
        "it is long": -len(fact.text) / 150,
        "it cannot be read alone": -1.2 * claim.leans_on_context,
    }
    return sum(merits.values())


def _is_over(fact: FactRow, now: int) -> bool:
    if fact.topic != Topic.PLAN:
        return False
    if due := last_date_in(fact.text):
        return due < local_date(now, None).isoformat()[: len(due)]
    return fact.said_at < now - _PLAN_LASTS


def _text(fact: FactRow, *, named: bool) -> str:
    text = f"{fact.speaker or 'user'}: {fact.text}" if named else fact.text
    is_undated_plan = fact.topic == Topic.PLAN and not last_date_in(fact.text)
    return f"{text} (said {local_date(fact.said_at, None)})" if is_undated_plan else text


def _lines(facts: list[FactRow], heading: str, escape: Callable[[str], str]) -> Iterator[str]:
    named, topic = len({each.speaker for each in facts}) > 1, ""
    for fact in facts:
        if fact.topic != topic:
            yield heading.format(_GROUPS[Topic(topic := fact.topic)][0])
        yield f"- {escape(_text(fact, named=named))}\n"

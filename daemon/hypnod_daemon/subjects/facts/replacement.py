"""Judges whether a later fact repeats an earlier one, replaces it, or stands beside it.

A cosine alone cannot: a contradiction is as close as a repeat. So it only guards the rules, which
go by what the two claim.
"""

from __future__ import annotations

from typing import NamedTuple

from hypnod_daemon.subjects.facts.claims import (
    ANYONE,
    SPEAKER,
    Claim,
    Words,
    claim_of,
    gist_of,
    words_in,
)
from hypnod_daemon.subjects.facts.topics import Topic

_A_REPEAT = 0.9
# How close two facts must be: for the same attribute to be meant; for a figure to be the same
# figure, if a change is announced; and for a person to be asked.
_SAME_ATTRIBUTE, _SAME_FIGURE, _WORTH_ASKING = 0.2, 0.4, 0.6
_MOST_OF_IT = 0.65


class Said(NamedTuple):
    """A fact, as far as judging it goes."""

    speaker: str
    topic: str
    text: str


class Verdict(NamedTuple):
    """That a fact is replaced."""

    # Free of users' text.
    reason: str
    # The words of the old value, by which other mentions of it are known.
    outdated: Words = frozenset()
    # Otherwise it is only proposed.
    is_sure: bool = True
    # It may hold for one earlier fact only: the closest.
    is_exclusive: bool = False


def repeats(one: Said, other: Said, closeness: float | None) -> bool:
    """Whether two facts say the same in slightly different words."""
    a, b = claim_of(one.text), claim_of(other.text)
    is_the_same = (a.held, a.figures, a.endings, a.tastes, a.attributes, a.is_negative) == (
        b.held, b.figures, b.endings, b.tastes, b.attributes, b.is_negative,
    )  # fmt: skip
    is_about_the_same = one.speaker == other.speaker and a.subject == b.subject
    lasts = Topic.EVENT not in (one.topic, other.topic)
    return is_the_same and is_about_the_same and lasts and (closeness or 0) >= _A_REPEAT


def judge(earlier: Said, later: Said, closeness: float | None) -> Verdict | None:
    """Why the later replaces the earlier, or None if both may hold. No model gives no closeness."""
    old, new = claim_of(earlier.text), claim_of(later.text)
    is_personal = SPEAKER in (old.subject, new.subject) or old.subject.islower()
    if earlier.topic == Topic.EVENT or (is_personal and earlier.speaker != later.speaker):
        return None
    is_same_subject = old.subject == new.subject or {old.subject, new.subject} == {SPEAKER, ANYONE}
    if verdict := _ended(old, new, is_same_subject=is_same_subject):
        return verdict
    if not is_same_subject or _is_about_another_thing(old, new):
        return None
    if verdict := _turned(old, new):
        return verdict
    if new.adds:
        return None
    verdict = _new_value(old, new, closeness)
    return verdict or (None if later.topic == Topic.EVENT else _new_figure(old, new, closeness))


def _ended(old: Claim, new: Claim, *, is_same_subject: bool) -> Verdict | None:
    for ending in new.endings:
        named = ending.words & old.held
        is_only_a_number = not any(word.isalpha() for word in named) and all(
            word[-1].isdigit() for word in named
        )
        if (
            (is_same_subject or ending.is_departure)
            and len(named) >= _MOST_OF_IT * len(ending.words)
            and not (is_only_a_number and len(old.held & new.held) < 1)
        ):
            return Verdict("a later one says that it no longer holds", named)
    if is_same_subject and any(new.resumes & ending.words for ending in old.endings):
        return Verdict("a later one goes back on it")
    return None


def _is_about_another_thing(old: Claim, new: Claim) -> bool:
    """As the grocery budget is beside the lunch budget, or port 22 beside port 443."""
    labels = [{each.value for each in claim.figures if each.is_label} for claim in (old, new)]
    if all(labels) and labels[0] != labels[1] and not new.announces_change:
        return True
    if old.attributes.keys() & new.attributes.keys():
        return False
    shared = old.modifiers.keys() & new.modifiers.keys()
    return any(
        old.modifiers[word] not in new.held and new.modifiers[word] not in old.held
        for word in shared
    )


def _turned(old: Claim, new: Claim) -> Verdict | None:
    for what, likes in new.tastes.items():
        if any(
            gist_of(what) == gist_of(its) and likes != liked for its, liked in old.tastes.items()
        ):
            return Verdict("a later one has the opposite taste")
    if old.is_negative != new.is_negative and old.held == new.held and len(old.held) > 1:
        return Verdict("a later one says the opposite")
    return None


def _new_value(old: Claim, new: Claim, closeness: float | None) -> Verdict | None:
    for attribute in old.attributes.keys() & new.attributes.keys():
        was, now = (words_in(claim.attributes[attribute]) for claim in (old, new))
        # "We moved to Postgres" gives nobody a new home.
        is_doubtful = attribute == "home" and (closeness or 1) < _SAME_ATTRIBUTE
        is_narrowed = was <= now or now <= was
        if not (is_doubtful or is_narrowed or old.is_negative or new.is_negative):
            return Verdict("a later one gives a new value", was - now)
    return None


def _new_figure(old: Claim, new: Claim, closeness: float | None) -> Verdict | None:
    types = {each.type for each in old.figures} & {each.type for each in new.figures}
    was, now = ({each.value for each in c.figures if each.type in types} for c in (old, new))
    figures = words_in(" ".join(each.value for c in (old, new) for each in c.figures))
    ours, theirs = old.held - figures, new.held - figures
    if closeness is None:
        closeness = len(ours & theirs) / max(min(len(ours), len(theirs)), 2)
    if was and was.isdisjoint(now):
        outdated = words_in(" ".join(was))
        is_restated = len(ours & theirs) > 1 and (ours <= theirs or theirs <= ours)
        if is_restated or (new.announces_change and closeness >= _SAME_FIGURE):
            return Verdict("a later one gives a new figure", outdated, is_exclusive=True)
        if ours & theirs and closeness >= _WORTH_ASKING:
            return Verdict("it has another figure", outdated, is_sure=False, is_exclusive=True)
    elif new.announces_change and not (old.tastes or new.tastes) and closeness >= _WORTH_ASKING:
        return Verdict("it tells of a change", is_sure=False, is_exclusive=True)
    return None

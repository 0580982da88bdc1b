"""Judges whether a later fact repeats an earlier one, replaces it, or stands beside it.

A cosine alone cannot: a contradiction is as close as a repeat. So it only guards the rules, which
go by what the two claim.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from hypnod_daemon.subjects.facts.claims import (
    ANYONE,
    ROLES,
    SPEAKER,
    Claim,
    Words,
    claim_of,
    gist_of,
    name_in,
    words_in,
)
from hypnod_daemon.subjects.facts.topics import Topic

_A_REPEAT = 0.9
# How close two facts must be: for the same attribute to be meant; for a figure to be the same
# figure, if a change is announced; and for a person to be asked.
_SAME_ATTRIBUTE, _SAME_FIGURE, _WORTH_ASKING = 0.2, 0.4, 0.6
# The same, for one to be what the other is done "instead" of.
_SWAPPED = 0.3
# For something that is said to be over to be the same thing, if all of its words are there and if
# only half are; and for two habits to be rivals.
_NAMED, _HALF_NAMED, _SAME_HABIT = 0.12, 0.45, 0.45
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
    old, new = _as_seen_by(earlier.speaker, old), _as_seen_by(later.speaker, new)
    is_personal = SPEAKER in (old.subject, new.subject) or old.subject.islower()
    if earlier.topic == Topic.EVENT or (is_personal and earlier.speaker != later.speaker):
        return None
    if verdict := _new_choice(old, new):
        return verdict
    is_same_subject = _is_same_subject(old, new)
    if verdict := _ended(old, new, closeness, is_same_subject=is_same_subject):
        return verdict if verdict.is_sure or (closeness or 0) >= _WORTH_ASKING else None
    if roles := old.attributes.keys() & new.attributes.keys() & ROLES:
        # "My manager, Ines" is about Ines, and also says who the speaker's manager is.
        is_same_subject = earlier.speaker == later.speaker
        old = replace(old, attributes={role: old.attributes[role] for role in roles})
    if not is_same_subject or _is_about_another_thing(old, new):
        return None
    if verdict := _turned(old, new):
        return verdict
    if new.adds:
        return None
    verdict = _new_value(old, new, closeness)
    if verdict or later.topic == Topic.EVENT:
        return verdict
    was, now = (words_in(name_in(each.text[1:])) for each in (earlier, later))
    are_rivals = was and now and was.isdisjoint(new.held)
    if new.swaps and (closeness or 0) >= (_SWAPPED if are_rivals else _WORTH_ASKING):
        return Verdict("a later one is instead of it", was - new.held, is_exclusive=True)
    return _new_figure(old, new, closeness) or _new_habit(earlier, later, closeness)


def gives_another_figure(earlier: Said, later: Said) -> bool:
    """Whether the later has a figure of the same type, and nothing says that both hold."""
    old, new = claim_of(earlier.text), claim_of(later.text)
    was, now = _rival_figures(old, new)
    is_same_subject = earlier.speaker == later.speaker and _is_same_subject(old, new)
    may_coexist = new.adds or _is_about_another_thing(old, new) or not is_same_subject
    return bool(was) and was.isdisjoint(now) and not may_coexist


def _as_seen_by(speaker: str, claim: Claim) -> Claim:
    """An agent may write "Ann lives in Oslo" or "User lives in Oslo" for what Ann said."""
    is_the_speaker = claim.subject.lower() in (speaker.lower() or "user", "user")
    return replace(claim, subject=SPEAKER) if is_the_speaker else claim


def _is_same_subject(old: Claim, new: Claim) -> bool:
    return old.subject == new.subject or {old.subject, new.subject} == {SPEAKER, ANYONE}


def _rival_figures(old: Claim, new: Claim) -> tuple[set[str], set[str]]:
    """The values that each has for the types of figure that both have."""
    types = {each.type for each in old.figures} & {each.type for each in new.figures}
    was, now = ({each.value for each in c.figures if each.type in types} for c in (old, new))
    return was, now


def _ended(
    old: Claim, new: Claim, closeness: float | None, *, is_same_subject: bool
) -> Verdict | None:
    for ending in new.endings:
        named = ending.words & old.held
        share = len(named) / len(ending.words)
        is_meant = (share >= _MOST_OF_IT and (closeness is None or closeness >= _NAMED)) or (
            share >= 1 / 2 and (closeness or 0) >= _HALF_NAMED
        )
        is_only_a_number = all(word[-1].isdigit() for word in named)
        if (
            is_meant
            and (is_same_subject or ending.is_departure)
            and (share == 1 or not _is_narrowed_otherwise(old, new, named))
            and not (is_only_a_number and old.held.isdisjoint(new.held))
        ):
            # One item of a list does not take the others along.
            is_sure = not old.is_a_list
            return Verdict("a later one says that it no longer holds", named, is_sure)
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
    return _is_narrowed_otherwise(old, new, frozenset(old.modifiers))


def _is_narrowed_otherwise(old: Claim, new: Claim, words: Words) -> bool:
    """Whether each has its own word before one of these, as in "car" and "home maintenance"."""
    return any(
        old.modifiers[word] not in new.held
        and new.modifiers[word] not in (*old.held, old.modifiers[word])
        for word in words & old.modifiers.keys() & new.modifiers.keys()
    )


def _new_choice(old: Claim, new: Claim) -> Verdict | None:
    """As "use Postgres for the queue" after "let's go with Redis for the job queue"."""
    if not (old.choice and new.choice) or new.adds:
        return None
    (was, its), (now, ours) = ([words_in(part) for part in c.choice or ()] for c in (old, new))
    # "The queue" may be "the job queue", but a choice for "test data" leaves that for "data".
    is_same_purpose = ours and (ours == its or (ours < its and new.announces_change))
    if is_same_purpose and was and now and was.isdisjoint(now):
        return Verdict("a later one makes another choice", was)
    return None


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


def _new_habit(earlier: Said, later: Said, closeness: float | None) -> Verdict | None:
    """As "I take the train to work now" after "I cycle to work"."""
    old, new = claim_of(earlier.text), claim_of(later.text)
    both_prefer = all("prefer" in each.text for each in (earlier, later))
    is_alike = both_prefer or (bool(old.held & new.held) and not (old.tastes or new.tastes))
    is_other = old.held - new.held and new.held - old.held and earlier.topic == later.topic
    if new.contrasts and is_alike and is_other and (closeness or 0) >= _SAME_HABIT:
        return Verdict("a later one says how it is now", is_exclusive=True)
    return None


def _new_figure(old: Claim, new: Claim, closeness: float | None) -> Verdict | None:
    was, now = _rival_figures(old, new)
    figures = words_in(" ".join(each.value for c in (old, new) for each in c.figures))
    ours, theirs = old.held - figures, new.held - figures
    if closeness is None:
        closeness = len(ours & theirs) / max(min(len(ours), len(theirs)), 2)
    if was and was.isdisjoint(now):
        outdated = words_in(" ".join(was))
        is_restated = len(ours & theirs) > 1 and (ours <= theirs or theirs <= ours)
        # A unit such as "micrograms" says much of what the figure is for.
        has_a_unit = any(" " in each.type for each in old.figures if each.value in was)
        is_announced = new.announces_change and (
            has_a_unit or bool(ours & theirs) or not new.leans_on_context
        )
        is_restated |= old.head == new.head and closeness >= _WORTH_ASKING
        if is_restated or (
            is_announced and closeness >= (_SAME_ATTRIBUTE if has_a_unit else _SAME_FIGURE)
        ):
            return Verdict("a later one gives a new figure", outdated, is_exclusive=True)
        if ours & theirs and closeness >= _WORTH_ASKING:
            return Verdict("it has another figure", outdated, is_sure=False, is_exclusive=True)
    return None

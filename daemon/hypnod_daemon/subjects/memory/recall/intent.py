"""What sort of answer a query wants, as far as its English wording tells."""

from __future__ import annotations

import re
from dataclasses import dataclass

from hypnod_daemon.subjects.memory.cues import FIRST_PERSON, phrases, phrases_in, words_of

# All that "ok, looks good, go ahead" or "try that again please" is made of.
_STEERING = phrases("""
    ok okay k kk yes yeah yep yup y no nope n sure fine right alright good great nice cool perfect
    excellent awesome brilliant lovely lgtm thanks thank thx ty cheers please pls sorry hi hello hey
    bye hmm oh ah wow continue proceed resume go going ahead on carry keep try retry redo again
    once more do done did stop wait next finish look looks sounds seems works worked
    got agreed approved correct exactly understood well very much so just now then still all
    a the it it's its that that's thats this is was and but with for to me you let's lets can could
    what what's same
""")
# These have a meaning of their own unless a word of steering stands beside them.
_TOPICS_ALONE = phrases("correct approved resume finish what what's")
# Elsewhere their nouns name a topic, as in "retry job".
_SAYINGS = re.compile(
    r"\b(?:(?:good|great|nice|excellent) (?:job|work|one)|(?:one more|next) time|a lot|makes sense"
    r"|(?:that|this|the same|the next|next) one|one more|(?:the|your) work)\b"
)
_ASKS_WHEN = re.compile(
    r"(?:^|[,.:;?] )when\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date|time)\b",
    re.IGNORECASE,
)
_PAST = phrases("""
    before used_to use_to previous previously originally original earlier former formerly old first
    initially initial history changed change ever start_on started was were
""")
_SUGGESTION = phrases("""
    suggest suggestion suggestions recommend recommendation recommendations ideas should_i should_we
    looking_for something_to what_to pick_me find_me
""")
_ASSISTANTS_WORDS = re.compile(
    r"\b(?:did|have|had) you\b|\byou(?:'ve|'d| had| have)? (?:\w+ed|said|told|gave|given|wrote|"
    r"written|came up|sent|made|put|chose|found|showed)\b|\byour (?:\w+ )?(?:advice|suggestion|"
    r"recommendation|answer|idea|tip|plan|draft|list|explanation|recipe|version|solution|fix)s?\b"
    r"|\b(?:assistant|agent|ai|bot|model) (?:\w+ed|said|say|told|tell|gave|give|wrote|write|"
    r"suggest|recommend|advise)\b|\b(?:was|were) (?:i |we )?(?:suggested|recommended|advised)\b"
)
_OWN_QUESTIONS = phrases("i_ask i_asked we_ask we_asked my_question my_questions been_asking")
_FIGURES = phrases("""
    how_many how_much how_long how_often how_far when what_time what_date what_day which who
    what_are dates times total all each every list average history
""")
# "How do I boil an egg?" is about anyone.
_ANYONE = re.compile(r"\b(?:how|where) (?:do|can|should|would|could) (?:i|we)\b")


@dataclass(frozen=True)
class Intent:
    """The kinds of thing that a query asks for. Several may hold, or none."""

    # It only steers the conversation, as "ok, continue" does.
    nothing: bool = False
    a_time: bool = False
    # A number or a date, so memories that differ only in those are not repeats.
    figures: bool = False
    the_past: bool = False
    # "Suggest a film" needs the person's tastes, which it does not mention.
    a_suggestion: bool = False
    the_assistants_words: bool = False
    own_questions: bool = False
    # It is about the person who asks, so their own words bear on it however they are put.
    personal: bool = False

    @classmethod
    def of(cls, query: str) -> Intent:
        words = words_of(query)
        said, spaced = phrases_in(words), " ".join(words)
        assistants_words = bool(_ASSISTANTS_WORDS.search(spaced))
        suggestion = not assistants_words and not said.isdisjoint(_SUGGESTION)
        about_self = not FIRST_PERSON.isdisjoint(_ANYONE.sub("", spaced).split())
        return cls(
            nothing=only_steers(words),
            a_time=bool(_ASKS_WHEN.search(query)),
            figures=not said.isdisjoint(_FIGURES),
            the_past=not said.isdisjoint(_PAST),
            a_suggestion=suggestion,
            the_assistants_words=assistants_words,
            own_questions=not said.isdisjoint(_OWN_QUESTIONS),
            personal=about_self or suggestion,
        )


def only_steers(words: list[str]) -> bool:
    """Whether the words of a turn only move the conversation on, as "ok, continue" does."""
    words = _SAYINGS.sub("ok", " ".join(words)).split()
    if not words or not _STEERING.issuperset(words):
        return False
    if words[0] in ("what", "what's"):
        return words[1:] in (["next"], ["now"], ["is", "next"])
    return not _TOPICS_ALONE.issuperset(set(words) - {"the", "a"})

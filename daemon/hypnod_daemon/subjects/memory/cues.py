"""What the wording of a text gives away. It is noted on write, so that ranking reads no text.

Apart from question marks, names and numbers, the cues are English. A text in another language has
none of the others, and is ranked by its meaning and keywords.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

# Ends in a question, so the next turn is likely to be its answer.
ASKS = 1
TELLS_TIME = 2
# Has only questions and requests, so it holds no answer.
ONLY_ASKS = 4
# The speaker says something of themselves.
ABOUT_SELF = 8
# Has a name or a number.
SPECIFIC = 16
# Says that something is no longer as it was.
CHANGE = 32
# Says what the speaker likes or dislikes.
TASTE = 64
# Says how the speaker wants things done from now on.
RULE = 128
# Means little without the turn before it, as "yes, Tuesdays" or "the second one".
LEANS_BACK = 256
# Takes back or corrects something that was said.
CORRECTS = 512
# Set from the author or role, not from the text.
BY_ASSISTANT = 1024
# Chooses among what the turn before it offered.
PICKS = 2048
# Takes back the last thing said without naming it, as "scrap that".
RETRACTS = 4096

# Of a longer text, only the beginning is looked at.
READ_CHARACTERS = 2000
_SHORT_REPLY_WORDS = 7
_LONGEST_RETRACTION = 40
# A question this long tells of its circumstances too.
_LONGEST_PLAIN_QUESTION = 25

_WORDS = re.compile(r"[^\W_]+(?:'[a-z]+)?")


def phrases(listed: str) -> frozenset[str]:
    """A set from words with spaces between them. A phrase of two words is joined by `_`."""
    return frozenset(each.replace("_", " ") for each in listed.split())


def words_of(text: str) -> list[str]:
    """In lower case, with contractions such as "i'm" whole."""
    return _WORDS.findall(text.lower().replace("’", "'"))


def phrases_in(words: Sequence[str]) -> set[str]:
    """The words, and each pair of neighbouring words."""
    return {*words, *map(" ".join, pairwise(words))}


WEEKDAYS = phrases("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = phrases(
    "january february march april june july august september october november december"
)
_TIME = WEEKDAYS | MONTHS | {f"{day}s" for day in WEEKDAYS}
_TIME |= phrases("yesterday today tonight tomorrow ago recently days weeks months years")
_TIME |= {
    f"{which} {period}"
    for which in phrases("last next this past")
    for period in phrases("night week weekend month year spring summer autumn fall winter")
}
_CLOCK_OR_YEAR = re.compile(r"\b(?:(?:19|20)\d\d|\d\d?(?::\d\d| ?[ap]m))\b")

FIRST_PERSON = phrases(
    "i i'm im i've ive i'd i'll me my mine we we're we've we'd we'll our ours us"
)
_CHANGE = phrases("""
    now nowadays anymore any_more no_longer instead these_days used_to moved moving changed switched
    swapped upgraded downgraded migrated replaced renamed updated rescheduled postponed raised
    lowered increased decreased reduced extended dropped cancelled canceled quit stopped gave_up
    given_up taken_over took_over gone_up went_up going_up gone_down went_down back_on back_to new
""")
_RETRACTS = phrases("""
    scrap_that scrap_it scratch_that forget_that forget_it ignore_that disregard_that cancel_that
    strike_that my_mind second_thought second_thoughts that_back undo_that revert_that drop_that
    belay_that
""")
_CORRECTS = _RETRACTS | phrases("""
    correction that's_wrong thats_wrong is_wrong was_wrong not_right incorrect my_mistake i_meant
    misspoke scrap disregard not_true
""")
_TASTE = phrases("""
    love loved loving adore adored enjoy enjoyed enjoying liked dislike disliked hate hated loathe
    prefer favourite favorite favourites favorites fan_of fond_of keen_on can't_stand i_like we_like
    really_like also_like don't_like didn't_like not_like really_into i'm_into not_into allergic
""")
_RULE = phrases("i_prefer we_prefer i'd_prefer i'd_rather from_now in_future going_forward")
_OPENS_A_RULE = re.compile(r"(?i)(?:^|[.!?:,\n] *)(?:please )?(?:always|never(?! mind)) [a-z]")

QUESTION_WORDS = phrases("what what's whats which who who's whose whom where where's when why how")
_AUXILIARIES = phrases("do does did is are was were am can could should would will shall have has")
_SUBJECTS = phrases("i you u we he she they it there the my our this that")
_REQUESTS = phrases("""
    tell remind give show explain describe list find look check help write draft suggest recommend
    summarise summarize
""")
_WANTS_TO_KNOW = re.compile(
    r"\b(?:i (?:(?:just |still )?(?:need|want)(?: to know| the)|(?:keep )?forg[eo]t(?:ting)? "
    r"(?:the|wh|how)|wonder|(?:can'?t|don'?t|cannot) (?:remember|recall|find))|i'?m looking for the"
    r"|i'd like to know|i've forgotten|(?:please|pls|plz)$)"
)
# "Remind me to call the plumber" tells of a plan.
_REMINDER = re.compile(r"\bremind (?:me|us) (?:(?!of|wh|how)\w+ ){0,3}?(?:to|that) ")
_POLITE = phrases("please pls plz hey hi ok okay so and also sorry just quick quickly again now")
_STATES = re.compile(r"(?:^|, |\b(?:and|but|since|because|as|that) )(?:i|we)(?:'m|'ve|'re| \w)")
_ENDS_IN_QUESTION = re.compile(r"[?？؟][^.!?。！？]*\Z")  # An attachment's caption may follow.
_NAME_OR_NUMBER = re.compile(r"\d|[^\W_][,:]? (?!I\b)[^\W\d_a-zß-ÿа-я]")

_ANSWERS = phrases("yes yeah yep yup no nope nah sure neither both either")
_PICKS = phrases("""
    the_first the_second the_third the_last the_former the_latter that_one this_one the_other
    first_one second_one third_one last_one middle_one option
""")


def only_asks(sentence: str) -> bool:
    """Whether a sentence is a question or a request, and tells nothing on the way."""
    words = words_of(sentence[:400])
    if not words or len(words) > _LONGEST_PLAIN_QUESTION:
        return False
    spaced = " ".join(words)
    if _WANTS_TO_KNOW.search(spaced):
        return True
    if sentence.rstrip(" \n\"'”)*!").endswith(("?", "？", "؟")):
        return not _STATES.search(sentence.lower().replace("’", "'"))
    first, second = [*(word for word in words[:4] if word not in _POLITE), "", ""][:2]
    if first in _REQUESTS:
        if _REMINDER.search(spaced):
            return False
        return second in ("me", "us", "up", "a", "an", "some", "the", "my", "our", *QUESTION_WORDS)
    if sentence.rstrip().endswith((".", "!", ":", ",")):
        return False
    return first in QUESTION_WORDS or (first in _AUXILIARIES and second in _SUBJECTS)


def cues_of(text: str, sentences: Sequence[str]) -> int:
    """The cues of a text, given the sentences of its beginning."""
    start = text[:READ_CHARACTERS]
    words = words_of(start)
    said = phrases_in(words)
    asking = [only_asks(each) for each in sentences]
    # "Sorry." or "Quick one." beside a question does not make it a statement.
    telling = [
        each
        for each, asks in zip(sentences, asking, strict=True)
        if not asks and (not any(asking) or each.strip().count(" ") > 1 or is_specific(each))
    ]
    told = said if len(telling) == len(sentences) else phrases_in(words_of(" ".join(telling)))
    about_self = not told.isdisjoint(FIRST_PERSON)
    opening = words_of(sentences[0][:200]) if sentences else []
    found = {
        ASKS: _ENDS_IN_QUESTION.search(text[-400:]),
        TELLS_TIME: not said.isdisjoint(_TIME) or _CLOCK_OR_YEAR.search(start),
        ONLY_ASKS: any(asking) and not telling and len(text) <= READ_CHARACTERS,
        ABOUT_SELF: about_self,
        SPECIFIC: is_specific(start),
        CHANGE: not told.isdisjoint(_CHANGE),
        TASTE: about_self and not told.isdisjoint(_TASTE),
        RULE: not told.isdisjoint(_RULE) or _OPENS_A_RULE.search(start),
        LEANS_BACK: bool(opening) and not asking[0] and _leans_back(opening, len(words)),
        PICKS: _picks(opening),
        CORRECTS: not told.isdisjoint(_CORRECTS),
        RETRACTS: not told.isdisjoint(_RETRACTS) and len(words) <= _LONGEST_RETRACTION,
    }
    return sum(cue for cue, holds in found.items() if holds)


def is_specific(text: str) -> bool:
    """Whether a text has a name or a number."""
    return bool(_NAME_OR_NUMBER.search(text))


def is_short_answer(text: str) -> bool:
    """Whether a turn is a few words that pick an option, or give a name, a number or a day."""
    words = words_of(text[:200])
    tells = _picks(words) or is_specific(text) or not _TIME.isdisjoint(words)
    return 0 < len(words) <= _SHORT_REPLY_WORDS and tells


def _leans_back(opening: Sequence[str], words: int) -> bool:
    return words <= _SHORT_REPLY_WORDS or opening[0] in _ANSWERS or _picks(opening)


def _picks(opening: Sequence[str]) -> bool:
    """As in "the second one" or "cheaper one please"."""
    by_quality = len(opening) <= 4 and "one" in opening[1:] and opening[0] not in ("quick", "big")
    return by_quality or not _PICKS.isdisjoint(phrases_in(opening[:8]))

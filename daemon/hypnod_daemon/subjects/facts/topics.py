"""Tells from a clause's English wording whether it will matter later, and what it is about."""

from __future__ import annotations

import re
from enum import StrEnum

from hypnod_daemon.subjects.facts.choices import INSTRUCTION, choice_in
from hypnod_daemon.subjects.facts.clauses import without_quotations


class Topic(StrEnum):
    """What sort of thing a fact tells. A profile is grouped by it."""

    IDENTITY = "identity"
    PEOPLE = "people"
    TASTE = "taste"
    RULE = "rule"
    PLAN = "plan"
    DETAIL = "detail"
    # It happened, and does not go on holding.
    EVENT = "event"


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("\n", ""), re.IGNORECASE)


ADVERBS = (
    r"(?:\w+ly|just|also|still|now|always|never|even|already|quite|much|more|so|very|do|been|had"
    r"|kind of|sort of|not|no longer|don't|dont|can't|cannot|didn't|used to|started to|come to"
    r"|grown to|started|getting|gotten|got|a|big|huge|such|all|both|only|often|have|am|are|be)"
)
SELF = rf"\b(?:i|im|ive|we)(?:'m|'ve|'re|'d|'ll)?(?: {ADVERBS})*"
KIN = (
    r"(?:mum|mom|mother|dad|father|parents|sister|brother|son|daughter|kids?|children|wife|husband"
    r"|partner|boyfriend|girlfriend|fianc[eé]e?|aunt\w*|uncle|cousin|niece|nephew|grand\w+|god\w+"
    r"|friend|colleague|coworker|neighbou?r|flatmate|roommate|manager|boss|dentist|doctor|landlord"
    r"|dog|cat|puppy|kitten)"
)
LIKES = (
    r"(?:lov(?:e|ed|ing)|like|liked|enjoy\w*|ador\w+|prefer\w*|admire\w*|appreciate|fan of|into"
    r"|fond of|keen on|drawn to|fascinated by|obsessed with|passionate about|get into)"
)
DISLIKES = r"(?:dislike\w*|hate\w*|loathe|detest|stand|bear|gone off|grown out of|avoid)"
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
# A name that does not open the clause, a number, a weekday, or something quoted.
_SPECIFIC = re.compile(rf"\d|(?<=[^\s.!?] )(?!I\b|AI\b)[A-Z]\w|'Q|(?i:\b{WEEKDAY})")
_NO_OBJECT = r"(?! (?:it|that|this|those|these|them|how|the (?:way|idea that|sound of that))\b)"

_RULES: list[tuple[Topic, re.Pattern[str]]] = [
    (
        Topic.RULE,
        _words(rf"""
\bfrom (?:now|here) on\b|\b(?:going forward|in (?:the )?future, )|^(?:please )?(?:(?:always|never)
 (?!\w+(?:ing|ed)\b|(?:mind|been|had|have|was|knew|thought|here|there|good|great|nice|happy|a|an|the
|up|full|so|give up|forget|stop|remember to)\b)|(?:don'?t ever|do not ever|stop \w+ing) )[^!]+$
|, (?:always|never)\.?$|\bwe(?:'ve| have)?(?: \w+ly)? (?:decided|agreed|chose|settled on|went with
|(?:always|never|only|must)(?! look| have| had| \w+ed))\b|\b(?:policy|rule|convention) is\b
|{SELF} (?:decided|chose|chosen|settled on)\b|\bi(?:'d| would) (?:rather|prefer)\b"""),
    ),
    (
        Topic.TASTE,
        _words(rf"""
{SELF} (?:(?<!'m more )(?<!'m )(?<!'re )(?<!we got ){LIKES}|{DISLIKES})\b{_NO_OBJECT}(?! to\b) \S
|\b(?:my|our) (?:\w+ )?favou?rite|\bmy (?:\w+ )?tastes? \w
|{SELF} f(?:ind|ound) [^,]+ (?:fascinating|boring|relaxing)"""),
    ),
    (
        Topic.PEOPLE,
        _words(rf"""
\b(?:my|our) (?:\w+ )?{KIN}(?:,? (?-i:[A-Z]\w)|'s (?:name|birthday)| is\b)
|^(?:(?:my|our) (?:\w+ )?{KIN}|mum|mom|dad)\b|\breport to\b
|\b(?:is|as|been|'s) my (?:\w+ )?{KIN}\b"""),
    ),
    (
        Topic.IDENTITY,
        _words(rf"""
\bmy name(?:'s| is)|\bcall me\b|\bi(?:'m| am)(?: now| no longer| not| still| also)? (?:an? (?!bit
|little|lot|mix|(?:\w+ ){{0,2}}fan\b)|(?-i:[A-Z])|\d|from |based |allergic|\w+ intolerant|vegan
|the (?!(?:one|same|only|kind|sort|type|\w+st)\b)(?:[\w-]+ ){{1,3}}(?:for|of|at|on)\b
|vegetarian|pescatarian|diabetic|pregnant|married|single|divorced|retired|teetotal|dating
|colou?r.?blind|left.handed|dyslexic|afraid of|scared of)|(?!i'll|we'll|i'd){SELF} (?:live|living in
|work|working (?:at|for|as)|study|studying|teach|drive|own|speak|play|practi[sc]e|bank|commute
|cycle|wear|take|eat|drink|smoke|grew up|was born|moved|relocated|joined(?! in)|accepted an?|quit
|left|graduated|adopted|taken up|took up|signed up|switched|given up|gave up|split up|broke up
|married|engaged|divorced|dropped out|eating)\b|\b(?:i|my|me|is|has)\b.*\b(?:allerg\w+|intoleran\w+
|prescribed|diagnosed)\b|\bput me on\b|\bi(?: have|'ve got) (?:two|three|four|\d+
|an?) (?:\w+ )?{KIN}"""),
    ),
    (
        Topic.PLAN,
        _words(rf"""
{SELF} (?:(?:need|have|got|plan|planning|intend|aim|aiming|going|want|hope|trying|due
|promised|meant) to(?! (?:know|ask|say|admit|understand|learn more|hear|make sure|consider
|talk about)\b)|must|training for|saving|entered|booked|scheduled) \w|\b(?:my|our|(?:have|got
|set|'ve) an?) (?:\w+ )?(?:goal|target|deadline|appointment)\b|\bscheduled (?:for|on)
|\bremind me to\b|\b(?:i'm|i am|we're|we are) \w+ing\b.*\b(?:tomorrow|next \w+|on {WEEKDAY}
|in \w+ (?:days|weeks|months))\b|\bmy to-?do list\b"""),
    ),
]
# Says how things stand, or that they have changed. It counts beside a name or a number.
_STATES = _words(r"""
(?<= )(?<!to )(?:is|are|has|lives?|runs?|uses?|owns?|costs?|wants|listens?|goes|go|lands?|says
|reviews?|expires?|starts?|ends?|opens?|closes?|ships?|deploys?|meets?|needs?|takes?|holds?
|belongs?|leads?|manages?)\b""")
# Says how a project works, which in lower case has no name to show for it.
_ARRANGEMENT = _words(r"""
\bwe (?:\w+ly |now |also )?(?:use|run|ship|deploy|host|store|keep|merge|release|\w+ merge)\b
|^(?!(?:it|this|that|there|they|he|she|i|what|which|who|everything
|things)\b)(?:[\w./-]+ ){1,4}(?:(?:is|are) (?:\w+ed|kept|sent|built|run|held) (?:in|on|at|by
|from|with|via|through)|(?:go|goes|runs?|lands?|lives?) (?:out )?(?:in|on|via|thru|through)
|owns|uses?|reviews|maintains|is (?:now )?on) [\w`']""")
CHANGES = _words(r"""
\b(?:now|nowadays|anymore|any more|no longer|instead|these days|lately|used to|from (?:now
|here) on|moved|changed?|switched|swapped|migrated|replaced|renamed|updated|rescheduled
|postponed|raised?|lowered|upped|bump\w*|increased|decreased|reduced|dropped|cancell?ed|quit
|stopped|(?:gave|given) up|is gone|ripped out|(?:taken|took|takes) over|handed|(?:gone|went
|going) (?:up|down)|back (?:on|to)|correction|that's wrong)\b""")
_TRANSITION = _words(r"""
\b(?:(?:moved|switched|migrated) (?:\w+ ){0,3}(?:off|from|to)|replaced|ripped out|is gone
|instead of|(?:taken|took|takes) over|handed|no longer|back (?:on the|to \w+ \w+$))\b""")
_DID = _words(rf"""
{SELF} (?:\w+ed|spent|bought|paid|got|had|took|ran|swam|went|met|made|did|called|won|lost|sold|put
|come|came|stuck|dug|hit|go|have)\b|\b(?:my|our) \w""")
_FINISHED = _words(rf"{SELF} (?:finished|completed|done|cancell?ed|sold|stopped|managed to) \w")
_EDITS = _words(
    r"^(?:please |can you |could you )?(?:also )?(?:add|remove|update|change|set|rename)\b"
)
# It sets the assistant a task, and tells of no plan.
_EDITS_A_DOCUMENT = _words(r"""
\b(?:need|want|like) to (?:update|edit|remove|add|change|organi[sz]e
|draft)\b.*\b(?:information|details|titled|notes|email|proposal|post|document|draft)\b""")
_HEARSAY = _words(r"^(?:an?|some\w*) (?:\w+ ){0,2}(?:told me|said|says|reckons)\b")
_VAGUE_SUBJECT = _words(r"^(?:it|that|this|there|they|those|these|what|which|how|one|some|many)\b")


def topic_of(clause: str, *, is_note: bool) -> Topic | None:
    """None if it is not worth keeping. A note needs less, since someone chose to store it."""
    plain = without_quotations(clause).replace("’", "'")
    if _EDITS_A_DOCUMENT.search(plain):
        return None
    if choice_in(plain) or INSTRUCTION.search(plain):
        return Topic.RULE
    for topic, pattern in _RULES:
        if found := pattern.search(plain):
            is_of_a_team = topic == Topic.IDENTITY and found[0].lower().startswith("we")
            return Topic.DETAIL if is_of_a_team and " live" not in found[0] else topic
    is_specific = bool(_SPECIFIC.search(plain))
    is_vague = bool(_VAGUE_SUBJECT.match(plain))
    if _HEARSAY.search(plain):
        return None
    if _FINISHED.search(plain) or (is_specific and _EDITS.match(plain)):
        return Topic.EVENT
    if _TRANSITION.search(plain) or _ARRANGEMENT.search(plain):
        return Topic.DETAIL
    if is_specific and CHANGES.search(plain):
        return Topic.DETAIL
    if is_specific and _DID.search(plain):
        is_lasting = re.search(rf"(?i)\bmy [\w ]+ (?:is|are)\b|\b{WEEKDAY}(?:s| \w+s)\b", plain)
        return Topic.DETAIL if is_lasting else Topic.EVENT
    if not is_vague and _STATES.search(plain) and (is_specific or is_note):
        return Topic.DETAIL
    return None

"""Cuts a sentence into clauses, and tells those that state nothing of lasting use."""

from __future__ import annotations

import re

from hypnod_daemon.subjects.memory import only_asks

_COMMANDS = (
    r"(?:please|fix|add|put|run|push|write|make|check|update|show|tell|give|help|explain|find|look"
    r"|summari[sz]e|why|how|what|can you)"
)
_JOINT = re.compile(
    r"[;:] |, (?=(?:and|but|so|which|because|though|although|like|especially|it|it's|that|"
    r"he|he's|she|she's|they|i|i'm|i've|we)\b)| [-–—] | (?=but (?:i|we|now|lately)\b)"
    r"| (?=and (?:i|we|my|their|it)(?:'\w+)? (?!have split|split|broke))"
    rf"|(?:,| so) (?={_COMMANDS} )|, (?={_COMMANDS}\W*$)| (?=so (?:this|that|it)\b)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"\"[^\"]{2,300}\"|“[^”]{2,300}”|(?<!\w)'[^']{2,300}'(?!\w)|`[^`]{1,300}`")
# How talk gets from one subject to the next.
_LEAD_IN = re.compile(
    r"(?i)(?:(?:speaking|talking) (?:of|about)|on (?:the|that|a) (?:\w+ )?(?:topic|subject|note))"
    r"(?:[^,;]{0,70}[,;]|$) *"
    r"|(?:oh|ah|hm+|well|so|and|but|also|plus|anyway|yes|yeah|yep|ya|ok|okay|right|wow|ugh|hey|hi"
    r"|hello|honestly|actually|definitely|absolutely|exactly|btw|fyi|by the way|you know|sorry"
    r"|because|then|in fact|for example|for instance|big news|good news)\b[,!:]* +"
    r"|(?:it's |it is |kind of |sort of |just )?like (?:how|when) "
    r"|(?:\w+ ){0,3}?reminds me(?: of)?(?: how(?: much)?| why| that| when)?,? (?=(?:i|my|we)\b)"
    r"|i (?:just )?(?:remembered|realised|realized)(?: how much| that)?,? "
)
_INVERTED = re.compile(r"(?i)(?:is|are|does|did|was|were|should|can|could|would) \w")
_UNREAL = re.compile(
    r"(?i)\b(?:if|unless|whether|might|maybe|perhaps|possibly|suppose|supposing|imagine|pretend"
    r"|hypothetically|someday|one day|daydream\w*|dreamt|dreamed|wish|hoping|nearly|almost"
    r"|(?:thinking|thought) (?:of|about)|considering|tempted|toying|was (?:gonna|going to)"
    r"|(?:would|could)(?! rather| prefer| do without)|not sure|let's say)\b"
)
_ABOUT_THE_TALK = re.compile(
    r"(?i)\b(?:wonder\w*|curious|thanks?|thank you|chat\w*|talking (?:with|to) you|conversation"
    r"|discussion|your?|you're|you've|you'll|questions?|makes sense|good (?:point|to know)"
    r"|(?:need|want|like|love|use|appreciate) (?:some |any |a little |a bit of )?"
    r"(?:help|assistance|advice|guidance|suggestions|tips|feedback)|i'd say)\b"
    r"|\bi(?:'m|'ve|'d| am| have| was| had| can)?(?: \w+ly| just| also| never| always| been| not)*"
    r" (?:think\w*|thought|guess|believe|agree|see|mean|know|understand|heard|hear|read|hope|bet"
    r"|learned|learnt|considered|noticed?|realised|realized|glad|interested|impressed|surprised"
    r"|looking forward|ready|doing (?:\w+ )?(?:well|fine|good|great|ok\w*)|good|fine|sorry|sure"
    r"|appreciate (?:it|that|this|the|all)|feel like|trying to (?:understand|get|figure|decide))\b"
    r"|\b(?:have|need|got|should|must|better|time)(?: \w+ly)?(?: to)? (?:go|run|dash|leave"
    r"|step (?:away|out)"
    r"|head (?:out|off)|get (?:going|back)|sign off|log off|wrap|call it)\b"
    r"(?! to the| to a| on| for (?!now)| a )|\bgoing to (?:go|head)\b|\bi'd (?:like|love) to\b"
    r"|\bwhere (?:we|i) (?:left off|stopped)\b"
    r"|\bmy (?:day|morning|afternoon|evening|week|mind|attention|pleasure|end)\b"
)


def clauses_of(sentence: str) -> list[tuple[int, int]]:
    """Where each clause starts and ends, without the words that only lead into it."""
    masked = without_quotations(sentence)
    starts = [0, *(joint.end() for joint in _JOINT.finditer(masked))]
    ends = [*(joint.start() for joint in _JOINT.finditer(masked)), len(sentence.rstrip())]
    spans = []
    for start, end in zip(starts, ends, strict=True):
        while start < end and (lead_in := _LEAD_IN.match(masked, start, end)):
            start = lead_in.end()
        if start < end:
            spans.append((start, end))
    return spans


def states_something(clause: str) -> bool:
    """False for a question, a hypothetical, and talk about the talk itself."""
    plain = without_quotations(clause).replace("’", "'")
    is_question = plain.rstrip().endswith("?") or only_asks(plain) or _INVERTED.match(plain)
    return not (is_question or _UNREAL.search(plain) or _ABOUT_THE_TALK.search(plain))


def is_conditional(sentence: str) -> bool:
    """Whether all of a sentence hangs on an "if" or a "suppose" at its start."""
    return bool(re.match(r"(?i)\W*(?:what if|if|suppose|imagine|pretend|let's say)\b", sentence))


def without_quotations(text: str) -> str:
    """The text with what it quotes blanked out, at the same length. Those are not its own words."""
    return _QUOTED.sub(lambda found: f"'{'Q' * (len(found[0]) - 2)}'", text)

"""What the form of a text gives away. It is noted on write, so that ranking reads no text."""

from __future__ import annotations

import re

ASKS = 1
TELLS_TIME = 2

# A question mark that no further sentence follows. An attachment's caption may.
_ENDS_IN_QUESTION = re.compile(r"[?？؟][^.!?。！？]*\Z")
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|days|weeks|months|years|(?:19|20)\d\d"
    r"|(?:last|next|this|past) (?:night|week|weekend|month|year|spring|summer|autumn|fall|winter)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|june|july|august"
    r"|september|october|november|december|\d\d?(?::\d\d| ?[ap]m))\b"
)
_ASKS_WHEN = re.compile(
    r"(?:^|[,.:;?] )when\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date|time)\b",
    re.IGNORECASE,
)
_READ_CHARACTERS = 2000


def cues_of(text: str) -> int:
    asks = _ENDS_IN_QUESTION.search(text[-400:])
    tells_time = _TIME.search(text[:_READ_CHARACTERS].lower())
    return ASKS * bool(asks) | TELLS_TIME * bool(tells_time)


def asks_when(query: str) -> bool:
    return bool(_ASKS_WHEN.search(query))

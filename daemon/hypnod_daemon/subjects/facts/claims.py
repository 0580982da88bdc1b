"""Parses a fact for what replacement needs: whom it is about, what it sets, and what it ends."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from hypnod_daemon.engine.search.english import STOP_WORDS
from hypnod_daemon.engine.search.terms import terms_of
from hypnod_daemon.subjects.facts.choices import Choice, choice_in
from hypnod_daemon.subjects.facts.clauses import without_quotations
from hypnod_daemon.subjects.facts.topics import (
    ADVERBS,
    CHANGES,
    DISLIKES,
    KIN,
    LIKES,
    SELF,
    WEEKDAY,
)

Words = frozenset[str]
# Whom a fact is about, if not a relative or someone with a name.
SPEAKER, ANYONE = "i", ""

_NAME = (
    r"(?-i:(?:(?:Dr|Mrs?|Ms|Prof|St)\. )?[A-Z][\w'’&.-]*\w"
    r"(?: (?:of |de |van )?[A-Z][\w'’&-]*\w| \d+\b)*)"
)
_PHRASE = (
    r"(?:(?!(?:but|so|to|for|now|because|with|when|any ?more|lately|last|this|over"
    r"|and (?:i|we|\w+ed)|since|after|in|on|instead|as|at)\b)[\w'’$£€\"*/-]+(?:[.,:]\d+)* ?){1,7}"
)
_ROLES = {
    "manager": "manager|boss|supervisor",
    "partner": "boyfriend|girlfriend|husband|wife|partner|fianc[eé]e?",
    "dentist": "dentist",
    "doctor": "doctor|gp",
    "landlord": "landlord|landlady",
}
ROLES = frozenset(_ROLES)
# The attributes of which there is one at a time, and the ways of giving each its value.
_ATTRIBUTES = [
    (
        "home",
        rf"\b(?:live[sd]?|living|based|moved|relocated|settled)(?: \w+){{0,3}}? "
        rf"(?:in|to) ({_NAME})",
    ),
    (
        "employer",
        rf"\b(?:works?|working|job|i'm an? [\w ]+?|started|offer) (?:at|for|from) ({_NAME})",
    ),
    ("employer", rf"{SELF} joined ({_NAME})"),
    ("car", rf"\b(?:drives?|driving|car is)(?: now)? an? (?:\w+ )??({_NAME})"),
    ("bank", rf"\bbanks? (?:is |with )({_NAME})"),
    ("diet", r"(?<!longer)(?<!not) (?:an? )?(vegan|vegetarian|pescatarian)\b"),
    (
        "status",
        r"\b(?:i'm|i am|i got|we got|i've got) (?:now )?(single|married|engaged|divorced)\b",
    ),
    ("diet", r"\beat(?:ing)? (meat) again"),
    ("age", r"\b(?:i'm|i am|turned) (\d\d)(?:$|[.,!]| years old| now| today)"),
    ("name", rf"\b(?:my name(?:'s| is)|call me) ({_NAME})"),
    ("manager", rf"\breport to (?:\w+ ){{0,3}}?({_NAME})"),
]
_ROLE_FORMS = (
    r"\bmy (?:\w+ )?(?:{role})(?:,| is(?: now)?(?: called)?)? ({name})",
    r"({name}),? (?:(?:is|has|who's|been|now|taken|took|over|as|became) )+my (?:\w+ )?(?:{role})\b",
)
_OWNER = (
    r"(?P<who>\w+) (?:now )?(?:owns|(?:takes|took|has taken) over) (?P<what>[\w-]+)",
    r"handed (?P<what>[\w-]+) over to (?P<who>\w+)",
)
_IS = re.compile(
    r"(?i)(?:^|, |\band )(?:(?:my|our|the) )?(?P<what>(?:[\w'-]+ ){1,4}?)(?:is|are) (?:now )?"
    r"(?P<value>(?!not\b|no\b)[^,;]+)"
)
_ENDINGS = [
    rf"\bused to (?:{ADVERBS} |think |watch |read |listen to )*(?:(?:{LIKES}|{DISLIKES}) )?"
    rf"(?:(?:live|work) (?:in|at|for) )?({_PHRASE})",
    rf"\bno longer (?:needs? to |lives? in |works? (?:at|for) )?({_PHRASE})",
    rf"\b(?:not|don't|doesn't|dont) (?:\w+ (?:in|at|for) )?({_PHRASE}) ?any ?more",
    rf"\b(?:mov|switch|migrat|chang|upgrad|updat|bump|rais|lower|went)\w* (?:[\w-]+ ){{0,4}}?"
    rf"(?:off|from) ({_PHRASE})",
    rf"\b(?:instead of|(?:more|more so|rather) than|in place of) (?:the )?({_PHRASE})",
    r"\b(?:quit|left|stopped|(?:gave|given) up|sold|dropped(?: out of)?|stop using"
    r"|(?:drop|ditch|scrap)(?= (?-i:[A-Z]))"
    r"|ripped out|cancell?ed|replaced|rid of"
    r"|closed|retired|removed|deprecated|ditched|scrapped|abandoned"
    rf"|gone off|grown out of|finished|completed|remove) ({_PHRASE})",
]
# These end all that was said of someone or something, whoever's it was.
_DEPARTURES = [
    r"([\w-]+) (?:is gone|was a mistake)",
    r"^(?:the |our |my )?((?:[\w-]+ ){1,3})(?:is|has been|was) (?:off|cancell?ed|called off)\W*$",
    rf"\b((?-i:[A-Z])\w+|{KIN}) (?:quit\W*$|has (?:left|died|gone off to)|died|passed away)",
    r"(\w+) and i (?:have |just )*(?:split|broken?|separated|divorced)",
    r"\b(?:split|broken?) up with (\w+)",
]
_RETURN = re.compile(rf"(?i)\bback (?:on|to) ({_PHRASE})")
_SWAPS = re.compile(r"(?i)\b(?:i|we)\b[^.]*\binstead\b(?! of)")
_NOWADAYS = re.compile(
    r"(?i)\b(?:now|nowadays|these days|again)\W*$|^(?:now|nowadays|these days)\b"
)
_LIST = re.compile(r"\b(?:are|were|includes?)\b[^,;]{1,80}[,;][^,;]{1,80}(?:[,;]| and )")
_RELATIVE = re.compile(rf"(?i)\b(?:my|our) (?:\w+ )?({KIN}),? (?:is (?:called )?)?({_NAME})")
_ADDS = re.compile(r"(?i)\b(?:also|too\W*$|too,|as well|another|a second|both|in addition)")
_FIGURE = re.compile(
    rf"(?i)(?P<weekday>{WEEKDAY})|(?P<money>[$£€] ?\d[\d,.]*\d|[$£€]\d)"
    r"|(?P<time>\b\d\d?:\d\d|\b\d\d? ?[ap]m)|(?<![\w-])(?P<number>\d+(?:[.,]\d+)*)(?![\w-])"
)
_RESOLVED_DATE = re.compile(r" \((?:week of )?\d{4}(?:-\d\d){0,2}\)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_QUOTED = re.compile(r"\W*(?:\w+ )?[\"“']([^\"”]{2,300}?)[\"”'](?!\w)")
_DECADE = re.compile(r"\b(?:19|20)(\d0s)")
_STANDS_FOR_IT = re.compile(r"(?i)\b(?:it|them|him|her|his|their|any ?more)\b")
_UNNAMED = re.compile(
    r"(?i)^(?:\S+ ){0,5}(?:it|this|that|these|those|them|they|their|there|he|she|him|his|her)\b"
    r"|\b(?:love|like|enjoy\w*|appreciate)(?: all)? the (?-i:[a-z])|\bsomething\b|:$"
)
# "On Thursdays, not Tuesdays" does not hold Tuesdays. Nor does it end all that was said of them.
_DENIED = re.compile(
    rf"(?i), not (?!only|just|yet|even|that\b|sure)(?:(?:on|at|in) )?{_PHRASE}\W*$"
)
_NEGATION = re.compile(r"(?i)\b(?:not|never|no longer|cannot)\b|n't\b|\bdont\b")
_TASTE = re.compile(rf"(?i){SELF} (?:(?P<likes>{LIKES})|{DISLIKES})\b(?: (?P<what>{_PHRASE}))?")
_UNTELLING = {*STOP_WORDS, "lately"}
_LIGHT = """
    really actually like love enjoy dislike hate prefer fan big idea thing stuff use go get make new
    old now still recently always think find need want start try bit lot just also take much
    change move switch update raise next last week month day today time
"""


def words_in(text: str) -> Words:
    """The stems that say what a text is about."""
    return frozenset(_stems(text)) - _LIGHT_WORDS


def _stems(text: str) -> list[str]:
    plain = _THOUSANDS.sub("", _DECADE.sub(r"\1", text.lower()))
    words = (word for word in plain.split() if word.strip(".,;:!?()'\"") not in _UNTELLING)
    return [term.text for term in terms_of(" ".join(words))]


_stems_of_a_word = lru_cache(8192)(_stems)
_LIGHT_WORDS = frozenset(_stems(_LIGHT))


class Ending(NamedTuple):
    """Something that a fact says is over."""

    words: Words
    is_departure: bool = False


class Figure(NamedTuple):
    """A number, a sum, a time or a weekday."""

    # With its unit, if it has one.
    type: str
    value: str
    # It names a thing, as in "port 443 is open", and is not the thing's value.
    is_label: bool


@dataclass(frozen=True)
class Claim:
    """What a fact's wording says, as far as patterns can tell."""

    subject: str
    # The value of each attribute that it sets, as written.
    attributes: dict[str, str]
    choice: Choice | None
    endings: tuple[Ending, ...]
    # What it goes back to, as in "back on coffee".
    resumes: Words
    # Its words, less those of what it says is over.
    held: Words
    # The first of those, which is often what it is about.
    head: str
    is_a_list: bool
    figures: tuple[Figure, ...]
    # For a word, the one before it that narrows it down, as "grocery" does "budget".
    modifiers: dict[str, str]
    # What it likes (True) or dislikes, as written.
    tastes: dict[str, bool]
    announces_change: bool
    # It takes the place of something that it does not name.
    swaps: bool
    # It says how things are "now", as against before.
    contrasts: bool
    adds: bool
    is_negative: bool
    # It has a word such as "it" for something that it does not name.
    leans_on_context: bool


@lru_cache(4096)
def claim_of(text: str) -> Claim:
    """Parse a fact's text."""
    text = _RESOLVED_DATE.sub("", text).replace("’", "'").replace("*", "")
    endings, rest, own_words = [], text, without_quotations(text)
    for pattern in (*_ENDINGS, *_DEPARTURES):
        for found in re.finditer(pattern, own_words, re.IGNORECASE):
            start, end = found.span(1)
            quoted = _QUOTED.match(text, start)
            end = quoted.end() if quoted else end
            if words := words_in(quoted[1]) if quoted else gist_of(text[start:end]):
                endings.append(Ending(words, pattern in _DEPARTURES))
            rest = rest[:start] + " " * (end - start) + rest[end:]
    rest = " ".join(_DENIED.sub("", rest).split())
    is_still_about_it = _TASTE.search(text) and _STANDS_FOR_IT.search(rest)
    stems = [_stems_of_a_word(word) for word in text.split()]
    resumed = _RETURN.search(text)
    return Claim(
        subject=_subject_of(text),
        attributes=dict(_attributes_in(re.sub(r"(?i)\bused to [^,;]*", "", rest))),
        choice=choice_in(text),
        endings=tuple(endings),
        resumes=words_in(resumed[1]) if resumed else frozenset(),
        held=words_in(text if is_still_about_it else rest),
        head=next((each[0] for each in stems if each and each[0] not in _LIGHT_WORDS), ""),
        is_a_list=bool(_LIST.search(own_words)),
        figures=tuple(_figures_in(rest)),
        modifiers={
            word[0]: before[0]
            for before, word in pairwise(stems)
            if before and word and before[0].isalpha() and before[0] not in _LIGHT_WORDS
        },
        tastes={
            found["what"].strip(): bool(found["likes"]) != bool(re.search(_NEGATION, found[0]))
            if found["likes"]
            else False
            for found in _TASTE.finditer(text)
            if found["what"] and "used to" not in found[0] and gist_of(found["what"])
        },
        announces_change=bool(endings or CHANGES.search(text)),
        swaps=bool(_SWAPS.search(text)),
        contrasts=bool(_NOWADAYS.search(text)),
        adds=bool(_ADDS.search(text)),
        is_negative=bool(_NEGATION.search(text)),
        leans_on_context=bool(_UNNAMED.search(text)),
    )


def gist_of(phrase: str) -> Words:
    """The words of the name in a phrase, or of all of it if it has none."""
    return words_in(name_in(phrase)) or words_in(phrase)


def name_in(phrase: str) -> str:
    """The first name in a phrase, or ''."""
    found = re.search(_NAME, phrase)
    return found[0].removesuffix("'s") if found else ""


def relatives_in(text: str) -> Iterator[tuple[str, str]]:
    """Each "my sister Ines", as the relationship and the name."""
    for found in _RELATIVE.finditer(text):
        yield found[1].lower(), found[2].removesuffix("'s")


def relative_mentions(text: str) -> list[str]:
    """The same, as they are written."""
    return [found[0].removesuffix("'s") for found in _RELATIVE.finditer(text)]


def _subject_of(text: str) -> str:
    if found := re.match(rf"(?i)(?:(?:my|our) (?:\w+ )?)?({KIN})\b(?! is (?-i:[A-Z]))", text):
        is_role = any(re.fullmatch(role, found[1], re.IGNORECASE) for role in _ROLES.values())
        named = dict(relatives_in(text)).get(found[1].lower())
        gives_the_role = is_role and re.match(r"(?i)[^,]*? is (?:now|called)", text)
        return SPEAKER if gives_the_role else named or found[1].lower()
    verbs = (
        r"(?:'s | (?:has |just |now |is )*"
        r"(?:lives|moved(?= to [A-Z])|works|joined|drives|likes|loves|prefers))"
    )
    if found := re.match(rf"(?!(?:I|We|It|That|The)\b)({_NAME})(?<!'s){verbs}", text):
        return found[1]
    if re.match(r"(?i)(?:he|she|they)\b", text):
        return "someone else"
    return SPEAKER if re.search(r"(?i)\b(?:i|my|me|im|ive)\b", text) else ANYONE


def _attributes_in(text: str) -> Iterator[tuple[str, str]]:
    roles = [
        (name, form.replace("{role}", role).replace("{name}", _NAME))
        for name, role in _ROLES.items()
        for form in _ROLE_FORMS
        if "my " in text.lower()
    ]
    for attribute, pattern in (*_ATTRIBUTES, *roles):
        if found := re.search(pattern, text, re.IGNORECASE):
            yield attribute, found[1].removesuffix("'s")
    for pattern in _OWNER:
        if found := re.search(pattern, text, re.IGNORECASE):
            yield f"owner of {found['what'].lower()}", found["who"]
    for found in _IS.finditer(text):
        what, value = words_in(found["what"]), found["value"]
        if what and not re.search(rf"(?i)\b{KIN}\b", found["what"]):
            figure = next(_figures_in(value), None)
            is_favourite = "favo" in found["what"].lower()
            sort = "" if is_favourite else "name" if name_in(value[:20]) else figure and figure.type
            if sort is not None:
                shown = (
                    value if is_favourite else name_in(value) or (figure.value if figure else "")
                )
                yield f"{sort.partition(' ')[0]}: {' '.join(sorted(what))}", shown


def _figures_in(text: str) -> Iterator[Figure]:
    for found in _FIGURE.finditer(text):
        type, value = found.lastgroup or "", found[0].lower()
        before, after = (
            text[: found.start()].split()[-1:],
            re.findall(r"^ (\S+)", text[found.end() :]),
        )
        is_label = type == "number" and bool(before and words_in(before[0]) and after)
        is_label = is_label and not before[0].endswith((",", ":"))
        if type == "number" and not is_label and after:
            type = f"number {' '.join(sorted(words_in(after[0])))}".strip()
        yield Figure(type, value, is_label)

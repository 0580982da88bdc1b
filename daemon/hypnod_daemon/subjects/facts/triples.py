"""The plain relations that a fact's wording states, for the graph."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hypnod_daemon.engine.search.english import STOP_WORDS
from hypnod_daemon.subjects.facts.claims import ANYONE, SPEAKER, claim_of, name_in, relatives_in
from hypnod_daemon.subjects.facts.extraction import Triple

_RELATIONS = {
    "home": ("lives_in", "place"),
    "employer": ("works_at", "organisation"),
    "bank": ("banks_with", "organisation"),
    "car": ("drives", "vehicle"),
    "manager": ("reports_to", "person"),
    "dentist": ("has_dentist", "person"),
    "doctor": ("has_doctor", "person"),
}
_TOOL = r"(?:the )?((?-i:[A-Z][\w.+#-]*\w(?: [A-Z][\w.+#-]*\w)*)|[a-z][\w.+#-]*\w(?=[.,]|$| for\b))"
# Not after a noun, where it only describes something: "the things we use daily".
_OPENS_A_CLAUSE = r"(?:^|(?<=[,;:.] )|(?<=\band )|(?<=\bbut )|(?<=\bso )|(?<=\bnow ))"
_USES = re.compile(
    rf"(?i)(?:^(?P<who>(?-i:[A-Z])\w+) (?:uses|runs on)"
    rf"|{_OPENS_A_CLAUSE}(?:we|i) (?:now |also )?use"
    rf"|\bwe (?:have )?(?:switched|migrated) (?:from \S+ )?to) {_TOOL}"
)
# What may follow the first words of a name or a title: an initial, or "of the Rings".
_REST_OF_A_NAME = r"(?: [A-Z]\.| (?:of |of the |the |de |van )?[A-Z][\w&-]+)*"
_LOST_JOB = re.compile(r"(?i)\b(?:lost|left|quit|old|former|previous|last) (?:my |a |the )?job\b")


def triples_in(text: str, speaker: str, project: str) -> Iterator[Triple]:
    """`project` is whom "we" stands for."""
    for triple in _candidates(text, speaker, project):
        if all(
            end in (speaker, project) or _is_a_name(end) for end in (triple.source, triple.target)
        ):
            yield triple


def _is_a_name(text: str) -> bool:
    """Not "as", "he" or "I've", which stand where a pattern expects a name."""
    is_acronym = len(text) > 1 and text.isupper()
    return is_acronym or " " in text or re.split("['’]", text)[0].lower() not in STOP_WORDS


def _candidates(text: str, speaker: str, project: str) -> Iterator[Triple]:
    claim = claim_of(text)
    # With a capital it is a job's title, as in a list of attendees.
    relatives = {
        kin: name for kin, name in relatives_in(text) if f" {kin.title()}, {name}" not in text
    }
    subject = speaker if claim.subject in (SPEAKER, ANYONE) else name_in(claim.subject)
    for attribute, value in claim.attributes.items() if not claim.is_negative else ():
        is_of_the_speaker = attribute in ("manager", "dentist", "doctor")
        if attribute == "employer" and _LOST_JOB.search(text):
            continue
        if attribute in _RELATIONS and (who := speaker if is_of_the_speaker else subject):
            relation, type = _RELATIONS[attribute]
            yield Triple(who, "person", relation, value, type)
            relatives = {kin: name for kin, name in relatives.items() if name != value}
        elif attribute.startswith("owner of "):
            yield Triple(value, "person", "owns", attribute.removeprefix("owner of "), "project")
    for kin, name in relatives.items():
        yield Triple(
            speaker, "person", f"has_{kin}", name, "" if kin in ("dog", "cat") else "person"
        )
    for what, likes in claim.tastes.items():
        if name := _object_of_taste(what, text):
            yield Triple(speaker, "person", "likes" if likes else "dislikes", name, "")
    if (found := _USES.search(text)) and not claim.is_negative:
        is_personal = found[0].lower().startswith("i ")
        who, type = (speaker, "person") if is_personal else (found["who"] or project, "")
        yield Triple(who, type, "uses", found[2], "tool")


def _object_of_taste(what: str, text: str) -> str:
    """The whole of the name that a phrase of the text begins to give, or ''."""
    if not (name := name_in(what)):
        return ""
    start = re.escape(name)
    if quoted := re.search(
        rf"""(?<!\w)["“']({start}(?!\w)[^"“”]{{0,80}}?)[.,!]?["”'](?!\w)""", text
    ):
        return quoted[1]
    if not what.startswith(name) and re.search(rf"\b(?:the|that|this|your) \w+ {start}!", text):
        return ""  # Whom it is said to: "I love the idea Sam!"
    whole = re.search(rf"\b{start}{_REST_OF_A_NAME}", text)
    return whole[0] if whole else name

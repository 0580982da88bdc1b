"""The plain relations that a fact's wording states, for the graph."""

from __future__ import annotations

import re
from collections.abc import Iterator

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
_USES = re.compile(
    rf"(?i)(?:^(?P<who>(?-i:[A-Z])\w+) (?:uses|runs on)|\b(?:we|i) (?:now |also )?use"
    rf"|\bwe (?:have )?(?:switched|migrated) (?:from \S+ )?to) {_TOOL}"
)


def triples_in(text: str, speaker: str, project: str) -> Iterator[Triple]:
    """`project` is whom "we" stands for."""
    claim, relatives = claim_of(text), dict(relatives_in(text))
    subject = speaker if claim.subject in (SPEAKER, ANYONE) else name_in(claim.subject)
    for attribute, value in claim.attributes.items() if not claim.is_negative else ():
        is_of_the_speaker = attribute in ("manager", "dentist", "doctor")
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
        if subject and (name := name_in(what)):
            yield Triple(subject, "person", "likes" if likes else "dislikes", name, "")
    if (found := _USES.search(text)) and not claim.is_negative:
        is_personal = found[0].lower().startswith("i ")
        who, type = (speaker, "person") if is_personal else (found["who"] or project, "")
        yield Triple(who, type, "uses", found[2], "tool")

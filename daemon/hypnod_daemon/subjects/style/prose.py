"""What is prose in a text, and its fingerprint."""

from __future__ import annotations

import re
from statistics import fmean, pvariance
from typing import NamedTuple

from hypnod_daemon.engine.search.terms import PLAIN_WORD

# Stands for each character of code, so that positions hold and no phrase reaches across it.
_CODE_MARK = "\ufffc"
_FENCE = re.compile(r"[ \t>]{0,12}(?:[-*+] |\d{1,3}\. )?(`{3,}+(?!.*`)|~{3,}+)(.*)")
_INLINE_CODE = re.compile(r"``[^\n]{1,500}?``|`[^`\n]+`")
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"'”’)]?\s+|(?<=[。！？])|\n[ \t]*(?=\n|[-*#] |\d+\. )")
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n")
_QUESTION = re.compile(r"[?？](?![\w?？=])|？(?!？)")
_PASSIVE = re.compile(
    r"\b(?:am|is|are|was|were|be|been|being) (?:not |\w{1,20}ly )?(?:\w{1,30}[^\We]ed|"
    r"\w{2,20}[tkvs]en"
    r"|built|done|made|found|kept|sent|set|run|shown|known|thrown|held|lost|paid|told|read)\b",
    re.IGNORECASE,
)
_FILLERS = frozenset(
    [
        "actually",
        "basically",
        "certainly",
        "clearly",
        "definitely",
        "essentially",
        "honestly",
        "just",
        "literally",
        "obviously",
        "quite",
        "really",
        "simply",
        "totally",
        "truly",
        "very",
        "absolutely",
    ]
)


class Fingerprint(NamedTuple):
    """Figures that describe a text's style, such as the length of its sentences."""

    sentence_length: float = 0
    sentence_variance: float = 0
    type_token_ratio: float = 0
    paragraph_length: float = 0
    passives_per_sentence: float = 0
    fillers_per_thousand: float = 0
    questions_per_thousand: float = 0


def without_code(text: str) -> str:
    """A text with its code blanked out, at the same length. An open fence runs to the end."""
    lines, fence = [], ""
    for line in text.split("\n"):
        found = _FENCE.match(line)
        if fence or found:
            lines.append(_CODE_MARK * len(line))
            if found and not fence:
                fence = found[1]
            elif found and found[1].startswith(fence) and not found[2].strip():
                fence = ""
        else:
            lines.append(_INLINE_CODE.sub(lambda code: _CODE_MARK * len(code[0]), line))
    return "\n".join(lines)


def words_of(text: str) -> list[str]:
    return PLAIN_WORD.findall(text.casefold())


def fingerprint_of(text: str) -> Fingerprint:
    prose = without_code(text)
    if not (words := words_of(prose)):
        return Fingerprint()
    sentences, paragraphs = (
        [length for part in end.split(prose) if (length := len(words_of(part)))]
        for end in (_SENTENCE_END, _PARAGRAPH_END)
    )
    return Fingerprint(
        sentence_length=fmean(sentences),
        sentence_variance=float(pvariance(sentences)),
        type_token_ratio=len(set(words)) / len(words),
        paragraph_length=fmean(paragraphs),
        passives_per_sentence=len(_PASSIVE.findall(prose)) / len(sentences),
        fillers_per_thousand=1000 * sum(word in _FILLERS for word in words) / len(words),
        questions_per_thousand=1000 * len(_QUESTION.findall(prose)) / len(words),
    )

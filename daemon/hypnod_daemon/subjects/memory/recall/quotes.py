"""Cuts a memory down to the sentences that bear on a query."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice

from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.search.passages import PASSAGE_BYTES
from hypnod_daemon.engine.search.sentences import is_code, sentences_of
from hypnod_daemon.engine.search.terms import terms_of
from hypnod_daemon.subjects.memory import cues
from hypnod_daemon.subjects.memory.analysis import statements_in
from hypnod_daemon.subjects.memory.recall.found import Found

# What a keyword, and a name or a number, add to a sentence's cosine.
_KEYWORD, _SPECIFIC = 0.12, 0.04
# What a slight remark and a block of code lose.
_SLIGHT, _CODE = 0.1, 0.15
# A sentence this far behind the best is about something else.
_ELSEWHERE = 0.25
# A message longer than this is cut to what matters even where there is room for all of it.
_ONE_THOUGHT = 240
# Of a longer text, only the best passages are split into sentences.
_SPLIT_WHOLE = 6000
_MOST_LIMITS = 2
# A sentence that goes on from the one before it, or limits it.
_GOES_ON = re.compile(
    r"(?i)\W*(?:but|however|except|unless|only|never|not|no|although|though|actually|instead|so|and"
    r"|he|she|it|they|his|her|its|their|that|this|those|these)\b"
)
_LIMITS = re.compile(
    r"(?i)\W*(?:but|however|except|unless|only|never|although|though|actually|correction|oops"
    r"|(?:(?:sorry|no|wait),? )*(?:i meant?|make that|scratch that|scrap that)|(?:no|wait),)(?!\w)"
)
_CONDITION = re.compile(r"(?i)\b(?:but|except|unless|only (?:if|when|after)|never)\b")


def quote(hit: Found, characters: int) -> str:
    """The whole text if it is no longer than this, and else the best of it, with … for the rest."""
    is_message = hit.row.kind == Kind.MESSAGE
    whole = min(characters // 2 if hit.weak else characters, _ONE_THOUGHT)
    if len(hit.row.text) <= (whole if is_message else characters):
        return hit.row.text
    pieces, scores = _scored_pieces(hit)
    order = sorted(range(len(pieces)), key=lambda n: -scores[n])
    is_chatter = is_message and "\n" not in hit.row.text  # A list's items are short too.
    kept: set[int] = set()
    room = characters
    for number in order:
        if kept and scores[number] < scores[order[0]] - _ELSEWHERE:
            break
        if kept and is_chatter and _is_slight(pieces[number]) and not _LIMITS.match(pieces[number]):
            continue
        # A sentence goes with what limits it, or not at all. What it leans on is a bonus.
        limits = number + 1 < len(pieces) and _LIMITS.match(pieces[number + 1])
        core = {number, number + 1} if limits else {number}
        if not (is_message or kept):
            core.update(islice(_later_limits(pieces, number), _MOST_LIMITS))
        for group in (core, _leaned_on(pieces, number)):
            size = sum(len(pieces[n]) for n in group - kept)
            if size > room and kept:
                break
            kept |= group
            room -= size
    if room < -characters:
        return _around_keywords(hit, _joined(pieces, kept), 2 * characters)
    return _joined(pieces, kept)


def ending(hit: Found, characters: int) -> str:
    """The last sentences of a turn, which are what a reply answers."""
    text = hit.row.text
    if len(text) <= characters:
        return text
    pieces = sentences_of(text[-_SPLIT_WHOLE:])
    sizes = list(accumulate(map(len, reversed(pieces))))
    return "…" + "".join(pieces[-max(bisect_right(sizes, characters), 1) :])[-characters:]


def shorten(text: str, characters: int) -> str:
    """Cut at the end of a word."""
    if len(text) <= characters:
        return text
    cut = text.rfind(" ", characters // 2, characters + 1)
    return text[: cut if cut > 0 else characters] + "…"


def loses_a_condition(text: str, shortened: str) -> bool:
    """Whether `shorten` took away the "but never…" that limits what it kept."""
    kept = len(shortened) - 1
    return shortened != text and bool(_CONDITION.search(text, kept, kept + _ONE_THOUGHT))


def _scored_pieces(hit: Found) -> tuple[list[str], list[float]]:
    """The text in pieces, and how well each bears on the query, on the scale of a cosine."""
    text = hit.row.text
    passages = hit.passages() if len(text.encode()) > PASSAGE_BYTES else [text]
    by_passage = (hit.passage_cosines + [0.0] * len(passages))[: len(passages)]
    if len(text) > _SPLIT_WHOLE:
        return _scored_passages(hit, passages, by_passage)
    pieces = sentences_of(text)
    ends = list(accumulate(map(len, passages)))
    starts = accumulate(map(len, pieces[:-1]), initial=0)
    cosines = [by_passage[bisect_right(ends, start)] for start in starts]
    if hit.sentence_cosines:
        cosines = [min(hit.sentence_cosines)] * len(pieces)
        for number, cosine in zip(statements_in(pieces), hit.sentence_cosines, strict=False):
            cosines[number] = cosine
    return pieces, _with_keywords(hit, pieces, cosines)


def _scored_passages(
    hit: Found, passages: list[str], cosines: list[float]
) -> tuple[list[str], list[float]]:
    """Like `_scored_pieces`, where only the best passage is taken apart."""
    scores = _with_keywords(hit, passages, cosines)
    top = scores.index(max(scores))
    sentences = sentences_of(passages[top])
    passages[top : top + 1] = sentences
    scores[top : top + 1] = _with_keywords(hit, sentences, [scores[top]] * len(sentences))
    return passages, scores


def _with_keywords(hit: Found, pieces: list[str], cosines: list[float]) -> list[float]:
    return [
        cosine + _KEYWORD * keywords + _substance(piece)
        for piece, cosine, keywords in zip(pieces, cosines, hit.keyword_scores(pieces), strict=True)
    ]


def _substance(piece: str) -> float:
    """A model finds "I can't say I mind" close to any question about its speaker."""
    if is_code(piece):
        return -_CODE
    return _SPECIFIC if cues.is_specific(piece) else -_SLIGHT * _is_slight(piece)


def _is_slight(piece: str) -> bool:
    """Whether it is a remark of a few words, or a bare question."""
    if not piece.isascii() or cues.is_specific(piece):
        return False
    return len(terms_of(piece)) < 3 or (piece.rstrip().endswith("?") and " my " not in piece)


def _later_limits(pieces: list[str], number: int) -> Iterator[int]:
    """A note's "But never…" may come long after the permission that it limits."""
    return (n for n in range(number + 1, len(pieces)) if _CONDITION.match(pieces[n].lstrip()))


def _leaned_on(pieces: list[str], number: int) -> set[int]:
    """The sentence before, if this one goes on from it, and likewise the one after."""
    joints = (n for n in (number, number + 1) if 0 < n < len(pieces) and _GOES_ON.match(pieces[n]))
    return {each for n in joints for each in (n - 1, n)}


def _joined(pieces: list[str], kept: Iterable[int]) -> str:
    text, expected = "", 0
    for number in sorted(kept):
        text += ("… " if number > expected else "") + pieces[number]
        expected = number + 1
    return text.rstrip() + (" …" if expected < len(pieces) else "")


def _around_keywords(hit: Found, text: str, characters: int) -> str:
    """A part of one overlong sentence, such as a log, that has the rarest keyword."""
    folded = text.lower()
    found = next((at for term in hit.terms if (at := folded.find(term.text[:5])) >= 0), 0)
    start = text.rfind(" ", 0, max(found - characters // 3, 0)) + 1
    start = start if found - start < characters // 2 else found - characters // 3
    return ("… " if start else "") + shorten(text[start:], characters)

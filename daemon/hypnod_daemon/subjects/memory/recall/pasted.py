"""Finds the question in a prompt that is mostly pasted text, such as a log or an email."""

from __future__ import annotations

import re

from hypnod_daemon.engine.search.sentences import is_code, sentences_of
from hypnod_daemon.engine.search.terms import terms_of
from hypnod_daemon.subjects.memory.cues import FIRST_PERSON, only_asks, phrases, words_of

# Up to this many characters, a query is all question.
_TYPED = 450
# A paragraph up to this long was typed as one thought, and stays whole around its question.
_TYPED_PARAGRAPH = 300
_MOST_QUESTIONS = 3
_TOP_STANDING = 6

_PARAGRAPHS = re.compile(r"\n[ \t\r]*\n")
_QUOTED_OR_CODE = re.compile(r"\s*(?:>|#|//|\d\d[\d:.-]{3})")
_HAS_OPERATORS = re.compile(r"[{}=|]")
_POINTS_AT_IT = phrases("this these above below following attached here it")
# What people say of a pasted text, which says nothing of what the text is about.
_ABOUT_ANY_TEXT = {
    term.hash
    for term in terms_of(
        "mean fix wrong happen see seen explain summarise summarize help think idea error problem "
        "issue text log output message code look check tell please know cause going anything "
        "thoughts advice opinion suggestion sound make sense"
    )
}


def split_prompt(prompt: str) -> tuple[str, str]:
    """The part of a prompt to search for, and the pasted rest, which counts for little.

    The rest is empty where there is no paste, or where the question is only about the paste.
    """
    if len(prompt) <= _TYPED:
        return prompt, ""
    questions = _questions_in(prompt)
    best = max((standing for standing, _ in questions), default=0)
    chosen = [text for standing, text in questions if standing == best]
    question = " ".join(dict.fromkeys(chosen[-_MOST_QUESTIONS:]))
    topics = {term.hash for term in terms_of(question)} - _ABOUT_ANY_TEXT
    if not topics or (len(topics) < 2 and not _POINTS_AT_IT.isdisjoint(words_of(question))):
        return prompt, ""
    return question, prompt


def _questions_in(prompt: str) -> list[tuple[int, str]]:
    """Each question or request, with how likely it is to be the one that the person typed."""
    found = []
    paragraphs = [each for each in _PARAGRAPHS.split(prompt) if each.strip()]
    for number, paragraph in enumerate(paragraphs):
        is_typed = len(paragraph) <= _TYPED_PARAGRAPH and paragraph.strip().count("\n") < 3
        sentences = sentences_of(paragraph)
        for position, sentence in enumerate(sentences):
            if is_code(sentence) or not _asks(sentence):
                continue
            is_first = number == 0 and (is_typed or position == 0)
            is_last = number == len(paragraphs) - 1 and (is_typed or position == len(sentences) - 1)
            standing = 1 + 2 * (is_first or is_last) + is_typed + (len(sentences) == 1)
            standing += not FIRST_PERSON.isdisjoint(words_of(sentence))
            if is_first and is_typed:
                standing = _TOP_STANDING  # A pasted email may well end in a question of its own.
            # A lead-in such as "Unrelated, but here is the log." would blur a question that can
            # stand alone.
            needs_more = is_typed and len(terms_of(sentence)) < 2
            found.append((standing, (paragraph if needs_more else sentence).strip()))
    return found


def _asks(sentence: str) -> bool:
    if len(sentence) > _TYPED or _QUOTED_OR_CODE.match(sentence):
        return False
    if _HAS_OPERATORS.search(sentence):
        return only_asks(sentence.rstrip("?？؟ \n"))  # It must be worded as a question, then.
    return sentence.rstrip().endswith(("?", "？", "؟")) or only_asks(sentence)

"""Tells, in English, the prompts that memories cannot help, and the messages that help none."""

from __future__ import annotations

import re

from hypnod_daemon.engine.search.sentences import sentences_of
from hypnod_daemon.subjects.facts import words_in
from hypnod_daemon.subjects.memory import only_asks

_ROUTINE = words_in(
    "run rerun test suite commit push pull rebase build lint format check fix everything please "
    "pass green branch pr open error failure code file"
)
_RESUMES = re.compile(
    r"(?i)\b(?:where (?:did|were|are|had) (?:we|i|you)(?: (?:stop|get to|leave|left|at)\w*\b|\W*$)"
    r"|(?:pick up|continue|carry on|resume) (?:from )?where(?: (?:we|i|you) (?:left off|stopped))?"
    r"|what(?:'s| is) (?:left|next|still open)\W*$"
    r"|what (?:were|was) (?:we|i) (?:doing|working on))"
)
_TASK = re.compile(
    r"(?i)\W*(?:(?:ok|okay|now|please|then|and|also)\W+)*(?:add|build|fix|make|write|create|rename"
    r"|remove|delete|update|implement|refactor|migrate|move|run|set up|start|commit|do(?! not))\b"
)
_POLITE_TASK = re.compile(r"(?i)\W*(?:can|could|would|will) (?:you|we)\b")
_SHORT = 300


def is_routine(prompt: str) -> bool:
    """Whether it names nothing in particular, as "run the tests" does not."""
    return len(prompt) < _SHORT and not only_asks(prompt) and words_in(prompt) <= _ROUTINE


def asks_to_resume(prompt: str) -> bool:
    """Whether it asks where the work stopped, and for little else."""
    found = _RESUMES.search(prompt) if len(prompt) < _SHORT else None
    return found is not None and len(words_in(prompt.replace(found[0], ""))) < 2


def is_a_question(prompt: str) -> bool:
    """Whether it only wants to know something. "Can you add a test?" sets a task."""
    return len(prompt) < _SHORT and all(
        each.rstrip().endswith("?") and only_asks(each) and not _POLITE_TASK.match(each)
        for each in sentences_of(prompt)
    )


def only_sets_a_task(message: str) -> bool:
    """Whether a person's message tells nothing that lasts beyond the work that it asks for."""
    return len(message) < _SHORT and all(
        _TASK.match(each) or only_asks(each) for each in sentences_of(message)
    )

"""Finds the lessons whose errors are close to one: by the words of their signatures.

A model is of little use here. To it, any two error messages mean much the same.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator

import numpy as np

from hypnod_daemon.engine.search import documents
from hypnod_daemon.engine.search.arrays import best
from hypnod_daemon.engine.search.english import STOP_WORDS
from hypnod_daemon.engine.search.terms import UNSPACED
from hypnod_daemon.engine.search.text_index import TextIndex
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.lessons import rows
from hypnod_daemon.subjects.lessons.rows import Lesson

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_IN_ANY_ERROR = STOP_WORDS | {"error", "err", "fatal", "failed", "exception", "cannot", "unable"}
_MOST_WORDS = 128
# A known error that is wholly part of a longer one, if it has at least so many words.
_CONTAINED, _FEWEST_CONTAINED = 0.8, 3
# Only the same signature is sure.
_CLOSEST = 0.9


class LessonIndex(TextIndex):
    """The keywords of the signatures of a namespace's lessons."""

    corpus = "lesson"


def add_document(tx: Transaction, signature: str) -> int:
    return documents.add_keywords(tx, LessonIndex.corpus, keywords_of(signature))


def keywords_of(signature: str) -> bytes:
    return np.array(_words(signature), "<u4").tobytes()


def close_to(
    view: View, index: LessonIndex, signature: str, least: float, count: int
) -> Iterator[tuple[Lesson, float]]:
    """Closest first, by Dice's coefficient. Of equals, the one that shares the rarer words."""
    words = _words(signature)
    shared, telling = np.zeros(index.size, np.uint8), np.zeros(index.size, np.float32)
    for holders, _ in index.postings.find(words):
        shared[holders] += 1
        if len(holders) < index.size / 4:
            telling[holders] += 1 / (len(holders) + 1)
    slots = np.flatnonzero((shared > 0) & index.alive)
    common, lengths = shared[slots].astype(np.float32), index.lengths[slots]
    closeness = np.minimum(2 * common / (lengths + len(words)), _CLOSEST)
    is_contained = (common == lengths) & (lengths >= _FEWEST_CONTAINED)
    closeness = np.maximum(closeness, _CONTAINED * is_contained)
    slots, closeness = slots[closeness >= least], closeness[closeness >= least]
    order = closeness + 1e-3 * telling[slots] + 1e-12 * slots
    for place in sorted(best(order, count).tolist(), key=lambda place: -order[place]):
        if lesson := rows.by_document(view, int(index.documents[slots[place]])):
            yield lesson, float(closeness[place])


def _words(signature: str) -> list[int]:
    words = dict.fromkeys(_WORD.findall(signature.casefold()))
    hashes = [zlib.crc32(word.encode()) for word in words if word not in _IN_ANY_ERROR]
    return hashes[:_MOST_WORDS]

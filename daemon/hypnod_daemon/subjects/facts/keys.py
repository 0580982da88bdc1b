"""The index by which a statement finds the facts that it may repeat or replace."""

from __future__ import annotations

import math
import zlib
from collections import Counter
from collections.abc import Iterable

from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.facts import rows
from hypnod_daemon.subjects.facts.claims import claim_of, words_in
from hypnod_daemon.subjects.facts.rows import FactRow

# Of the facts with a common key, only the latest are looked at.
_READ_FOR_A_KEY = 100
_MOST_RELATED = 30
# What sharing an attribute counts, and a type of figure, beside a word.
_ATTRIBUTE, _FIGURE = 4.0, 0.5
_REWORDED = "reworded "


def index(tx: Transaction, fact: FactRow) -> None:
    """Give a fact the keys of its present text."""
    keys = {*_weighted_keys(fact.text)}
    if fact.is_reworded:
        keys |= {_REWORDED + word for word in words_in(fact.text)}
    tx.execute("DELETE FROM fact_keys WHERE fact = :fact", fact=fact.seq)
    tx.connection.executemany(
        "INSERT OR IGNORE INTO fact_keys VALUES (?, ?, ?)",
        ((_hash(key), tx.namespace, fact.seq) for key in keys),
    )


def related(view: View, text: str) -> list[FactRow]:
    """The facts that share the most, and the rarest, keys with a text."""
    scores: Counter[int] = Counter()
    for key, weight in _weighted_keys(text).items():
        holders = _holding(view, key)
        scores.update(dict.fromkeys(holders, weight / math.log2(len(holders) + 2)))
    best = sorted(scores, key=lambda seq: (scores[seq], seq))[-_MOST_RELATED:]
    if claim_of(text).swaps:  # "I have entered the Paris race instead" names nothing of the old.
        lasting = f"{rows.STANDS} AND topic != 'event' ORDER BY at DESC LIMIT {_READ_FOR_A_KEY}"
        best += [each.seq for each in rows.FACTS.select(view, lasting)]
    return rows.among(view, set(best))


def reworded_with(view: View, words: Iterable[str]) -> Counter[int]:
    """For the facts whose words are not their sources', how many of these each has."""
    return Counter(seq for word in words for seq in _holding(view, _REWORDED + word))


def _weighted_keys(text: str) -> dict[str, float]:
    claim = claim_of(text)
    return {
        **dict.fromkeys(sorted(words_in(text)), 1.0),
        **{f"figure {each.type}": _FIGURE for each in claim.figures},
        **{f"attribute {name}": _ATTRIBUTE for name in claim.attributes},
    }


def _holding(view: View, key: str) -> list[int]:
    return view.column(
        "SELECT fact FROM fact_keys WHERE key = :key AND namespace = :namespace "
        "ORDER BY fact DESC LIMIT :limit",
        key=_hash(key),
        limit=_READ_FOR_A_KEY,
    )


def _hash(key: str) -> int:
    return zlib.crc32(key.encode())

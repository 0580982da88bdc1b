"""Checks documents against the rows that they were made from, and makes them again."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.store.transaction import Transaction, View

_ROWS_AT_ONCE = 1000


# Keys in `meta`. The documents up to each were made by an earlier release's rules.
OLD_KEYWORDS, OLD_SENTENCES = "old_keywords_up_to", "old_sentences_up_to"


class Corpus(NamedTuple):
    """One subject's searchable texts. Each function is given the id of a document."""

    name: str
    # The table whose column `document` names its documents.
    table: str
    keywords: Callable[[View, int], bytes]
    # The text to embed, or None if it has gone. Without this, documents get no vectors.
    text: Callable[[View, int], str | None] | None = None
    # The sentences that get a vector each, beside the text's passages.
    sentences: Callable[[View, int], list[str]] = lambda view, document: []
    # Renews what else the subject derives from the text, when its keywords are renewed.
    analyse_again: Callable[[Transaction, int], None] = lambda tx, document: None


class Fault(NamedTuple):
    """A search document that disagrees with the row that it was made from."""

    namespace: str
    document: int
    corpus: Corpus
    # Otherwise it is its vectors.
    in_keywords: bool


def faults(view: View, corpus: Corpus, space: Space | None, after: int) -> tuple[list[Fault], int]:
    """Among some documents, in any namespace. Also the last that was looked at, or zero."""
    found, last, old = [], 0, view.meta(OLD_KEYWORDS) or 0
    for namespace, last, terms, model, vectors, is_waiting in view.rows(
        "SELECT t.namespace, t.document, d.terms, d.model, d.vectors, b.document IS NOT NULL "
        f"FROM {corpus.table} t LEFT JOIN documents d ON d.id = t.document "
        "LEFT JOIN backlog b ON b.document = t.document "
        "WHERE t.document > :after ORDER BY t.document LIMIT :limit",
        after=after,
        limit=_ROWS_AT_ONCE,
    ):
        if last > old and not _same_keywords(
            terms, corpus.keywords(View(view.connection, namespace, view.now), last)
        ):
            found.append(Fault(namespace, last, corpus, in_keywords=True))
        if corpus.text and not is_waiting and not _has_vectors(model, vectors, space):
            found.append(Fault(namespace, last, corpus, in_keywords=False))
    return found, last


def _same_keywords(stored: bytes | None, expected: bytes) -> bool:
    if stored == expected:
        return True
    if stored is None or len(stored) != len(expected):
        return False
    ours, theirs = (np.sort(np.frombuffer(each, "<u4")) for each in (stored, expected))
    return np.array_equal(ours, theirs)


def _has_vectors(model: int | None, vectors: bytes | None, space: Space | None) -> bool:
    if not vectors or not any(vectors):
        return False
    return space is None or (model == space.id and len(vectors) % space.dimension == 0)


def repair(tx: Transaction, fault: Fault) -> None:
    corpus, document = fault.corpus, fault.document
    if not tx.value(f"SELECT 1 FROM {corpus.table} WHERE document = :id", id=document):
        return
    values = {"id": document, "corpus": corpus.name, "terms": corpus.keywords(tx, document)}
    tx.execute(
        "INSERT INTO documents (id, namespace, corpus, characters, terms) "
        "VALUES (:id, :namespace, :corpus, 0, :terms) ON CONFLICT DO UPDATE SET terms = :terms",
        **values,
    )
    corpus.analyse_again(tx, document)
    if not fault.in_keywords:
        tx.update("documents", document, model=None, vectors=None, sentences=None)
        tx.execute("REPLACE INTO backlog VALUES (:id, :namespace, :corpus, 0)", **values)
    tx.emit("namespace.repaired", "")
    tx.changes.documents.add(document)
    tx.changes.rebuilt_documents = True

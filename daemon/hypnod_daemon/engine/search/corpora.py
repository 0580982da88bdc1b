"""Checks documents against the rows that they were made from, and makes them again."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hypnod_daemon.engine.search.documents import Space
from hypnod_daemon.engine.store.transaction import Transaction, View

_ROWS_AT_ONCE = 1000


class Corpus(NamedTuple):
    name: str
    # The table whose column `document` names its documents.
    table: str
    keywords: Callable[[View, int], bytes]
    is_embedded: bool = True


class Fault(NamedTuple):
    namespace: str
    document: int
    corpus: Corpus
    # Otherwise it is its vectors.
    in_keywords: bool


def faults(view: View, corpus: Corpus, space: Space | None, after: int) -> tuple[list[Fault], int]:
    """Among some documents, in any namespace. Also the last that was looked at, or zero."""
    found, last = [], 0
    for namespace, last, terms, model, vectors, is_waiting in view.rows(
        "SELECT t.namespace, t.document, d.terms, d.model, d.vectors, b.document IS NOT NULL "
        f"FROM {corpus.table} t LEFT JOIN documents d ON d.id = t.document "
        "LEFT JOIN backlog b ON b.document = t.document "
        "WHERE t.document > :after ORDER BY t.document LIMIT :limit",
        after=after,
        limit=_ROWS_AT_ONCE,
    ):
        if not _same_keywords(
            terms, corpus.keywords(View(view.connection, namespace, view.now), last)
        ):
            found.append(Fault(namespace, last, corpus, in_keywords=True))
        if corpus.is_embedded and not is_waiting and not _has_vectors(model, vectors, space):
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
        "INSERT INTO documents VALUES (:id, :namespace, :corpus, 0, :terms, NULL, NULL) "
        "ON CONFLICT DO UPDATE SET terms = :terms",
        **values,
    )
    if not fault.in_keywords:
        tx.update("documents", document, model=None, vectors=None)
        tx.execute("REPLACE INTO backlog VALUES (:id, :namespace, :corpus, 0)", **values)
    tx.emit("namespace.repaired", "")
    tx.changes.documents.add(document)
    tx.changes.rebuilt_documents = True

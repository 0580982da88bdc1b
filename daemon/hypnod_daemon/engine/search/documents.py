"""The durable side of search: each text's keywords, and its place in the backlog."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from hypnod._contract.errors import InvalidArgument
from hypnod_daemon.engine.search.arrays import Floats
from hypnod_daemon.engine.search.languages import LANGUAGES
from hypnod_daemon.engine.search.vectors import quantize
from hypnod_daemon.engine.store.migrations import Schema
from hypnod_daemon.engine.store.transaction import Transaction, View

SCHEMA = Schema.beside("search", __file__)

Cosine = TypeVar("Cosine", float, Floats)


@dataclass(frozen=True)
class Space:
    """The vectors of one model with one set of settings."""

    id: int
    dimension: int
    # The cosine of two unrelated texts: near 0 for some models and over 0.7 for others.
    baseline: float = 0.0
    # How widely those cosines scatter, where 1 is as with the default model.
    noise: float = 1.0
    # The languages that its model can read.
    languages: frozenset[str] = frozenset(LANGUAGES)

    def closeness(self, cosine: Cosine) -> Cosine:
        """A cosine on a scale that suits any model, where 0 is unrelated and 1 the same."""
        return (cosine - self.baseline) / (1 - self.baseline)

    def admit(self, numbers: Sequence[float]) -> Floats:
        """A caller's vector, if it can belong here."""
        vector = np.fromiter(numbers, np.float32, len(numbers))
        if len(vector) != self.dimension:
            raise InvalidArgument(
                f"vector has {len(vector)} numbers, but the model's have {self.dimension}.",
                "BAD_VECTOR",
            )
        if not 0 < np.abs(vector).max() < 1e18:
            raise InvalidArgument("vector must be finite, and not all zeros.", "BAD_VECTOR")
        return vector


@dataclass(frozen=True)
class SuppliedVector:
    """A vector that a caller gave for a text, with the model that it is meant for."""

    model: int
    exact: bytes
    quantized: bytes

    @classmethod
    def of(cls, model: int, vector: Floats) -> SuppliedVector:
        return cls(model, vector.astype("<f4").tobytes(), quantize(vector))

    @classmethod
    def stored(cls, model: int, exact: bytes) -> SuppliedVector:
        return cls.of(model, np.frombuffer(exact, "<f4"))


def add(
    transaction: Transaction,
    corpus: str,
    text: str,
    terms: bytes,
    supplied: SuppliedVector | None = None,
) -> int:
    """Add a document for a text, with keywords from `terms.pack`, and return its id."""
    document = transaction.insert(
        "documents",
        corpus=corpus,
        characters=len(text),
        terms=terms,
        model=supplied and supplied.model,
        vectors=supplied and supplied.quantized,
    )
    if supplied is None:
        transaction.insert("backlog", document=document, corpus=corpus)
    else:
        transaction.connection.execute(
            "INSERT INTO supplied_vectors VALUES (?, ?, ?)",
            (document, supplied.model, supplied.exact),
        )
    transaction.changes.documents.add(document)
    return document


def add_keywords(transaction: Transaction, corpus: str, terms: bytes) -> int:
    """Add a document that never gets a vector."""
    document = transaction.insert("documents", corpus=corpus, characters=0, terms=terms)
    transaction.changes.documents.add(document)
    return document


def supplied_for(view: View, document: int) -> SuppliedVector | None:
    row = view.row("SELECT model, vector FROM supplied_vectors WHERE document = :id", id=document)
    return SuppliedVector.stored(*row) if row else None


def supplied_under(
    transaction: Transaction, name: str, fingerprint: str, exact: bytes
) -> SuppliedVector:
    """A caller's vector for a model that this file may not have seen."""
    model, dimension = transaction.row(
        "INSERT INTO models VALUES (NULL, :fingerprint, :name, :dimension) "
        "ON CONFLICT DO UPDATE SET name = name RETURNING id, dimension",
        fingerprint=fingerprint,
        name=name,
        dimension=len(exact) // 4,
    )
    if len(exact) != 4 * dimension:
        raise InvalidArgument(f"vector must have its model's {dimension} numbers.", "BAD_VECTOR")
    return SuppliedVector.stored(model, exact)


def remove(transaction: Transaction, document: int) -> None:
    transaction.execute("DELETE FROM documents WHERE id = :id", id=document)
    transaction.changes.documents.add(document)


def adopt_space(transaction: Transaction, fingerprint: str, name: str, dimension: int) -> int:
    """Make a model the current one, and queue whatever has vectors from another."""
    model: int = transaction.value(
        "INSERT INTO models VALUES (NULL, :fingerprint, :name, :dimension) "
        "ON CONFLICT DO UPDATE SET name = :name RETURNING id",
        fingerprint=fingerprint,
        name=name,
        dimension=dimension,
    )
    if transaction.meta("model_id") != model:
        transaction.set_meta("model_id", model)
        transaction.execute(
            "DELETE FROM backlog WHERE (SELECT model FROM documents WHERE id = document) = :model",
            model=model,
        )
        transaction.execute(
            "INSERT OR IGNORE INTO backlog (document, namespace, corpus) "
            "SELECT id, namespace, corpus FROM documents WHERE model != :model",
            model=model,
        )
    transaction.execute("UPDATE backlog SET failed = 0 WHERE failed")
    return model

"""Stores a version of a memory with its search document, and tells search how to read one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hypnod._contract.kinds import Kind
from hypnod_daemon.engine.search import documents
from hypnod_daemon.engine.search.corpora import Corpus
from hypnod_daemon.engine.search.documents import SuppliedVector
from hypnod_daemon.engine.search.sentences import sentences_of
from hypnod_daemon.engine.store.transaction import Transaction, View
from hypnod_daemon.subjects.memory import rows
from hypnod_daemon.subjects.memory.analysis import Analysis, statements_in
from hypnod_daemon.subjects.memory.cues import BY_ASSISTANT
from hypnod_daemon.subjects.memory.speakers import is_assistant


def analyse(author: str, text: str) -> Analysis:
    """Analyse a version's text for search. It can be slow, so call it before the transaction."""
    return Analysis.of(text, rows.with_author(author, text))


def add_memory(
    tx: Transaction,
    memory: Mapping[str, Any],
    version: Mapping[str, Any],
    analysis: Analysis,
    supplied: SuppliedVector | None,
) -> tuple[int, int]:
    """Insert a memory and its current version, given their columns. Return `seq` and `document`."""
    document = documents.add(tx, rows.CORPUS, version["text"], analysis.terms, supplied)
    seq = tx.insert("memories", document=document, **memory)
    _insert(tx, seq, document, version, analysis)
    return seq, document


def add_version(
    tx: Transaction,
    seq: int,
    version: Mapping[str, Any],
    analysis: Analysis | None = None,
    supplied: SuppliedVector | None = None,
) -> int:
    """Insert a further version of a memory, given its columns. Return its `document`."""
    analysis = analysis or analyse(version["author"], version["text"])
    document = documents.add(tx, rows.CORPUS, version["text"], analysis.terms, supplied)
    _insert(tx, seq, document, version, analysis)
    return document


def _insert(
    tx: Transaction, seq: int, document: int, version: Mapping[str, Any], analysis: Analysis
) -> None:
    derived = _derived(analysis, version["author"], version["metadata"])
    tx.insert("memory_versions", document=document, memory=seq, **derived, **version)


def _derived(analysis: Analysis, author: str, metadata: str) -> dict[str, int]:
    return {
        "cues": analysis.cues | (BY_ASSISTANT if is_assistant(author, metadata) else 0),
        "language": analysis.language,
        "template": analysis.template,
    }


def _keywords(view: View, document: int) -> bytes:
    row = view.row("SELECT author, text FROM memory_versions WHERE document = :id", id=document)
    return analyse(*row).terms if row else b""


def _analyse_again(tx: Transaction, document: int) -> None:
    author, metadata, text = tx.row(
        "SELECT author, metadata, text FROM memory_versions WHERE document = :id", id=document
    )
    tx.update("memory_versions", document, **_derived(analyse(author, text), author, metadata))


def _statements(view: View, document: int) -> list[str]:
    """An assistant's messages get none: they are most of a chat's text, and seldom the answer."""
    row = view.row(
        "SELECT author, metadata, text FROM memory_versions CROSS JOIN memories ON seq = memory "
        "WHERE memory_versions.document = :id AND kind = :kind",
        id=document,
        kind=Kind.MESSAGE.value,
    )
    if row is None or is_assistant(row[0], row[1]):
        return []
    sentences = sentences_of(row[2])
    return [rows.with_author(row[0], sentences[n].strip()) for n in statements_in(sentences)]


CORPUS = Corpus(
    rows.CORPUS,
    "memory_versions",
    keywords=_keywords,
    text=rows.searchable_text,
    sentences=_statements,
    analyse_again=_analyse_again,
)

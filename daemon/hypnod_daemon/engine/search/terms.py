"""Cuts text into keywords, the same way for what is stored and what is asked.

A keyword is kept as a 32-bit hash. So an index needs no vocabulary, and erasing a text leaves no
word of it in one. Stored keywords depend on these rules: a change to them needs a migration.
"""

from __future__ import annotations

import re
import sys
import unicodedata
import zlib
from array import array
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import apsw

from hypnod_daemon.engine.search import languages
from hypnod_daemon.engine.search.english import BASE_FORMS, STOP_WORDS

# Scripts that are written without spaces, or with endings joined on: Thai, Lao, Burmese, Khmer,
# kana, Han and Hangul.
_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\uac00-\ud7af{_HAN}"
# `\w` leaves out combining marks, which are the vowels of many scripts.
MARKS = "\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = rf"(?:[^\W_{UNSPACED}]|[{MARKS}])++"
_TOKEN = re.compile(rf"(?P<unspaced>[{UNSPACED}]+)|{_WORD}(?:[-_.+]{{1,2}}{_WORD})*+(?:\+\+|#)?")
_WORDS = re.compile(_WORD)
# For counting and comparing words: each character of a script without spaces is one.
PLAIN_WORD = re.compile(rf"[{UNSPACED}]|{_WORD}(?:[-_'’]{_WORD})*")
_IS_HAN = re.compile(f"[{_HAN}]").match
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_HUMPS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_COMMIT = re.compile(r"(?=[a-f]*\d)[0-9a-f]{7,64}")
_LOOKS_LIKE_CODE = re.compile(r"\d|_|[a-z][A-Z]|[A-Z]{5}|\w\w\.\w\w")
_SHORT_COMMIT = 7
_LONGEST_CACHED = 48
_SLICE = 256

# SQLite's Porter stemmer never changes, as stored keywords require.
_stemmer_owner = apsw.Connection(":memory:")
_porter = _stemmer_owner.fts5_tokenizer("porter", ["ascii"])


class Term(NamedTuple):
    """A keyword of a text, with the hash that it is indexed under."""

    hash: int
    text: str
    # Exact names such as PAY-4412 or getUserById, which no near miss can stand in for.
    is_identifier: bool


def terms_of(text: str) -> list[Term]:
    """A text's keywords, in order and with repeats. Stop words count only if it has no others."""
    terms = [term for chunk in text.split() for term in _chunk_terms(chunk)]
    return terms or [_term(word) for word in _WORDS.findall(text.casefold()) or text.split()]


def pack(text: str) -> bytes:
    """A text's keywords, as they are stored."""
    return _packed(term.hash for term in terms_of(text))


def pack_stems(text: str, language: str) -> bytes:
    """The further keywords of a text that is not English: the stem of each word."""
    return _packed(_stem_hashes(_words(text), language)) if language in languages.STEMMED else b""


def other_forms(text: str) -> dict[int, set[int]]:
    """For the hash of each word of a query, the hashes of its stems in every language.

    A query is too short to tell its language, and each stem matches only texts in its own.
    """
    words = [word for word in dict.fromkeys(_words(text)) if _chunk_terms(word)]
    stems = zip(*(_stem_hashes(words, each) for each in languages.STEMMED), strict=True)
    return {_chunk_terms(word)[0].hash: set(each) for word, each in zip(words, stems, strict=True)}


def _words(text: str) -> list[str]:
    return _WORDS.findall(_normalized("NFKC", text).lower())


def _stem_hashes(words: list[str], language: str) -> list[int]:
    return [_term(f"{language}:{_fold(stem)}").hash for stem in languages.stems(words, language)]


def _packed(keywords: Iterable[int]) -> bytes:
    hashes = array("I", keywords)
    if sys.byteorder == "big":
        hashes.byteswap()
    return hashes.tobytes()


def _chunk_terms(chunk: str) -> tuple[Term, ...]:
    return _cached(chunk) if len(chunk) <= _LONGEST_CACHED else _analyse(chunk)


def _analyse(chunk: str) -> tuple[Term, ...]:
    terms: list[Term] = []
    for token in _TOKEN.finditer(_normalized("NFKC", chunk)):
        terms += _character_pairs(token[0]) if token["unspaced"] else _token_terms(token[0])
    return tuple(terms)


_cached = lru_cache(maxsize=20_000)(_analyse)


def _character_pairs(run: str) -> Iterator[Term]:
    """Keywords for a script without spaces: each pair of characters, and each Han one."""
    yield from (_term(run[start : start + 2]) for start in range(len(run) - 1))
    yield from (_term(character) for character in run if len(run) == 1 or _IS_HAN(character))


def _token_terms(token: str) -> Iterator[Term]:
    folded = _fold(token)
    is_code = bool(_LOOKS_LIKE_CODE.search(token))
    if _COMMIT.fullmatch(folded) and not folded.isdigit():
        # A commit is stored in full and asked for by its start, or the other way round.
        yield from (_term(form, True) for form in dict.fromkeys([folded, folded[:_SHORT_COMMIT]]))
        return
    words = _WORDS.findall(token)
    if words != [token]:
        yield _term(folded, is_code)
    for word in words:
        yield from _word_terms(word, is_identifier=is_code and word == token)
        humps = _HUMPS.findall(word) if word.isascii() else []
        if len(humps) > 1:
            for hump in humps:
                yield from _word_terms(hump) if len(hump) > 1 else ()


def _word_terms(word: str, *, is_identifier: bool = False) -> Iterator[Term]:
    folded = _fold(word)
    is_acronym = len(word) > 1 and word.isupper()  # IT and US are not "it" and "us".
    if folded and (is_acronym or folded not in STOP_WORDS):
        yield _term(_stem(folded), is_identifier)


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    bare = _ACCENTS.sub("", _normalized("NFD", word.casefold()))
    return _normalized("NFC", bare)


def _normalized(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    """Normalize Unicode in slices: Python takes quadratic time over many combining marks."""
    slices = (text[start : start + _SLICE] for start in range(0, len(text), _SLICE))
    return "".join(unicodedata.normalize(form, each) for each in slices)


def _stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    stems: Any = _porter(BASE_FORMS.get(word, word).encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
    return str(stems[0][2])


def _term(text: str, is_identifier: bool = False) -> Term:
    return Term(zlib.crc32(text.encode()), text, is_identifier)

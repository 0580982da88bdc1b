"""All that search derives from a memory's text. It is never exported, and can be made again."""

from __future__ import annotations

import re
import zlib
from typing import NamedTuple

from hypnod_daemon.engine.search import languages, terms
from hypnod_daemon.engine.search.sentences import is_code, sentences_of
from hypnod_daemon.subjects.memory import cues

# Of a memory that an earlier release stored, until the upgrade has reached it.
NO_TEMPLATE = 0

# Only this many sentences of a message get a vector each. Its passages cover the rest.
_MOST_SENTENCES, _SENTENCE_CHARACTERS = 24, 6000

_DATE_NAMES = cues.WEEKDAYS | cues.MONTHS | {"may", "sept", "tues", "thurs"}
_DATE_NAMES |= {name[:3] for name in _DATE_NAMES}
_NUMBERS = re.compile(r"0(?: 0)+")
# Options keep their case, and symbols count: -v is not -V, and C++ is not C#.
_TOKENS = re.compile(r"(?<!\S)-+[A-Za-z]\w*|[^\W_]+|[<>=+#&|*~^]")
_HAS_DIGIT = re.compile(r"\d").search


class Analysis(NamedTuple):
    """What is derived from a text, whoever said it."""

    terms: bytes
    cues: int
    # Its position in `LANGUAGES`.
    language: int
    # Equal for texts that differ only in their numbers and dates.
    template: int

    @classmethod
    def of(cls, text: str, indexed: str) -> Analysis:
        """Analyse a text. `indexed` is the same with its author, from which the keywords come."""
        found = cues.cues_of(text, sentences_of(text[: cues.READ_CHARACTERS]))
        guess = languages.guess(text)
        stems = (terms.pack_stems(text, each) for each in (guess.language, *guess.rivals))
        keywords = terms.pack(indexed) + b"".join(stems)
        return cls(keywords, found, languages.LANGUAGES.index(guess.certain), _template(text))


def is_figure(word: str) -> bool:
    """Whether a word in lower case is a number or part of a date, which a template leaves out."""
    return word in _DATE_NAMES or bool(_HAS_DIGIT(word))


def _template(text: str) -> int:
    tokens = _TOKENS.findall(text, 0, cues.READ_CHARACTERS)
    words = [token if token[0] == "-" else token.lower() for token in tokens]
    masked = " ".join("0" if is_figure(word) else word for word in words)
    rest = text[cues.READ_CHARACTERS :] if words else text
    return zlib.crc32((_NUMBERS.sub("0", masked) + rest).encode())


def statements_in(sentences: list[str]) -> list[int]:
    """The positions of those of a person's sentences that get a vector of their own.

    One vector for "Biscuit was sick again. He's a beagle. Should I worry?" is close to no question
    about any of the three.
    """
    if len(sentences) < 2:
        return []
    positions: list[int] = []
    read = 0
    for position, sentence in enumerate(sentences):
        if read > _SENTENCE_CHARACTERS or len(positions) == _MOST_SENTENCES:
            break
        read += len(sentence)
        is_one_word = sentence.isascii() and " " not in sentence.strip()
        if not (is_one_word or is_code(sentence) or cues.only_asks(sentence)):
            positions.append(position)
    return positions

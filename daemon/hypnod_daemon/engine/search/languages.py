"""Tells a text's language by its script and its function words, and stems words in it.

A statistical detector is no better on notes of a few words, and the good ones need 70 MB of RAM.
Stored keywords depend on these rules: a change to them needs a migration.
"""

from __future__ import annotations

import re
import threading
from collections import Counter
from functools import cache
from typing import NamedTuple

import Stemmer
from stop_words import LANGUAGE_MAPPING, get_stop_words

from hypnod_daemon.engine.search.english import STOP_WORDS

# Also stands for code, names and whatever else is too short to tell.
ENGLISH = "en"
_LATIN = ("de", "es", "fr", "it", "pt", "nl", "pl", "sv", "da", "nb", "fi", "cs", "hu", "ro", "tr")
STEMMED = (*_LATIN, "ru", "el")
# A language is stored as its position here, so new ones go at the end.
LANGUAGES = (ENGLISH, *STEMMED, "ja", "ko", "zh", "und")

_SCRIPTS = {
    "ru": re.compile("[\u0400-\u04ff]"),
    "el": re.compile("[\u0370-\u03ff]"),
    "ja": re.compile("[\u3041-\u30ff]"),
    "ko": re.compile("[\uac00-\ud7af]"),
    "zh": re.compile("[\u3400-\u9fff]"),
}
_OWN_LETTERS = {
    "de": "äöüß", "es": "áéíóúñ¿¡", "fr": "àâçéèêëîôùûœ", "it": "àèéìòù", "pt": "áâãàçéêíóôõú",
    "nl": "ëï", "pl": "ąćęłńóśźż", "sv": "åäö", "da": "åæø", "nb": "åæø", "fi": "äö",
    "cs": "áčďéěíňřšťúůýž", "hu": "áéíóöőúüű", "ro": "ăâîșț", "tr": "çğıöşü",
}  # fmt: skip
_WORDS = re.compile(r"[^\W\d_]+")
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u024f\u1e00-\u1eff]")
# Paths, addresses and identifiers have parts such as "de" and "os" that are no words.
_CODE = re.compile(r"\S*[/\\_=@]\S*|\w+(?:\.\w+)+")
_READ_CHARACTERS = 400
_MOST_RIVALS = 3
# Everyday English words that are function words elsewhere. The library's English list is no guide
# to words this short, as it has every country code.
_SHORT_ENGLISH = (
    "go out off up if one two ten six new old day use see say may get put let run car son man men "
    "cat dog top end set key log app add ago via per pro pre non max min sit tag tip job bad big"
)


class Guess(NamedTuple):
    """A text's likeliest language."""

    language: str
    # False where one word could have misled, as in "the La Jolla office".
    is_sure: bool = False
    # Others that are nearly as likely.
    rivals: tuple[str, ...] = ()

    @property
    def certain(self) -> str:
        """The language if it is sure, and else English."""
        return self.language if self.is_sure else ENGLISH


def guess(text: str) -> Guess:
    """The language of a text's beginning."""
    start = text[:_READ_CHARACTERS].lower()
    words = _WORDS.findall(" ".join(each for each in start.split() if not _CODE.fullmatch(each)))
    if not start.isascii() and (language := _by_script("".join(words))):
        return Guess(language, is_sure=True)
    # A single letter is as likely to be a variable.
    distinct = {word for word in words if len(word) > 1 or not word.isascii()}
    known = _function_words()
    votes = Counter(language for word in distinct for language in known.get(word, ()))
    by_letters = (
        []
        if start.isascii()
        else [language for language in _LATIN if not set(_OWN_LETTERS[language]).isdisjoint(start)]
    )
    votes.update(by_letters)
    votes = Counter({language: votes[language] for language in _LATIN if votes[language]})
    language = max(_LATIN, key=votes.__getitem__)
    # "Was" and "in" are both German and English, so they are evidence for neither.
    theirs, ours = distinct & function_words_of(language), distinct & _english_words()
    foreign, english = len(theirs - ours) + (language in by_letters), len(ours - theirs)
    if foreign <= english:
        return Guess(ENGLISH)
    close = (each for each, its in votes.most_common() if its >= votes[language] - 1)
    rivals = [each for each in close if each != language]
    return Guess(language, foreign >= 2 and foreign > 2 * english, tuple(rivals[:_MOST_RIVALS]))


def _by_script(letters: str) -> str | None:
    # A character of Chinese or Japanese says as much as several letters.
    if len(_NOT_LATIN.findall(letters)) * 4 <= len(letters):
        return None
    return next((name for name, script in _SCRIPTS.items() if script.search(letters)), "und")


@cache
def function_words_of(language: str) -> frozenset[str]:
    """Articles, pronouns and the like, in lower case. Empty for a language without a list."""
    return frozenset(get_stop_words(language) if language in LANGUAGE_MAPPING else ())


@cache
def _function_words() -> dict[str, list[str]]:
    """The languages in Latin script that each is a function word of."""
    found: dict[str, list[str]] = {}
    for language in _LATIN:
        for word in function_words_of(language):
            found.setdefault(word, []).append(language)
    return found


@cache
def _english_words() -> frozenset[str]:
    longer = (word for word in function_words_of(ENGLISH) if len(word) > 3)
    return STOP_WORDS.union(longer, _SHORT_ENGLISH.split())


# A stemmer keeps state while it works.
_stemmers = threading.local()


def stems(words: list[str], language: str) -> list[str]:
    """The Snowball stems of words in lower case, in one of `STEMMED`."""
    if not hasattr(_stemmers, language):
        setattr(_stemmers, language, Stemmer.Stemmer(LANGUAGE_MAPPING[language], 0))
    found: list[str] = getattr(_stemmers, language).stemWords(words)
    return found

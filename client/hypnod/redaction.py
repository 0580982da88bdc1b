"""Removes private spans, well-known secrets and recalled blocks from text before it reaches a disk.

Every expression here runs in time linear in the text: each starts at a literal and bounds or
possesses its repeats.
"""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from hypnod.frame import without_blocks
from hypnod.text import clean

REDACTED = "[REDACTED]"
_ONLY_RECALLED = "[recalled memories]"

_PRIVATE_TAG = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?>", re.IGNORECASE)

_TOKENS = (
    r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",  # AWS
    r"gh[pousr]_[A-Za-z0-9]{30,}+",  # GitHub
    r"github_pat_\w{30,}+",
    r"glpat-[\w-]{20,}+",  # GitLab
    r"sk-(?=[\w-]{0,200}?[0-9A-Z])[\w-]{20,}+",  # OpenAI, Anthropic; not a long kebab-case name
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+",  # Stripe
    r"xox[abeprs]-[\w-]{10,}+",  # Slack
    r"AIza[\w-]{35}",  # Google
    r"hf_[A-Za-z0-9]{30,}+",  # Hugging Face
    r"npm_[A-Za-z0-9]{36}",
    r"pypi-AgE[\w-]{40,}+",
    r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+",  # JSON Web Token
)
_SECRET_NAME = "(?:password|passwd|secret|token|(?:api|access|secret|private)[_-]?key)"
_ASSIGNS = re.compile(r"[=:]")
_ASSIGNED = rf"""(?i:{_SECRET_NAME})["']?[ \t]{{0,4}}[=:][ \t]{{0,4}}"""
_LITERAL = r"(?!\[REDACTED\]|[$<{])"  # Not a reference such as $DB_PASSWORD.
_HAS_DIGIT = r"""(?=[^\d\s"'()\[\]]{0,64}+\d)"""
_BARE = r"""[^\s"'()\[\]]"""
_SAME_COMMAND = r"(?:[^\s|;&]{1,64} ){0,8}?"
_PRIVATE_KEY = r"[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"

# Each shape has a cheap test that rules most texts out, and a group `keep` for what stays.
_SHAPES = [
    (
        re.compile(r"-----BEGIN "),
        rf"(?s)(?P<keep>)-----BEGIN {_PRIVATE_KEY}.*?(?:-----END {_PRIVATE_KEY}|\Z)",
    ),
    (re.compile(r"[\w-]{15}"), rf"(?a)(?P<keep>)(?<![\w-])(?:{'|'.join(_TOKENS)})"),
    (re.compile(r"://"), r"(?P<keep>://[^\s/:@]{0,256}:)(?!\[REDACTED\])[^\s/?#]{1,256}(?=@)"),
    (
        re.compile(r"[Bb](?:earer|asic) "),
        r"(?P<keep>\b[Bb]earer |(?i:authorization): [Bb]asic )"
        r"(?=[\w.~+/-]{0,200}?[0-9=])[\w.~+/=-]{16,}+",
    ),
    (
        _ASSIGNS,
        rf"""(?P<keep>{_ASSIGNED}(?P<q>["'])){_LITERAL}(?:(?!(?P=q)).){{6,256}}(?=(?P=q))""",
    ),
    (
        re.compile(r"\s-|_key "),
        rf"(?P<keep>(?i:\s--[a-z-]{{0,20}}?{_SECRET_NAME}|aws_secret_access_key) "
        rf"|\s(?:-u|--user) [^\s:]{{1,64}}:(?!\d+\b)|\b(?:mysql\w{{0,8}} {_SAME_COMMAND}-p"
        rf"|redis-cli {_SAME_COMMAND}-a |sshpass -p ))"
        rf"""["']?{_LITERAL}{_HAS_DIGIT}{_BARE}{{4,256}}+["']?""",
    ),
    # Unquoted, a value must have a digit and no brackets, or be set as an environment variable is:
    # "password: required" is prose, and "api_key = load(path2)" is code.
    (
        _ASSIGNS,
        rf"(?P<keep>{_ASSIGNED}){_LITERAL}{_HAS_DIGIT}{_BARE}{{6,256}}+(?![(\[])",
    ),
    (_ASSIGNS, rf"(?P<keep>(?:{_SECRET_NAME.upper()})=){_LITERAL}{_BARE}{{6,}}+"),
]
# On first use, since a short-lived process meets few of them.
_compiled = cache(re.compile)
# A field that is just called "token" more often holds a word or a symbol than a secret.
_SECRET_FIELD = re.compile(rf"(?!\Atoken){_SECRET_NAME}\Z", re.IGNORECASE)


class Redactor:
    """Redacts the parts of one record, and counts the spans that it replaced."""

    def __init__(self, *, secrets: bool = True) -> None:
        self._secrets = secrets
        self.count = 0

    def text(self, text: str) -> str:
        text = self._without_private_spans(self._without_recalled_blocks(clean(text)))
        if self._secrets:
            for hint, shape in _SHAPES:
                if hint.search(text):
                    text, found = _compiled(shape).subn(rf"\g<keep>{REDACTED}", text)
                    self.count += found
        return text

    def value(self, value: Any, *, by_field: bool = True) -> Any:
        """Redact every string in a JSON value, and `by_field` whatever is named like a secret."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item, by_field=by_field) for item in value]
        if isinstance(value, dict):
            if not by_field:
                return {self.text(k): self.value(v, by_field=False) for k, v in value.items()}
            return {self.text(name): self._field(name, item) for name, item in value.items()}
        return value

    def _field(self, name: str, value: Any) -> Any:
        is_set = value and value is not True and value != REDACTED
        if self._secrets and is_set and _SECRET_FIELD.search(name):
            self.count += 1
            return REDACTED
        return self.value(value)

    def _without_recalled_blocks(self, text: str) -> str:
        """Stored again, recalled text would outlive its erasure and crowd out what is new."""
        rest, blocks = without_blocks(text)
        self.count += blocks
        return (rest.strip() or _ONLY_RECALLED) if blocks else text

    def _without_private_spans(self, text: str) -> str:
        """Spans nest, and one that is never closed runs to the end: err towards hiding."""
        kept: list[str] = []
        depth = position = 0
        for tag in _PRIVATE_TAG.finditer(text):
            if not tag[1]:
                if depth == 0:
                    kept += [text[position : tag.start()], REDACTED]
                    self.count += 1
                depth += 1
            elif depth:
                depth -= 1
                position = tag.end()
        return "".join(kept) + ("" if depth else text[position:])

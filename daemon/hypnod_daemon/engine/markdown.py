"""Keeps stored text from acting as Markdown."""

from __future__ import annotations

import re

from hypnod._contract.text import one_line

# An underscore inside a word is not markup, and names in code are full of them.
_INLINE = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w{1,32};)|(?<![^\W_])_|_(?![^\W_])|#$")
_OPENS_A_BLOCK = re.compile(r"^(\d{0,9})((?<=\d)[.)](?= |$)|(?<!\d)[#+=-])")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escaped(line: str) -> str:
    line = _INLINE.sub(r"\\\g<0>", _CONTROL.sub("\ufffd", line.strip()))
    return _OPENS_A_BLOCK.sub(r"\1\\\2", line)


def inline(text: str, width: int = 200) -> str:
    """Text as escaped Markdown on one line, cut to a width."""
    return escaped(one_line(text, width))

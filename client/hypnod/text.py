"""Turns text as it arrives into text that can be stored."""

from __future__ import annotations

import codecs

REPLACEMENT = "\ufffd"

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(start: bytes) -> str:
    return next((name for mark, name in _MARKS if start.startswith(mark)), "utf-8-sig")


def decode(raw: bytes, *, lenient: bool = False) -> str:
    """Read a file's bytes as editors save them: any byte-order mark, any line ending."""
    try:
        text = raw.decode(encoding_of(raw), "replace" if lenient else "strict")
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not UTF-8; save the text as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def clean(text: str) -> str:
    """Replace half emoji, which UTF-8 cannot carry, and NULs, at which SQLite's tools stop."""
    if not isinstance(text, str):
        raise TypeError(f"expected text, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", REPLACEMENT)

"""Turns the bytes of people's files and pipes into text."""

from __future__ import annotations

UTF_8 = "utf-8-sig"

# What editors and spreadsheets save in. Among rarer ones, a short text fits too many.
_WESTERN = "cp1252"
_USUAL = [
    *("utf_8", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"),
    *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949, 950)),
    "gb18030",
]


def encoding_of(sample: bytes) -> str:
    """The likeliest encoding, or UTF-8 if none fits."""
    if b"\0" not in sample and _is_mostly_utf_8(sample):
        return UTF_8
    # Only now, since hooks read their config through here and must start quickly.
    from charset_normalizer import from_bytes
    from charset_normalizer.utils import identify_sig_or_bom

    found, _ = identify_sig_or_bom(sample)
    if not found and (matches := from_bytes(sample, cp_isolation=_USUAL)):
        # A few accents fit many code pages equally well, and the library then goes by their names.
        tied = (each for each in matches if each.chaos <= matches[0].chaos)
        is_western = any(_WESTERN in each.could_be_from_charset for each in tied)
        found = _WESTERN if is_western and b"\0" not in sample else matches[0].encoding
    return UTF_8 if found in (None, "utf_8") else str(found)


def _is_mostly_utf_8(sample: bytes) -> bool:
    """One damaged character must not get all the sound ones read as a code page."""
    sound = sample.decode(errors="ignore")
    damaged_bytes = len(sample) - len(sound.encode())
    return damaged_bytes <= len(sound) - len(sound.encode("ascii", "ignore"))


def decode(raw: bytes, *, lenient: bool = False) -> str:
    """Read a file as editors save it, with any line ending. Raises ValueError unless `lenient`."""
    try:
        text = decode_value(raw) if lenient else raw.decode(encoding_of(raw))
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not text; save it as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode_value(raw: bytes, encoding: str | None = None) -> str:
    """Read bytes that nobody can save again. One that fits no character is kept as an escape."""
    return raw.decode(encoding or encoding_of(raw), "backslashreplace")

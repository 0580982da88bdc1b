"""Makes a string fit to be stored, or to be shown on one line."""

from __future__ import annotations

REPLACEMENT = "\ufffd"


def clean(text: str) -> str:
    """Replace half emoji, which UTF-8 cannot carry, and NULs, at which SQLite's tools stop."""
    if not isinstance(text, str):
        raise TypeError(f"expected text, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError:
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", REPLACEMENT)


def one_line(text: str, width: int = 300, mark: str = "…") -> str:
    """Collapse all white space, and cut the text to `width` characters, ending a cut in `mark`."""
    line = " ".join(text.split(maxsplit=width + 1)[: width + 1])
    return line if len(line) <= width else line[: width - len(mark)] + mark

"""When two texts say the same so surely that sleep may merge them unasked.

No measure of similarity can decide that: "Ann reports to Bob" and its reverse are closer than most
true paraphrases. So only differences that cannot carry meaning are set aside.
"""

from __future__ import annotations

import re
import unicodedata

_LONGEST = 4000
# In code, paths and tables, a capital, a dot or a space does carry meaning.
_NOT_PROSE = re.compile(r"[\n\r\t`=;|\\<>{}\[\]$*^~]| --?\w| [./]")
_QUOTES = re.compile(r"""["“”«»]|(?<!\w)['‘]""")
_SPACES = re.compile("[ \u00a0]+")
_CAPITALIZED_WORD = re.compile(r"[^\W\d_]+(?:['’]\w+)?(?=[ ,:]|$)")
_FINAL_STOP = re.compile(r"(?<=[\w)%\"”'’])[.。]\Z")


def plain_form(text: str) -> str:
    """Equal for texts that differ only in Unicode form, an initial capital, a final full stop or
    spacing within one line of prose."""
    if len(text) > _LONGEST:
        return text
    # Not NFKC, to which 10² is 102.
    text = unicodedata.normalize("NFC", text)
    line = text.strip()
    if _NOT_PROSE.search(line):
        return text
    if not _QUOTES.search(line):
        line = _SPACES.sub(" ", line)
    line = _FINAL_STOP.sub("", line)
    first = _CAPITALIZED_WORD.match(line)
    # Only if the rest of the word is lower case: MW is not mW.
    if first and first[0][1:] == first[0][1:].lower():
        line = line[0].lower() + line[1:]
    return line
